package wds

import (
	"archive/tar"
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode"
)

const (
	// BlockSize is the size of a header, and the unit to which payloads are padded.
	BlockSize = 512
	// EndSize is the number of zero bytes that end a tar.
	EndSize = 2 * BlockSize
)

// The USTAR fields that differ between members: their offsets and octal digits.
const (
	nameBytes           = 100
	sizeAt, sizeDigits  = 124, 11
	checkAt, checkWidth = 148, 6
)

// modTime is fixed so that output is repeatable. GNU tar warns about the epoch itself.
var modTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// blankHeader is the header of an empty file without a name.
var blankHeader, blankChecksum = func() ([]byte, int64) {
	header := appendAnyHeader(nil, "", 0)
	copy(header[checkAt:], "        ") // the checksum counts its own field as spaces
	var sum int64
	for _, b := range header {
		sum += int64(b)
	}
	header[checkAt+checkWidth] = 0
	return header, sum
}()

// Padding returns the number of zero bytes that follow a payload of the given size.
func Padding(size int64) int { return int(-size & (BlockSize - 1)) }

// AppendHeader appends the header of a regular file with mode 0644 and a fixed
// time. That is one USTAR block, after a PAX record if USTAR cannot hold the
// name or the size. It panics on what no tar can hold: a negative size, or a
// name with a NUL or a final slash.
func AppendHeader(dst []byte, name string, size int64) []byte {
	sum, plain := sumPlainName(name)
	if !plain || size>>(3*sizeDigits) != 0 {
		return appendAnyHeader(dst, name, size)
	}
	dst = append(dst, blankHeader...)
	header := dst[len(dst)-BlockSize:]
	copy(header, name)
	sum += putOctal(header[sizeAt:sizeAt+sizeDigits], size)
	putOctal(header[checkAt:checkAt+checkWidth], blankChecksum+sum)
	return dst
}

// sumPlainName returns the sum of name's bytes, if the name field holds it as it is.
func sumPlainName(name string) (sum int64, ok bool) {
	if name == "" || len(name) > nameBytes || name[len(name)-1] == '/' {
		return 0, false
	}
	for _, c := range []byte(name) {
		if c == 0 || c > unicode.MaxASCII {
			return 0, false
		}
		sum += int64(c)
	}
	return sum, true
}

// putOctal fills field with value and returns the sum of the digits.
func putOctal(field []byte, value int64) (sum int64) {
	for i := len(field) - 1; i >= 0; i-- {
		field[i] = '0' + byte(value&7)
		sum += value & 7
		value >>= 3
	}
	return sum
}

func appendAnyHeader(dst []byte, name string, size int64) []byte {
	var buf bytes.Buffer
	// FormatPAX still gives plain USTAR where that is enough. The copy lets callers keep name on their stacks.
	header := tar.Header{Typeflag: tar.TypeReg, Name: strings.Clone(name), Size: size, Mode: 0o644, ModTime: modTime, Format: tar.FormatPAX}
	if err := tar.NewWriter(&buf).WriteHeader(&header); err != nil {
		panic(fmt.Sprintf("wds: member %q of %d bytes: %v", header.Name, size, err))
	}
	return append(dst, buf.Bytes()...)
}
