package wds

import (
	"bytes"
	"encoding/binary"
)

// More of the USTAR fields.
const (
	checkBytes        = 8
	typeAt, magicAt   = 156, 257
	prefixAt, ctimeAt = 345, 357
)

// parsePlain reads the usual header, that of a regular file with a short name,
// many times faster than archive/tar, to which it leaves all others.
func parsePlain(data []byte) (name []byte, size int64, ok bool) {
	if len(data) < BlockSize {
		return nil, 0, false
	}
	block := (*[BlockSize]byte)(data)
	if magic := string(block[magicAt : magicAt+8]); magic != "ustar\x0000" && magic != "ustar  \x00" ||
		block[typeAt] != '0' || block[prefixAt] != 0 || block[ctimeAt] != 0 {
		return nil, 0, false
	}
	size = parseOctal(block[sizeAt : sizeAt+sizeDigits+1])
	name, _, _ = bytes.Cut(block[:nameBytes], []byte{0})
	return name, size, size >= 0 && parseOctal(block[checkAt:checkAt+checkWidth+1]) == checksum(block)
}

// parseOctal returns the number of a field of digits and one NUL, or -1.
func parseOctal(field []byte) (value int64) {
	last := len(field) - 1
	for _, digit := range field[:last] {
		if digit&^7 != '0' {
			return -1
		}
		value = value<<3 | int64(digit&7)
	}
	if field[last] != 0 {
		return -1
	}
	return value
}

// checksum adds up a header's bytes in four 16-bit lanes, which cannot overflow.
func checksum(block *[BlockSize]byte) int64 {
	const even = 0x00ff00ff00ff00ff
	var lanes uint64
	for rest := block[:]; len(rest) >= 16; rest = rest[16:] {
		a, b := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:])
		lanes += a&even + a>>8&even + b&even + b>>8&even
	}
	sum := int64(lanes&0xffff + lanes>>16&0xffff + lanes>>32&0xffff + lanes>>48)
	for _, b := range block[checkAt : checkAt+checkBytes] {
		sum += ' ' - int64(b)
	}
	return sum
}
