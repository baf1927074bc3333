package kernel

// Dequantize sets dst[d] = (float32(src[d]) - zero) / divisor.
func Dequantize(dst []float32, src []byte, zero, divisor float32) {
	checkLengths(len(dst) == len(src))
	n := vectorPart(len(src), lanes)
	if n > 0 {
		dequantizeAVX2(dst[:n], src, zero, divisor)
	}
	dequantizeGo(dst[n:], src[n:], zero, divisor)
}

func dequantizeGo(dst []float32, src []byte, zero, divisor float32) {
	dst = dst[:len(src)]
	for d, u := range src {
		dst[d] = (byteValues[u] - zero) / divisor
	}
}

// Affine sets dst[d] = a[d]*(float32(src[d])-m[d]) + b[d]*g.
func Affine(dst []float32, src []byte, a, m, b []float32, g float32) {
	n := affinePart(len(dst), src, a, m, b)
	if n > 0 {
		affineAVX2(dst[:n], src, a, m, b, g)
	}
	affineGo(dst[n:], src[n:], a[n:], m[n:], b[n:], g)
}

func affineGo(dst []float32, src []byte, a, m, b []float32, g float32) {
	dst, a, m, b = dst[:len(src)], a[:len(src)], m[:len(src)], b[:len(src)]
	for d, u := range src {
		dst[d] = affine(u, a[d], m[d], b[d], g)
	}
}

// AffineHalf is Affine followed by ToHalf.
func AffineHalf(dst []uint16, src []byte, a, m, b []float32, g float32) {
	n := affinePart(len(dst), src, a, m, b)
	if n > 0 {
		affineHalfAVX2(dst[:n], src, a, m, b, g)
	}
	affineHalfGo(dst[n:], src[n:], a[n:], m[n:], b[n:], g)
}

func affineHalfGo(dst []uint16, src []byte, a, m, b []float32, g float32) {
	dst, a, m, b = dst[:len(src)], a[:len(src)], m[:len(src)], b[:len(src)]
	for d, u := range src {
		dst[d] = half(affine(u, a[d], m[d], b[d], g))
	}
}

// affinePart checks that every operand has n items, and returns their vectorPart.
func affinePart(n int, src []byte, a, m, b []float32) int {
	checkLengths(len(src) == n && len(a) == n && len(m) == n && len(b) == n)
	return vectorPart(n, lanes)
}

func affine(u byte, a, m, b, g float32) float32 {
	return float32(a*(byteValues[u]-m)) + float32(b*g)
}

// byteValues[u] is float32(u): a load is cheaper than a scalar conversion.
var byteValues = func() (values [256]float32) {
	for u := range values {
		values[u] = float32(u)
	}
	return values
}()
