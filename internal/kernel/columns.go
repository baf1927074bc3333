package kernel

// columnStep is the number of columns whose sums the assembly keeps in registers.
const columnStep = 16

// ColumnSums adds len(weights) rows of len(sum) bytes to running totals, in row order:
// sum[d] += u, squares[d] += u*u and weighted[d] += float64(u)*weights[t] for byte u at column d of row t.
// The caller keeps the total below 66,000 rows, so that squares cannot overflow.
func ColumnSums(sum, squares []uint32, weighted []float64, rows []byte, weights []float64) {
	width := len(sum)
	checkLengths(len(squares) == width && len(weighted) == width && len(rows) == width*len(weights))
	if len(rows) == 0 {
		return
	}
	n := vectorPart(width, columnStep)
	if n > 0 {
		columnSumsAVX2(sum[:n], squares, weighted, rows, width, weights)
	}
	if n < width {
		columnSumsGo(sum[n:], squares[n:], weighted[n:], rows[n:], width, weights)
	}
}

func columnSumsGo(sum, squares []uint32, weighted []float64, rows []byte, stride int, weights []float64) {
	n := len(sum)
	squares, weighted = squares[:n], weighted[:n]
	t := 0
	for ; t+4 <= len(weights); t += 4 {
		addFourRows(sum, squares, weighted, rows[t*stride:], stride, (*[4]float64)(weights[t:]))
	}
	for ; t < len(weights); t++ {
		weight := weights[t]
		for d, u := range rows[t*stride:][:n] {
			sum[d] += uint32(u)
			squares[d] += uint32(u) * uint32(u)
			weighted[d] += float64(float64(u) * weight)
		}
	}
}

// addFourRows loads and stores each total once for four rows.
func addFourRows(sum, squares []uint32, weighted []float64, rows []byte, stride int, weights *[4]float64) {
	n := len(sum)
	squares, weighted = squares[:n], weighted[:n]
	r0, r1, r2, r3 := rows[:n], rows[stride:][:n], rows[2*stride:][:n], rows[3*stride:][:n]
	w0, w1, w2, w3 := weights[0], weights[1], weights[2], weights[3]
	for d := range sum {
		c0, c1, c2, c3 := &byteTerms[r0[d]], &byteTerms[r1[d]], &byteTerms[r2[d]], &byteTerms[r3[d]]
		powers := c0.powers + c1.powers + c2.powers + c3.powers
		weighted[d] = weighted[d] + float64(c0.value*w0) + float64(c1.value*w1) + float64(c2.value*w2) + float64(c3.value*w3)
		sum[d] += uint32(powers)
		squares[d] += uint32(powers >> 32)
	}
}

// byteTerm is what a byte u adds to the totals of its column.
type byteTerm struct {
	value  float64
	powers uint64 // u in the low half, u*u in the high half
}

var byteTerms = func() (terms [256]byteTerm) {
	for u := range uint64(len(terms)) {
		terms[u] = byteTerm{float64(u), u | u*u<<32}
	}
	return terms
}()
