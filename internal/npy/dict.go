package npy

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	npyio "codeberg.org/sbinet/npyio/npy"
)

// dictEntry matches one entry at the start of a header's dictionary, with a
// group for the value of each key.
var dictEntry = regexp.MustCompile(`^\s*['"](?:` +
	`descr['"]\s*:\s*u?['"]([\w<>|=?\[\]]*)['"]|` +
	`fortran_order['"]\s*:\s*(True|False)|` +
	`shape['"]\s*:\s*\(((?:\s*\d+L?\s*,)*\s*(?:\d+L?\s*)?)\)` +
	`)\s*,?`)

var structuredDescr = regexp.MustCompile(`descr['"]\s*:\s*\[`)

var errHugeShape = errors.New("the array's shape is over the limit of 1 PiB")

// parseDict interprets the dictionary of a header.
func parseDict(dict []byte) (Header, error) {
	file, err := respell(dict)
	if err != nil {
		return Header{}, err
	}
	r, err := npyio.NewReader(bytes.NewReader(file))
	if errors.Is(err, strconv.ErrRange) {
		return Header{}, errHugeShape
	} else if err != nil {
		return Header{}, fmt.Errorf("the npy header is malformed: %w", err)
	}
	descr := r.Header.Descr
	h := Header{Shape: descr.Shape}
	if h.DType, h.BigEndian, err = parseDescr(strings.Trim(descr.Type, "'")); err != nil {
		return Header{}, err
	}
	if err := checkShape(h.Shape, h.DType); err != nil {
		return Header{}, err
	}
	h.Fortran = descr.Fortran && orderMatters(h.Shape)
	return h, nil
}

// respell returns a version 2 header with dict in NumPy's own spelling. npyio
// cuts the text at fixed distances from the keys, so it misreads or panics on
// any other: keys in another order, other spacing, no last comma, Python 2's 2L.
func respell(dict []byte) ([]byte, error) {
	var values [3][]byte
	rest, opened := bytes.CutPrefix(bytes.TrimSpace(dict), []byte("{"))
	for range values {
		match := dictEntry.FindSubmatch(rest)
		if match == nil {
			break
		}
		for i, value := range match[1:] {
			if value != nil {
				values[i] = value
			}
		}
		rest = rest[len(match[0]):]
	}
	descr, order, shape := values[0], values[1], values[2]
	if !opened || descr == nil || order == nil || shape == nil || string(bytes.TrimSpace(rest)) != "}" {
		if structuredDescr.Match(dict) {
			return nil, errors.New("a structured array (one with named fields) is not supported")
		}
		return nil, fmt.Errorf("the npy header is malformed: %.100q", bytes.TrimSpace(dict))
	}
	file := fmt.Appendf(nil, Magic+"\x02\x00\x00\x00\x00\x00{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n",
		descr, order, bytes.ReplaceAll(shape, []byte("L"), nil))
	le.PutUint32(file[8:], uint32(len(file)-12))
	return file, nil
}

// checkShape makes sure that no product of axes overflows, even in an empty array.
func checkShape(shape []int, dtype DType) error {
	if len(shape) > maxAxes {
		return fmt.Errorf("the array has %d axes, over the limit of %d", len(shape), maxAxes)
	}
	room := int64(maxDataBytes / dtype.Size())
	for _, length := range shape {
		if room /= int64(max(length, 1)); room == 0 {
			return errHugeShape
		}
	}
	return nil
}

// orderMatters reports whether C and Fortran order lay out the shape differently.
func orderMatters(shape []int) bool {
	long := 0
	for _, length := range shape {
		if length == 0 {
			return false
		}
		if length > 1 {
			long++
		}
	}
	return long > 1
}
