package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// columnStep is the number of columns whose totals stay in registers while the rows go by.
const columnStep = 16

// columnKernels interleaves two rows, so that one VPMADDWD adds the terms of both.
func columnKernels() {
	begin("columnSums", "(sum, squares []uint32, weighted []int64, rows []byte, stride int, halves []int16)")
	sum, squares, weighted := slice("sum", 4), slice("squares", 4), slice("weighted", 8)
	rows, stride := slice("rows", 1), scalar("stride")
	halves, count := slice("halves", 2), length("halves")
	ones := YMM()
	VPCMPEQW(ones, ones, ones)
	VPSRLW(U8(15), ones, ones)
	forEach(length("sum"), columnStep, func(d index) {
		type totals struct{ sum, squares, low, high reg.VecVirtual }
		var held [columnStep / lanes]totals
		for k := range held {
			held[k] = totals{load(sum.at(d.plus(k * lanes))), load(squares.at(d.plus(k * lanes))), zeroVector(), zeroVector()}
		}
		row := Mem{Base: GP64()}
		LEAQ(rows.at(d), row.Base)
		forEach(count, 4, func(t index) {
			low, high, first := YMM(), YMM(), XMM()
			VPBROADCASTD(halves.at(t), low)
			VPBROADCASTD(halves.at(t.plus(2)), high)
			VMOVDQU(row, first)
			for k, interleave := range []func(...Op){VPUNPCKLBW, VPUNPCKHBW} {
				pairs := YMM()
				interleave(row.Idx(stride, 1), first, pairs.AsX())
				VPMOVZXBW(pairs.AsX(), pairs)
				addProducts(held[k].sum, pairs, ones)
				addProducts(held[k].squares, pairs, pairs)
				addProducts(held[k].low, pairs, low)
				addProducts(held[k].high, pairs, high)
			}
			LEAQ(row.Idx(stride, 2), row.Base)
		})
		for k, totals := range held {
			at := d.plus(k * lanes)
			VMOVDQU(totals.sum, sum.at(at))
			VMOVDQU(totals.squares, squares.at(at))
			addJoined(weighted.at(at), totals.low, totals.high)
			VEXTRACTI128(U8(1), totals.low, totals.low.AsX())
			VEXTRACTI128(U8(1), totals.high, totals.high.AsX())
			addJoined(weighted.at(at.plus(lanes/2)), totals.low, totals.high)
		}
	})
	end()
}

func addProducts(total, x, y reg.Register) {
	products := YMM()
	VPMADDWD(x, y, products)
	VPADDD(products, total, total)
}

// addJoined adds high<<16 + low to four int64, from the first four lanes.
func addJoined(totals Mem, low, high reg.VecVirtual) {
	x, y := YMM(), YMM()
	VPMOVSXDQ(low.AsX(), x)
	VPMOVSXDQ(high.AsX(), y)
	VPSLLQ(U8(16), y, y)
	VPADDQ(totals, x, x)
	VPADDQ(y, x, x)
	VMOVDQU(x, totals)
}
