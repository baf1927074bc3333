package main

//nolint:revive // Dot imports let avo programs read as assembly.
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// columnStep is the number of columns whose totals stay in registers while the rows go by.
const columnStep = 16

func columnKernels() {
	begin("columnSums", "(sum, squares []uint32, weighted []float64, rows []byte, stride int, weights []float64)")
	sum, squares, weighted := slice("sum", 4), slice("squares", 4), slice("weighted", 8)
	rows, stride := slice("rows", 1), scalar("stride")
	weights, count := slice("weights", 8), length("weights")
	forEach(length("sum"), columnStep, func(d index) {
		sums, storeSums := holdColumns(sum, d)
		squareSums, storeSquares := holdColumns(squares, d)
		weightedSums, storeWeighted := holdColumns(weighted, d)
		row := Mem{Base: GP64()}
		LEAQ(rows.at(d), row.Base)
		forEach(count, 1, func(t index) {
			weight := YMM()
			VBROADCASTSD(weights.at(t), weight)
			for k := range sums {
				u, next := YMM(), XMM()
				VPMOVZXBD(row.Offset(lanes*k), u)
				VPMOVZXBD(row.Offset(lanes*k+4), next)
				addWeighted(weightedSums[2*k], u.AsX(), weight)
				addWeighted(weightedSums[2*k+1], next, weight)
				VPADDD(u, sums[k], sums[k])
				VPMADDWD(u, u, u)
				VPADDD(u, squareSums[k], squareSums[k])
			}
			ADDQ(stride, row.Base)
		})
		storeSums()
		storeSquares()
		storeWeighted()
	})
	end()
}

// holdColumns loads the totals of the columns from d on. Calling store writes them back.
func holdColumns(totals array, d index) (vectors []reg.VecVirtual, store func()) {
	first := totals.at(d)
	for offset := 0; offset < columnStep*totals.itemSize; offset += 32 {
		vectors = append(vectors, load(first.Offset(offset)))
	}
	return vectors, func() {
		for k, v := range vectors {
			VMOVUPS(v, first.Offset(32*k))
		}
	}
}

func addWeighted(total, fourInts, weight reg.Register) {
	x := YMM()
	VCVTDQ2PD(fourInts, x)
	VMULPD(weight, x, x)
	VADDPD(x, total, total)
}
