package hdf5

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
)

// The registered numbers of the filters that can be undone.
const (
	filterDeflate    = 1
	filterShuffle    = 2
	filterFletcher32 = 3
	filterLZF        = 32000
)

var otherFilters = map[int]string{
	4: "szip", 5: "nbit", 6: "scaleoffset", 305: "lzo", 307: "bzip2", 32001: "blosc",
	32004: "lz4", 32008: "bitshuffle", 32013: "zfp", 32015: "zstd", 32026: "blosc2",
}

var errTooLong = errors.New("it unpacks to more bytes than a chunk holds")

type filter struct {
	id          int
	elementSize int // for shuffle
}

func parseFilters(data []byte) ([]filter, error) {
	const maxFilters, firstNamed = 32, 256
	c := cursor{data: data}
	version, filters := c.int(1), make([]filter, c.int(1))
	if version == 1 {
		c.take(6) // reserved
	}
	for i := range filters {
		id, nameSize := c.int(2), 0
		if version == 1 || id >= firstNamed {
			nameSize = c.int(2)
		}
		_, values, name := c.int(2), c.int(2), cString(c.take(nameSize))
		if version == 1 {
			values += values % 2
		}
		settings := cursor{data: c.take(4 * values)}
		if c.short || i == maxFilters {
			return nil, damaged("a list of filters is incomplete or too long")
		}
		if !slices.Contains([]int{filterDeflate, filterShuffle, filterFletcher32, filterLZF}, id) {
			if known, ok := otherFilters[id]; ok {
				name = known
			}
			return nil, unsupported(fmt.Sprintf("the filter %.40q (number %d)", name, id),
				"save with compression='gzip' or 'lzf' in h5py, complib='zlib' in pandas, or none")
		}
		filters[i] = filter{id, settings.int(4)}
	}
	return filters, nil
}

// pipeline undoes filters, passing the bytes between two buffers.
type pipeline struct {
	data, spare []byte
	packed      bytes.Reader
	inflater    io.ReadCloser
}

// undo applies to data, last first, each filter whose bit is not set in
// skipped. No step may give more than limit bytes.
func (p *pipeline) undo(filters []filter, skipped uint64, limit int) (err error) {
	for i, f := range slices.Backward(filters) {
		switch {
		case skipped>>i&1 != 0:
		case f.id == filterFletcher32:
			p.data, err = stripFletcher32(p.data)
		default:
			p.spare, err = p.transform(f, resize(p.spare, limit, limit))
			p.data, p.spare = p.spare, p.data
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) transform(f filter, dst []byte) ([]byte, error) {
	switch f.id {
	case filterDeflate:
		return p.inflate(dst)
	case filterLZF:
		return unpackLZF(dst, p.data)
	default:
		return unshuffle(dst[:len(p.data)], p.data, f.elementSize), nil
	}
}

func (p *pipeline) inflate(dst []byte) (_ []byte, err error) {
	p.packed.Reset(p.data)
	if used, ok := p.inflater.(zlib.Resetter); ok {
		err = used.Reset(&p.packed, nil)
	} else {
		p.inflater, err = zlib.NewReader(&p.packed)
	}
	size := 0
	for err == nil && size < len(dst) {
		var n int
		n, err = p.inflater.Read(dst[size:])
		size += n
	}
	switch {
	case err == nil:
		return nil, errTooLong
	case errors.Is(err, io.EOF):
		return dst[:size], nil
	default:
		return nil, fmt.Errorf("bad gzip data: %w", err)
	}
}

// unpackLZF decodes runs of literal bytes and copies of earlier output.
func unpackLZF(dst, src []byte) ([]byte, error) {
	const longCopy = 7
	errBad := errors.New("bad lzf data")
	in, out := 0, 0
	for in+1 < len(src) {
		control := int(src[in])
		in++
		length := control >> 5
		var from []byte
		if length == 0 {
			if length = control + 1; in+length > len(src) {
				return nil, errBad
			}
			from, in = src[in:in+length], in+length
		} else {
			if length == longCopy && in+1 < len(src) {
				length, in = length+int(src[in]), in+1
			}
			distance := (control&31)<<8 + int(src[in]) + 1
			if distance > out {
				return nil, errBad
			}
			from, in, length = dst[out-distance:out], in+1, length+2
		}
		if out+length > len(dst) {
			return nil, errTooLong
		}
		repeat(dst[out:out+length], from)
		out += length
	}
	if in != len(src) {
		return nil, errBad
	}
	return dst[:out], nil
}

// unshuffle regroups src, which holds every element's first byte, then every second byte, and so on.
func unshuffle(dst, src []byte, elementSize int) []byte {
	count := len(src) / max(elementSize, 1)
	if elementSize <= 1 || count == 0 {
		return dst[:copy(dst, src)]
	}
	done := 0
	if elementSize == 4 {
		done = unshuffle4(dst, src, count)
	}
	for plane := range elementSize {
		for i := done; i < count; i++ {
			dst[i*elementSize+plane] = src[plane*count+i]
		}
	}
	copy(dst[count*elementSize:], src[count*elementSize:])
	return dst
}

// unshuffle4 transposes eight elements at a time in registers, and returns how many it has done.
func unshuffle4(dst, src []byte, count int) (done int) {
	const evenBytes, evenPairs, lowHalf = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
	le := binary.LittleEndian
	for ; done+8 <= count; done += 8 {
		a, b := exchange(le.Uint64(src[done:]), le.Uint64(src[count+done:]), 8, evenBytes)
		c, d := exchange(le.Uint64(src[2*count+done:]), le.Uint64(src[3*count+done:]), 8, evenBytes)
		a, c = exchange(a, c, 16, evenPairs)
		b, d = exchange(b, d, 16, evenPairs)
		a, b = exchange(a, b, 32, lowHalf)
		c, d = exchange(c, d, 32, lowHalf)
		out := (*[32]byte)(dst[4*done:])
		le.PutUint64(out[0:], a)
		le.PutUint64(out[8:], c)
		le.PutUint64(out[16:], b)
		le.PutUint64(out[24:], d)
	}
	return done
}

// exchange swaps the bits of y under mask with those of x that lie shift higher.
func exchange(x, y uint64, shift uint, mask uint64) (uint64, uint64) {
	differ := (x>>shift ^ y) & mask
	return x ^ differ<<shift, y ^ differ
}

// stripFletcher32 checks and removes the checksum that ends data.
func stripFletcher32(data []byte) ([]byte, error) {
	const checksumSize, modulus, block = 4, 65535, 1 << 20
	if len(data) < checksumSize {
		return nil, errors.New("it lacks its fletcher32 checksum")
	}
	data, stored := data[:len(data)-checksumSize], littleEndian(data[len(data)-checksumSize:])
	var low, high uint64
	for words := range slices.Chunk(data, block) {
		for ; len(words) >= 2; words = words[2:] {
			low += uint64(binary.BigEndian.Uint16(words))
			high += low
		}
		if len(words) == 1 {
			low += uint64(words[0]) << 8
			high += low
		}
		low, high = low%modulus, high%modulus
	}
	if low != stored&0xffff%modulus || high != stored>>16%modulus {
		return nil, errors.New("it does not match its fletcher32 checksum")
	}
	return data, nil
}
