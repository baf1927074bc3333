package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func poolKernels() {
	begin("means", "(dst, src []float32, sizes, spans, starts []uint32, masks []uint64)")
	dst, src := slice("dst", 4), slice("src", 4)
	sizes, spans, starts, masks := slice("sizes", 4), slice("spans", 4), slice("starts", 4), slice("masks", 8)
	window, stop := zeroCounter(), zeroCounter()
	forEach(length("dst"), 1, func(group index) {
		sums := [2]reg.VecVirtual{zeroVector(), zeroVector()}
		ADDL(spans.at(group), stop.As32())
		countUp(window, stop, 1, func() {
			start, x := GP64(), YMM()
			MOVL(starts.at(index{register: window}), start.As32())
			VPMOVSXBD(masks.at(index{register: window}), x)
			VANDPS(src.at(index{register: start}), x, x)
			for k, v := range widen(x) {
				VADDPD(v, sums[k], sums[k])
			}
		})
		storeMean(total(sums), sizes.at(group), dst.at(group))
	})
	end()
}

// total adds eight float64 lanes in the order of laneSums.total.
func total(sums [2]reg.VecVirtual) reg.Register {
	low, high := sums[0].AsX(), XMM()
	VADDPD(sums[1], sums[0], sums[0])
	VEXTRACTF128(U8(1), sums[0], high)
	VADDPD(high, low, low)
	VUNPCKHPD(low, low, high)
	VADDSD(high, low, low)
	return low
}

func storeMean(sum reg.Register, size, to Mem) {
	count, divisor := GP32(), XMM()
	MOVL(size, count)
	CMPL(count, U8(1))
	ADCL(U8(0), count) // An empty group divides by 1.
	VCVTSI2SDL(count, sum, divisor)
	VDIVSD(divisor, sum, sum)
	VCVTSD2SS(sum, sum, sum)
	VMOVSS(sum, to)
}
