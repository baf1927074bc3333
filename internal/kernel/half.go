package kernel

import (
	"math"
	"sync"

	"github.com/x448/float16"
)

// ToHalf converts to the bits of IEEE float16, rounding to nearest even.
func ToHalf(dst []uint16, src []float32) {
	checkLengths(len(dst) == len(src))
	n := vectorPart(len(src), lanes)
	if n > 0 {
		toHalfAVX2(dst[:n], src)
	}
	toHalfGo(dst[n:], src[n:])
}

func toHalfGo(dst []uint16, src []float32) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = half(x)
	}
}

// half rounds without branches. Adding 2^13 times the value's power of two makes the
// floating-point unit round it to float16's precision, and leaves the result in the low bits.
func half(x float32) uint16 {
	const (
		infinity       = 0x7f800000
		overflow       = 0x47800000 // 2^16
		smallestNormal = 0x38800000 // 2^-14
	)
	bits := math.Float32bits(x)
	abs := bits &^ (1 << 31)
	limited := min(abs, overflow)
	power := max(limited&infinity, smallestNormal)
	significand := math.Float32bits(math.Float32frombits(limited) + math.Float32frombits(power+13<<23))
	nan := (infinity - abs) >> 31 << 9
	return uint16(significand + (power-smallestNormal)>>13 | nan | bits>>31<<15)
}

// FromHalf converts from the bits of IEEE float16, exactly.
func FromHalf(dst []float32, src []uint16) {
	checkLengths(len(dst) == len(src))
	n := vectorPart(len(src), lanes)
	if n > 0 {
		fromHalfAVX2(dst[:n], src)
	}
	fromHalfGo(dst[n:], src[n:])
}

func fromHalfGo(dst []float32, src []uint16) {
	values := halfValues()
	dst = dst[:len(src)]
	for i, h := range src {
		dst[i] = values[h]
	}
}

var halfValues = sync.OnceValue(func() *[1 << 16]float32 {
	var values [1 << 16]float32
	for h := range values {
		values[h] = float16.Frombits(uint16(h)).Float32()
	}
	return &values
})
