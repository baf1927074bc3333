package kernel

// laneSums holds partial sums: lane i takes the items i, i+8, i+16 and so on, in that order.
type laneSums [lanes]float64

// total adds the lanes in the order that a vector is folded.
func (s *laneSums) total() float64 {
	return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

// Sums returns Σ(x-center) and Σ(x-center)², with differences and sums in float64.
func Sums(x []float32, center float32) (sum, squares float64) {
	var first, second laneSums
	n := vectorPart(len(x), lanes)
	if n > 0 {
		sumsAVX2(x[:n], float64(center), (*[lanes]float64)(&first), (*[lanes]float64)(&second))
	}
	sumsGo(x[n:], float64(center), &first, &second)
	return first.total(), second.total()
}

func sumsGo(x []float32, center float64, sum, squares *laneSums) {
	// Each lane takes four items between a load and a store of its sums.
	for ; len(x) >= 4*lanes; x = x[4*lanes:] {
		for i := range lanes {
			a, b := float64(x[i])-center, float64(x[i+lanes])-center
			c, d := float64(x[i+2*lanes])-center, float64(x[i+3*lanes])-center
			sum[i] = sum[i] + a + b + c + d
			squares[i] = squares[i] + float64(a*a) + float64(b*b) + float64(c*c) + float64(d*d)
		}
	}
	for i, v := range x {
		d := float64(v) - center
		sum[i%lanes] += d
		squares[i%lanes] += float64(d * d)
	}
}

// Standardize sets dst[i] = (src[i]-mean)*scale, clamped to ±limit. NaN stays NaN.
// limit must not be negative but may be +Inf, and dst may be src.
func Standardize(dst, src []float32, mean, scale, limit float32) {
	checkLengths(len(dst) == len(src))
	n := vectorPart(len(src), lanes)
	if n > 0 {
		standardizeAVX2(dst[:n], src, mean, scale, -limit, limit)
	}
	standardizeGo(dst[n:], src[n:], mean, scale, -limit, limit)
}

func standardizeGo(dst, src []float32, mean, scale, low, high float32) {
	dst = dst[:len(src)]
	for i, x := range src {
		// Unlike min and max, comparisons treat zeros and NaN as the vector instructions do.
		switch x = (x - mean) * scale; {
		case x > high:
			dst[i] = high
		case x < low:
			dst[i] = low
		default:
			dst[i] = x
		}
	}
}
