package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func selectionKernels() {
	for _, itemSize := range []int{1, 2, 4} {
		selection("compress", itemSize, false)
		selection("expand", itemSize, true)
	}
}

// selection shuffles eight items for each mask byte. It moves on by eight items in the row,
// and by the number of chosen ones on the packed side.
func selection(name string, itemSize int, expand bool) {
	entrySize := lanes
	if itemSize == 2 {
		entrySize = 2 * lanes
	}
	begin(fmt.Sprint(name, itemSize), fmt.Sprintf("(dst, src, masks []byte, table *[256][%d]byte)", entrySize))
	dst, src, masks, table := slice("dst", itemSize), slice("src", itemSize), slice("masks", 1), scalar("table")
	packed, row := dst, src
	if expand {
		packed, row = src, dst
	}
	forEachUnrolled(length("masks"), 1, func(i index) {
		mask, count := GP64(), GP64()
		MOVBQZX(masks.at(i), mask)
		POPCNTQ(mask, count)
		if entrySize > lanes {
			ADDQ(mask, mask)
		}
		entry := Mem{Base: table, Index: mask, Scale: lanes}
		shuffle(Mem{Base: dst.base}, Mem{Base: src.base}, entry, itemSize, expand)
		LEAQ(packed.at(index{register: count}), packed.base)
		ADDQ(Imm(uint64(lanes*itemSize)), row.base)
	})
	end()
}

func shuffle(dst, src, entry Mem, itemSize int, needsZeros bool) {
	x, order := YMM(), YMM()
	switch itemSize {
	case 1:
		VMOVQ(src, x.AsX())
		VMOVQ(entry, order.AsX())
		VPSHUFB(order.AsX(), x.AsX(), x.AsX())
		VMOVQ(x.AsX(), dst)
	case 2:
		VMOVDQU(src, x.AsX())
		VPSHUFB(entry, x.AsX(), x.AsX())
		VMOVDQU(x.AsX(), dst)
	case 4:
		VPMOVSXBD(entry, order)
		VPERMD(src, order, x)
		if needsZeros {
			clearNegative(x, order)
		}
		VMOVDQU(x, dst)
	}
}

// clearNegative zeroes the lanes of x in which order is negative.
func clearNegative(x, order reg.Register) {
	VPSRAD(U8(31), order, order)
	VPANDN(x, order, x)
}
