package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func finiteKernels() {
	begin("carries", "(x []byte, exponents, ones uint64) uint64")
	x, exponents, ones := slice("x", 1), broadcast64("exponents"), broadcast64("ones")
	union := zeroVector()
	forEachUnrolled(length("x"), 32, func(i index) {
		v := YMM()
		VPAND(x.at(i), exponents, v)
		VPADDQ(ones, v, v)
		VPOR(v, union, union)
	})
	low, high, result := union.AsX(), XMM(), GP64()
	VEXTRACTI128(U8(1), union, high)
	VPOR(high, low, low)
	VPUNPCKHQDQ(low, low, high)
	VPOR(high, low, low)
	VMOVQ(low, result)
	Store(result, ReturnIndex(0))
	end()
}
