package kernel

func hasAVX2() bool { return false }

func dequantizeAVX2(dst []float32, src []byte, zero, divisor float32) { panic("kernel: no assembly") }
func affineAVX2(dst []float32, src []byte, a, m, b []float32, g float32) {
	panic("kernel: no assembly")
}
func affineHalfAVX2(dst []uint16, src []byte, a, m, b []float32, g float32) {
	panic("kernel: no assembly")
}
func toHalfAVX2(dst []uint16, src []float32)   { panic("kernel: no assembly") }
func fromHalfAVX2(dst []float32, src []uint16) { panic("kernel: no assembly") }
func carriesAVX2(x []byte, e, o uint64) uint64 { panic("kernel: no assembly") }
func columnSumsAVX2(s, q []uint32, w []float64, r []byte, n int, ws []float64) {
	panic("kernel: no assembly")
}
func sumsAVX2(x []float32, c float64, s, q *[8]float64)         { panic("kernel: no assembly") }
func standardizeAVX2(d, s []float32, m, c, l, h float32)        { panic("kernel: no assembly") }
func cleanSumsAVX2(x []float32, f, c float32, s, q *[8]float64) { panic("kernel: no assembly") }
func cleanStandardizeAVX2(d, x []float32, f, c float32, s, q *[4]float32) {
	panic("kernel: no assembly")
}
func meansAVX2(d, s []float32, a, b, c []uint32, m []uint64)  { panic("kernel: no assembly") }
func compress1AVX2(d, s, m []byte, t *[256][8]byte)           { panic("kernel: no assembly") }
func compress2AVX2(d, s, m []byte, t *[256][16]byte)          { panic("kernel: no assembly") }
func compress4AVX2(d, s, m []byte, t *[256][8]byte)           { panic("kernel: no assembly") }
func expand1AVX2(d, s, m []byte, t *[256][8]byte)             { panic("kernel: no assembly") }
func expand2AVX2(d, s, m []byte, t *[256][16]byte)            { panic("kernel: no assembly") }
func expand4AVX2(d, s, m []byte, t *[256][8]byte)             { panic("kernel: no assembly") }
func transpose1AVX2(d []byte, ds int, s []byte, ss, r, a int) { panic("kernel: no assembly") }
func transpose2AVX2(d []byte, ds int, s []byte, ss, r, a int) { panic("kernel: no assembly") }
func transpose4AVX2(d []byte, ds int, s []byte, ss, r, a int) { panic("kernel: no assembly") }
func transpose8AVX2(d []byte, ds int, s []byte, ss, r, a int) { panic("kernel: no assembly") }
