package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func transposeKernels() {
	for _, itemSize := range []int{1, 2, 4, 8} {
		transposeStrip(itemSize)
	}
}

// transposeStrip goes down a strip of columns in tiles that give each column a whole vector,
// so that it writes a few rows of dst from start to end. The last tile may overlap the one before.
func transposeStrip(itemSize int) {
	begin(fmt.Sprint("transpose", itemSize), "(dst []byte, dstStride int, src []byte, srcStride, rows, ahead int)")
	dst, dstStride := slice("dst", itemSize), scalar("dstStride")
	src, srcStride := slice("src", 1), scalar("srcStride")
	rows, ahead := scalar("rows"), scalar("ahead")
	tileRows := 32 / itemSize
	last, halfTile := copyOf(rows), GP64()
	SUBQ(Imm(uint64(tileRows)), last)
	IMUL3Q(Imm(uint64(tileRows/2)), srcStride, halfTile)
	forEach(rows, tileRows, func(next index) {
		r, from, to := copyOf(next.register), GP64(), GP64()
		CMPQ(r, last)
		CMOVQGT(last, r)
		LEAQ(dst.at(index{register: r}), to)
		IMULQ(srcStride, r)
		LEAQ(src.at(index{register: r}), from)
		for _, column := range transposeHalves(loadTile(from, srcStride, halfTile, itemSize), max(itemSize, 2)) {
			VMOVDQU(column, Mem{Base: to})
			PREFETCHT0(Mem{Base: to, Index: ahead, Scale: 1})
			ADDQ(dstStride, to)
		}
	})
	end()
}

// loadTile returns vectors with the first half of the tile's rows in their low halves and the
// second half in their high halves. Two rows of bytes are interleaved to one of 2-byte items.
func loadTile(from, stride, halfTile reg.Register, itemSize int) []reg.VecPhysical {
	low, high := Mem{Base: from}, Mem{Base: from, Index: halfTile, Scale: 1}
	loadRow := func(v reg.VecPhysical) {
		if itemSize == 1 {
			upper := YMM()
			VMOVQ(low, v.AsX())
			VPBROADCASTQ(high, upper)
			VPBLENDD(U8(0xf0), upper, v, v)
		} else {
			VMOVDQU(low, v.AsX())
			VINSERTI128(U8(1), high, v, v)
		}
		ADDQ(stride, from)
	}
	// Left to itself, avo would spread a tile over the registers of AVX-512.
	tile := []reg.VecPhysical{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7}[:16/max(itemSize, 2)]
	for _, v := range tile {
		loadRow(v)
		if itemSize == 1 {
			odd := reg.Y8
			loadRow(odd)
			VPUNPCKLBW(odd, v, v)
		}
	}
	return tile
}

// transposeHalves transposes the squares in both halves of the vectors, by perfect shuffles.
func transposeHalves(tile []reg.VecPhysical, itemSize int) []reg.VecPhysical {
	unpack := map[int][2]func(...Op){
		2: {VPUNPCKLWD, VPUNPCKHWD},
		4: {VPUNPCKLDQ, VPUNPCKHDQ},
		8: {VPUNPCKLQDQ, VPUNPCKHQDQ},
	}[itemSize]
	half, spare := len(tile)/2, reg.Y8
	for round := 1; round < len(tile); round *= 2 {
		var next []reg.VecPhysical
		for k, a := range tile[:half] {
			b := tile[half+k]
			unpack[0](b, a, spare)
			unpack[1](b, a, a)
			next, spare = append(next, spare, a), b
		}
		tile = next
	}
	return tile
}
