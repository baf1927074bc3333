package kernel

import (
	"encoding/binary"
	"math"
)

// Finite16 reports whether x, the bits of float16 values, is free of NaN and infinity.
func Finite16(x []uint16) bool { return finite(Bytes(x), 0x7c007c007c007c00) }

// Finite32 reports whether x is free of NaN and infinity.
func Finite32(x []float32) bool { return finite(Bytes(x), 0x7f8000007f800000) }

// Finite64 reports whether x is free of NaN and infinity.
func Finite64(x []float64) bool { return finite(Bytes(x), 0x7ff0000000000000) }

// finite takes the mask of the exponent fields in a 64-bit word. Adding one to an exponent
// carries into the sign bit only if it is all ones, which marks NaN and infinity.
func finite(x []byte, exponents uint64) bool {
	ones := exponents &^ (exponents << 1)
	signs := exponents + ones
	n := vectorPart(len(x), 32)
	if n > 0 && carriesAVX2(x[:n], exponents, ones)&signs != 0 {
		return false
	}
	return carriesGo(x[n:], exponents, ones)&signs == 0
}

// carriesGo returns the union of word&exponents + ones over the words of x.
func carriesGo(x []byte, exponents, ones uint64) (union uint64) {
	carry := func(word []byte) uint64 { return binary.LittleEndian.Uint64(word)&exponents + ones }
	for ; len(x) >= 32; x = x[32:] {
		union |= carry(x) | carry(x[8:]) | carry(x[16:]) | carry(x[24:])
	}
	for ; len(x) >= 8; x = x[8:] {
		union |= carry(x)
	}
	var last uint64
	for i, b := range x {
		last |= uint64(b) << (8 * i)
	}
	return union | (last&exponents + ones)
}

// IsFinite reports whether x is neither NaN nor infinite.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
