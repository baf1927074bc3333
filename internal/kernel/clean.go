package kernel

import "math"

const channels = 4

// CleanSums4 returns the sum and the sum of squares of each channel, in float64, over pixels of four
// interleaved channels. A value that is not finite or is above ceiling counts as 0.
func CleanSums4(x []float32, ceiling float32) (sum, squares [4]float64) {
	checkLengths(len(x)%channels == 0)
	ceiling = finiteCeiling(ceiling)
	var first, second laneSums
	n := vectorPart(len(x), lanes)
	if n > 0 {
		cleanSumsAVX2(x[:n], -math.MaxFloat32, ceiling, (*[lanes]float64)(&first), (*[lanes]float64)(&second))
	}
	cleanSumsGo(x[n:], ceiling, &first, &second)
	for c := range channels {
		sum[c], squares[c] = first[c]+first[c+channels], second[c]+second[c+channels]
	}
	return sum, squares
}

func cleanSumsGo(x []float32, ceiling float32, sum, squares *laneSums) {
	for i, v := range x {
		d := float64(clean(v, ceiling))
		sum[i%lanes] += d
		squares[i%lanes] += float64(d * d)
	}
}

// CleanStandardize4 sets dst[i] = (src[i]-mean[c])/std[c] for each channel c, over pixels of four
// interleaved channels. A value that is not finite or is above ceiling counts as 0. dst may be src.
func CleanStandardize4(dst, src []float32, ceiling float32, mean, std [4]float32) {
	checkLengths(len(dst) == len(src) && len(src)%channels == 0)
	ceiling = finiteCeiling(ceiling)
	n := vectorPart(len(src), lanes)
	if n > 0 {
		cleanStandardizeAVX2(dst[:n], src, -math.MaxFloat32, ceiling, &mean, &std)
	}
	cleanStandardizeGo(dst[n:], src[n:], ceiling, &mean, &std)
}

func cleanStandardizeGo(dst, src []float32, ceiling float32, mean, std *[channels]float32) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = (clean(x, ceiling) - mean[i%channels]) / std[i%channels]
	}
}

// finiteCeiling lowers ceiling so that +Inf is above it.
func finiteCeiling(ceiling float32) float32 {
	if ceiling < math.MaxFloat32 {
		return ceiling
	}
	return math.MaxFloat32
}

func clean(x, ceiling float32) float32 {
	if x >= -math.MaxFloat32 && x <= ceiling {
		return x
	}
	return 0
}
