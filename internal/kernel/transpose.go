package kernel

// bandRows is the number of source rows taken at a time: a cache line of each stays in L1.
const bandRows = 512

// Transpose sets dst[c*dstStride+r] = src[r*srcStride+c] for r < rows and c < cols.
// Indexes and strides count items of itemSize bytes: 1, 2, 4 or 8. The rest of dst is left alone.
func Transpose(dst []byte, dstStride int, src []byte, srcStride, rows, cols, itemSize int) {
	checkItemSize(itemSize)
	checkLengths(rows >= 0 && cols >= 0)
	if rows == 0 || cols == 0 {
		return
	}
	dst = matrix(dst, dstStride, cols, rows, itemSize)
	src = matrix(src, srcStride, rows, cols, itemSize)
	for r := 0; r < rows; r += bandRows {
		transposeBand(dst[r*itemSize:], dstStride, src[r*srcStride*itemSize:], srcStride, min(bandRows, rows-r), cols, itemSize)
	}
}

// matrix returns the part of b that a matrix spans. Its check cannot overflow.
func matrix(b []byte, stride, rows, cols, itemSize int) []byte {
	items := len(b) / itemSize
	checkLengths(cols <= stride && cols <= items && rows-1 <= (items-cols)/stride)
	return b[:((rows-1)*stride+cols)*itemSize]
}

func transposeBand(dst []byte, dstStride int, src []byte, srcStride, rows, cols, itemSize int) {
	tileRows, tileCols := 32/itemSize, min(16/itemSize, 8)
	if !useAVX2 || rows < tileRows || cols < tileCols {
		transposeGo(dst, dstStride, src, srcStride, rows, cols, itemSize)
		return
	}
	dstStride, srcStride = dstStride*itemSize, srcStride*itemSize
	last := cols - tileCols
	for next := 0; next < cols; next += tileCols {
		c := min(next, last) // The last strip may overlap the one before.
		ahead := min(tileCols, last-c) * dstStride
		transposeStrip(dst[c*dstStride:], dstStride, src[c*itemSize:], srcStride, rows, ahead, itemSize)
	}
}

// transposeStrip takes strides in bytes. It fetches the destination of the next strip,
// which lies ahead bytes further on, into the cache.
func transposeStrip(dst []byte, dstStride int, src []byte, srcStride, rows, ahead, itemSize int) {
	switch itemSize {
	case 1:
		transpose1AVX2(dst, dstStride, src, srcStride, rows, ahead)
	case 2:
		transpose2AVX2(dst, dstStride, src, srcStride, rows, ahead)
	case 4:
		transpose4AVX2(dst, dstStride, src, srcStride, rows, ahead)
	case 8:
		transpose8AVX2(dst, dstStride, src, srcStride, rows, ahead)
	}
}

func transposeGo(dst []byte, dstStride int, src []byte, srcStride, rows, cols, itemSize int) {
	switch itemSize {
	case 1:
		transposeItems(dst, dstStride, src, srcStride, rows, cols)
	case 2:
		transposeItems(View[uint16](dst), dstStride, View[uint16](src), srcStride, rows, cols)
	case 4:
		transposeItems(View[uint32](dst), dstStride, View[uint32](src), srcStride, rows, cols)
	case 8:
		transposeItems(View[int64](dst), dstStride, View[int64](src), srcStride, rows, cols)
	}
}

func transposeItems[T any](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	c := 0
	for ; c+4 <= cols; c += 4 {
		transposeFour(dst[c*dstStride:], dstStride, src[c:], srcStride, rows)
	}
	for ; c < cols; c++ {
		out := dst[c*dstStride:][:rows]
		for r := range out {
			out[r] = src[r*srcStride+c]
		}
	}
}

// transposeFour moves four columns, with one bounds check for each four items.
func transposeFour[T any](dst []T, dstStride int, src []T, srcStride, rows int) {
	d0, d1, d2, d3 := dst[:rows], dst[dstStride:][:rows], dst[2*dstStride:][:rows], dst[3*dstStride:][:rows]
	at := 0
	for r := range d0 {
		in := src[at : at+4 : at+4]
		d0[r], d1[r], d2[r], d3[r] = in[0], in[1], in[2], in[3]
		at += srcStride
	}
}
