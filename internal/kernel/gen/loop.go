package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	"fmt"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is the number of float32 values in a vector.
const lanes = 8

// array is the start of a slice argument.
type array struct {
	base     reg.Register
	itemSize int
}

func slice(name string, itemSize int) array {
	return array{Load(Param(name).Base(), GP64()), itemSize}
}

// index is a register plus a constant, counted in items.
type index struct {
	register reg.Register
	offset   int
}

func (i index) plus(n int) index { return index{i.register, i.offset + n} }

func (a array) at(i index) Mem {
	return Mem{Base: a.base, Index: i.register, Scale: uint8(a.itemSize), Disp: i.offset * a.itemSize}
}

func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

// scalar loads an integer or pointer argument.
func scalar(name string) reg.Register { return Load(Param(name), GP64()) }

func pointer(name string) Mem { return Mem{Base: scalar(name)} }

func argument(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return basic.Addr
}

// broadcast32 fills a vector with a 4-byte argument.
func broadcast32(name string) reg.VecVirtual {
	v := YMM()
	VBROADCASTSS(argument(name), v)
	return v
}

// broadcast64 fills a vector with an 8-byte argument.
func broadcast64(name string) reg.VecVirtual {
	v := YMM()
	VBROADCASTSD(argument(name), v)
	return v
}

func load(from Mem) reg.VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

func zeroVector() reg.VecVirtual {
	v := YMM()
	VXORPS(v, v, v)
	return v
}

func zeroCounter() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func copyOf(from reg.Register) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

// widen converts eight float32 values to two vectors of float64.
func widen(x reg.VecVirtual) [2]reg.VecVirtual {
	low, high := YMM(), YMM()
	VCVTPS2PD(x.AsX(), low)
	VEXTRACTF128(U8(1), x, high.AsX())
	VCVTPS2PD(high.AsX(), high)
	return [2]reg.VecVirtual{low, high}
}

var labelCount int

func newLabel(name string) string {
	labelCount++
	return fmt.Sprint(name, labelCount)
}

// countUp runs body while i, which grows by step, is below n.
func countUp(i, n reg.Register, step int, body func()) {
	loop, test := newLabel("loop"), newLabel("test")
	JMP(LabelRef(test))
	Label(loop)
	body()
	ADDQ(Imm(uint64(step)), i)
	Label(test)
	CMPQ(i, n)
	JLT(LabelRef(loop))
}

// forEach runs body for every step items of n, which is a multiple of step.
func forEach(n reg.Register, step int, body func(i index)) {
	i := zeroCounter()
	countUp(i, n, step, func() { body(index{register: i}) })
}

// forEachUnrolled is forEach for short bodies.
func forEachUnrolled(n reg.Register, step int, body func(i index)) {
	const copies = 4
	i, whole := zeroCounter(), copyOf(n)
	SUBQ(Imm(uint64((copies-1)*step)), whole)
	countUp(i, whole, copies*step, func() {
		for k := range copies {
			body(index{i, k * step})
		}
	})
	countUp(i, n, step, func() { body(index{register: i}) })
}
