package kernel

import (
	"math"
	"math/bits"
)

// longRun is the mean length of runs from which copying them whole beats shuffling their items.
const longRun = 64

// Selection moves the chosen items of a row. It is safe for concurrent use.
type Selection struct {
	items   int
	indexes []uint32 // of the chosen items
	runs    []run    // of chosen items; nil unless they are long

	// masks has a bit for each item. It stops where fewer than a vector of chosen items remain,
	// so that the assembly can always move a whole one.
	masks       []byte
	maskedCount int // the bits set in masks
}

type run struct{ start, end int }

// NewSelection selects the items i for which chosen[i] is true.
func NewSelection(chosen []bool) *Selection {
	checkLengths(len(chosen) <= math.MaxInt32)
	s := &Selection{items: len(chosen)}
	masks := make([]byte, (len(chosen)+lanes-1)/lanes)
	var runs []run
	for i, keep := range chosen {
		if !keep {
			continue
		}
		s.indexes = append(s.indexes, uint32(i))
		masks[i/lanes] |= 1 << (i % lanes)
		if i == 0 || !chosen[i-1] {
			runs = append(runs, run{start: i})
		}
		runs[len(runs)-1].end = i + 1
	}
	if len(runs)*longRun <= s.Count() {
		s.runs = runs
	}
	for s.maskedCount+lanes <= s.Count() {
		s.maskedCount += bits.OnesCount8(masks[len(s.masks)])
		s.masks = masks[:len(s.masks)+1]
	}
	return s
}

// Count returns the number of chosen items.
func (s *Selection) Count() int { return len(s.indexes) }

// Compress copies the chosen items of the row src to dst, which holds Count items.
// itemSize is 1, 2, 4 or 8 bytes.
func (s *Selection) Compress(dst, src []byte, itemSize int) {
	s.check(dst, src, itemSize)
	switch {
	case s.runs != nil:
		for _, r := range s.runs {
			dst = dst[copy(dst, src[r.start*itemSize:r.end*itemSize]):]
		}
	case s.vectorized(itemSize):
		compressVectors(dst, src, s.masks, itemSize)
		gather(dst[s.maskedCount*itemSize:], src, s.indexes[s.maskedCount:], itemSize)
	default:
		gather(dst, src, s.indexes, itemSize)
	}
}

// Expand is the inverse of Compress. It sets the other items of the row dst to zero.
func (s *Selection) Expand(dst, src []byte, itemSize int) {
	s.check(src, dst, itemSize)
	switch {
	case s.runs != nil:
		done := 0
		for _, r := range s.runs {
			clear(dst[done : r.start*itemSize])
			done = r.end * itemSize
			src = src[copy(dst[r.start*itemSize:done], src):]
		}
		clear(dst[done:])
	case s.vectorized(itemSize):
		expandVectors(dst, src, s.masks, itemSize)
		clear(dst[len(s.masks)*lanes*itemSize:])
		scatter(dst, src[s.maskedCount*itemSize:], s.indexes[s.maskedCount:], itemSize)
	default:
		clear(dst)
		scatter(dst, src, s.indexes, itemSize)
	}
}

func (s *Selection) check(packed, row []byte, itemSize int) {
	checkItemSize(itemSize)
	checkLengths(len(packed) == s.Count()*itemSize && len(row) == s.items*itemSize)
}

func (s *Selection) vectorized(itemSize int) bool {
	return useAVX2 && itemSize <= 4 && len(s.masks) > 0
}
