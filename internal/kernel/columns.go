package kernel

import "math"

const (
	// WeightBits bounds the weights of ColumnSums: none is beyond ±2^WeightBits.
	WeightBits = 30
	// columnStep is the number of columns whose sums the assembly keeps in registers.
	columnStep = 16
	// mostPairs of rows can be summed in 32 bits with the half of a weight.
	mostPairs = math.MaxInt32 / (2 * math.MaxUint8 << 15)
)

// ColumnSums adds len(weights) rows of len(sum) bytes to running totals:
// sum[d] += u, squares[d] += u*u and weighted[d] += u*weights[t] for byte u at column d of row t.
// The caller keeps the total below 66,000 rows, so that squares cannot overflow.
// It is fastest on a multiple of four rows.
func ColumnSums(sum, squares []uint32, weighted []int64, rows []byte, weights []int32) {
	width := len(sum)
	checkLengths(len(squares) == width && len(weighted) == width && len(rows) == width*len(weights))
	n, paired := vectorPart(width, columnStep), len(weights)&^1
	if n == 0 {
		paired = 0
	}
	var room [2 * 2 * mostPairs]int16
	for t := 0; t < paired; t += 2 * mostPairs {
		halves := splitWeights(room[:0], weights[t:min(t+2*mostPairs, paired)])
		columnSumsAVX2(sum[:n], squares, weighted, rows[t*width:], width, halves)
	}
	if n < width && paired > 0 {
		columnSumsGo(sum[n:], squares[n:], weighted[n:], rows[n:], width, weights[:paired])
	}
	columnSumsGo(sum, squares, weighted, rows[paired*width:], width, weights[paired:])
}

// splitWeights appends, for each two weights, their low halves and then their high halves, all signed.
func splitWeights(halves []int16, weights []int32) []int16 {
	high := func(weight int32) int16 { return int16((weight - int32(int16(weight))) >> 16) }
	for t := 0; t < len(weights); t += 2 {
		halves = append(halves, int16(weights[t]), int16(weights[t+1]), high(weights[t]), high(weights[t+1]))
	}
	return halves
}

func columnSumsGo(sum, squares []uint32, weighted []int64, rows []byte, stride int, weights []int32) {
	n := len(sum)
	squares, weighted = squares[:n], weighted[:n]
	t := 0
	for ; t+4 <= len(weights); t += 4 {
		addFourRows(sum, squares, weighted, rows[t*stride:], stride, (*[4]int32)(weights[t:]))
	}
	for ; t < len(weights); t++ {
		weight := int64(weights[t])
		for d, u := range rows[t*stride:][:n] {
			sum[d] += uint32(u)
			squares[d] += uint32(u) * uint32(u)
			weighted[d] += int64(u) * weight
		}
	}
}

// addFourRows loads and stores each total once for four rows.
func addFourRows(sum, squares []uint32, weighted []int64, rows []byte, stride int, weights *[4]int32) {
	n := len(sum)
	squares, weighted = squares[:n], weighted[:n]
	r0, r1, r2, r3 := rows[:n], rows[stride:][:n], rows[2*stride:][:n], rows[3*stride:][:n]
	w0, w1, w2, w3 := int64(weights[0]), int64(weights[1]), int64(weights[2]), int64(weights[3])
	for d := range sum {
		u0, u1, u2, u3 := r0[d], r1[d], r2[d], r3[d]
		powers := bytePowers[u0] + bytePowers[u1] + bytePowers[u2] + bytePowers[u3]
		weighted[d] += int64(u0)*w0 + int64(u1)*w1 + int64(u2)*w2 + int64(u3)*w3
		sum[d] += uint32(powers)
		squares[d] += uint32(powers >> 32)
	}
}

// bytePowers holds u in its low half and u*u in its high half.
var bytePowers = func() (powers [256]uint64) {
	for u := range uint64(len(powers)) {
		powers[u] = u | u*u<<32
	}
	return powers
}()
