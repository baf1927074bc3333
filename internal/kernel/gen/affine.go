package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func affineKernels() {
	dequantize()
	affine("affine", "float32", 4, func(x reg.VecVirtual, to Mem) { VMOVUPS(x, to) })
	affine("affineHalf", "uint16", 2, storeHalves)
}

// loadBytes converts eight bytes to float32.
func loadBytes(from Mem) reg.VecVirtual {
	x := YMM()
	VPMOVZXBD(from, x)
	VCVTDQ2PS(x, x)
	return x
}

func dequantize() {
	begin("dequantize", "(dst []float32, src []byte, zero, divisor float32)")
	dst, src := slice("dst", 4), slice("src", 1)
	zero, divisor := broadcast32("zero"), broadcast32("divisor")
	forEach(length("dst"), lanes, func(i index) {
		x := loadBytes(src.at(i))
		VSUBPS(zero, x, x)
		VDIVPS(divisor, x, x)
		VMOVUPS(x, dst.at(i))
	})
	end()
}

func affine(name, itemType string, itemSize int, store func(reg.VecVirtual, Mem)) {
	// The assembler reserves the name g.
	begin(name, "(dst []"+itemType+", src []byte, a, m, b []float32, gain float32)")
	dst, src := slice("dst", itemSize), slice("src", 1)
	a, m, b, gain := slice("a", 4), slice("m", 4), slice("b", 4), broadcast32("gain")
	forEachUnrolled(length("dst"), lanes, func(i index) {
		x, y := loadBytes(src.at(i)), YMM()
		VSUBPS(m.at(i), x, x)
		VMULPS(a.at(i), x, x)
		VMULPS(b.at(i), gain, y)
		VADDPS(y, x, x)
		store(x, dst.at(i))
	})
	end()
}
