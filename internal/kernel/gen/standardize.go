package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func standardizeKernels() {
	sums()
	standardize()
}

// sumLanes stores in the arguments sum and squares, lane by lane, the totals of the float64 values
// that terms makes of each eight items of the argument x.
func sumLanes(terms func(i index) [2]reg.VecVirtual) {
	sum := [2]reg.VecVirtual{zeroVector(), zeroVector()}
	squares := [2]reg.VecVirtual{zeroVector(), zeroVector()}
	forEach(length("x"), lanes, func(i index) {
		for k, v := range terms(i) {
			VADDPD(v, sum[k], sum[k])
			VMULPD(v, v, v)
			VADDPD(v, squares[k], squares[k])
		}
	})
	sumOut, squaresOut := pointer("sum"), pointer("squares")
	for k := range sum {
		VMOVUPD(sum[k], sumOut.Offset(32*k))
		VMOVUPD(squares[k], squaresOut.Offset(32*k))
	}
}

func sums() {
	begin("sums", "(x []float32, center float64, sum, squares *[8]float64)")
	x, center := slice("x", 4), broadcast64("center")
	sumLanes(func(i index) (terms [2]reg.VecVirtual) {
		for k := range terms {
			terms[k] = YMM()
			VCVTPS2PD(x.at(i.plus(4*k)), terms[k])
			VSUBPD(center, terms[k], terms[k])
		}
		return terms
	})
	end()
}

func standardize() {
	begin("standardize", "(dst, src []float32, mean, scale, low, high float32)")
	dst, src := slice("dst", 4), slice("src", 4)
	mean, scale, low, high := broadcast32("mean"), broadcast32("scale"), broadcast32("low"), broadcast32("high")
	forEachUnrolled(length("dst"), lanes, func(i index) {
		x := load(src.at(i))
		VSUBPS(mean, x, x)
		VMULPS(scale, x, x)
		// With a NaN, these return their first operand.
		VMINPS(x, high, x)
		VMAXPS(x, low, x)
		VMOVUPS(x, dst.at(i))
	})
	end()
}
