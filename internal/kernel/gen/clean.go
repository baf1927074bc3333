package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func cleanKernels() {
	cleanSums()
	cleanStandardize()
}

// cleaner returns a load that zeroes the values not between the arguments floor and ceiling.
func cleaner() func(from Mem) reg.VecVirtual {
	const lessOrEqual = 2 // false for NaN
	floor, ceiling := broadcast32("floor"), broadcast32("ceiling")
	return func(from Mem) reg.VecVirtual {
		x, above, below := load(from), YMM(), YMM()
		VCMPPS(U8(lessOrEqual), x, floor, above)
		VCMPPS(U8(lessOrEqual), ceiling, x, below)
		VANDPS(above, x, x)
		VANDPS(below, x, x)
		return x
	}
}

func cleanSums() {
	begin("cleanSums", "(x []float32, floor, ceiling float32, sum, squares *[8]float64)")
	x, clean := slice("x", 4), cleaner()
	sumLanes(func(i index) [2]reg.VecVirtual { return widen(clean(x.at(i))) })
	end()
}

func cleanStandardize() {
	begin("cleanStandardize", "(dst, src []float32, floor, ceiling float32, mean, std *[4]float32)")
	dst, src, clean := slice("dst", 4), slice("src", 4), cleaner()
	mean, std := YMM(), YMM()
	VBROADCASTF128(pointer("mean"), mean)
	VBROADCASTF128(pointer("std"), std)
	forEach(length("dst"), lanes, func(i index) {
		x := clean(src.at(i))
		VSUBPS(mean, x, x)
		VDIVPS(std, x, x)
		VMOVUPS(x, dst.at(i))
	})
	end()
}
