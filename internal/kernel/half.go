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

// half rounds without branches. Adding 2^13 times the value's power of two makes the floating-point
// unit round it to float16's precision, and leaves the significand in the low bits of the sum.
// Bit 22 of the sum is set only in a NaN.
func half(x float32) uint16 {
	r := &roundings[math.Float32bits(x)>>23]
	sum := math.Float32bits(x + r.addend)
	return uint16(sum)&r.mask + r.base | uint16(sum>>13)&0x200
}

// rounding tells how to round the float32 values of one sign and exponent.
type rounding struct {
	addend float32
	mask   uint16 // of the significand; 0 where the result is not finite
	base   uint16 // the sign and the exponent, less the significand's leading one
}

var roundings = func() (table [512]rounding) {
	const bias, minExponent, maxExponent = 127, -14, 15
	for i := range 256 {
		r := rounding{addend: float32(math.Inf(1)), base: 0x7c00}
		if e := max(i-bias, minExponent); e <= maxExponent {
			r = rounding{float32(math.Ldexp(1, e+13)), 0xffff, uint16(e-minExponent) << 10}
		}
		table[i], table[256+i] = r, rounding{-r.addend, r.mask, r.base | 0x8000}
	}
	return table
}()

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
