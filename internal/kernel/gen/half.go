package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func halfKernels() {
	toHalf()
	fromHalf()
}

func storeHalves(x reg.VecVirtual, to Mem) {
	const nearestEven = 0
	VCVTPS2PH(U8(nearestEven), x, to)
}

func toHalf() {
	begin("toHalf", "(dst []uint16, src []float32)")
	dst, src := slice("dst", 2), slice("src", 4)
	forEachUnrolled(length("dst"), lanes, func(i index) {
		storeHalves(load(src.at(i)), dst.at(i))
	})
	end()
}

func fromHalf() {
	begin("fromHalf", "(dst []float32, src []uint16)")
	dst, src := slice("dst", 4), slice("src", 2)
	forEachUnrolled(length("dst"), lanes, func(i index) {
		x := YMM()
		VCVTPH2PS(src.at(i), x)
		VMOVUPS(x, dst.at(i))
	})
	end()
}
