package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func spreadKernels() {
	begin("spread", "(sum, squares []float64, moved, rows []float32, stride, count int, totals *[2][8]float64, bounds *[2][8]float32)")
	columns := [2]array{slice("sum", 8), slice("squares", 8)}
	moved, rows, stride, count := slice("moved", 4), slice("rows", 4), scalar("stride"), scalar("count")
	totals, bounds := pointer("totals"), pointer("bounds")
	low, high, unsigned := load(bounds), load(bounds.Offset(32)), zeroVector()
	VPCMPEQD(unsigned, unsigned, unsigned)
	VPSRLD(U8(1), unsigned, unsigned)
	forEach(length("sum"), lanes, func(d index) {
		powers := [2][2]reg.VecVirtual{{zeroVector(), zeroVector()}, {zeroVector(), zeroVector()}}
		row := Mem{Base: GP64()}
		LEAQ(rows.at(d), row.Base)
		distance, previous := load(moved.at(d)), load(row)
		forEach(count, 1, func(index) {
			LEAQ(Mem{Base: row.Base, Index: stride, Scale: 4}, row.Base)
			step := YMM()
			VSUBPS(row, previous, step)
			VANDPS(unsigned, step, step)
			VADDPS(step, distance, distance)
			VMOVUPS(row, previous)
			VMINPS(previous, low, low)
			VMAXPS(previous, high, high)
			addPowers(powers, row)
		})
		VMOVUPS(distance, moved.at(d))
		for power, halves := range powers {
			for k, v := range halves {
				addTo(columns[power].at(d.plus(4*k)), v)
				addTo(totals.Offset(64*power+32*k), v)
			}
		}
	})
	VMOVUPS(low, bounds)
	VMOVUPS(high, bounds.Offset(32))
	end()
}

// addPowers adds eight float32 values to the float64 vectors powers[0], and their squares to powers[1].
func addPowers(powers [2][2]reg.VecVirtual, values Mem) {
	for k := range 2 {
		x := YMM()
		VCVTPS2PD(values.Offset(16*k), x)
		VADDPD(x, powers[0][k], powers[0][k])
		VMULPD(x, x, x)
		VADDPD(x, powers[1][k], powers[1][k])
	}
}

func addTo(total Mem, v reg.VecVirtual) {
	sum := YMM()
	VADDPD(total, v, sum)
	VMOVUPD(sum, total)
}
