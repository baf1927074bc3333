package kernel

import "math"

// Pool averages the items of a row by group. It is safe for concurrent use.
//
// Each group is covered by windows of eight adjacent items, and an item is summed in the lane
// that it has in its window. The assembly reads the windows and the portable twin the members.
type Pool struct {
	items   int
	sizes   []uint32 // members in each group
	members []uint32 // group after group: index*lanes + lane
	spans   []uint32 // windows in each group
	starts  []uint32 // group after group: the first item of each window
	masks   []uint64 // for each window, a byte of ones in the lane of each member
}

// NewPool puts item i in group groups[i], which is below count, or in none if that is negative.
func NewPool(groups []int32, count int) *Pool {
	checkLengths(len(groups) <= math.MaxUint32/lanes)
	indexes := make([][]uint32, count)
	for i, group := range groups {
		if group >= 0 {
			indexes[group] = append(indexes[group], uint32(i))
		}
	}
	p := &Pool{items: len(groups)}
	for _, group := range indexes {
		p.addGroup(group)
	}
	return p
}

func (p *Pool) addGroup(indexes []uint32) {
	lastStart := uint32(max(p.items-lanes, 0))
	var start, span uint32
	for _, index := range indexes {
		if span == 0 || index >= start+lanes {
			start = min(index, lastStart)
			p.starts, p.masks = append(p.starts, start), append(p.masks, 0)
			span++
		}
		lane := index - start
		p.masks[len(p.masks)-1] |= 0xff << (8 * lane)
		p.members = append(p.members, index*lanes+lane)
	}
	p.sizes, p.spans = append(p.sizes, uint32(len(indexes))), append(p.spans, span)
}

// Means sets dst[g] to the mean of group g in the row src, summed in float64.
// An empty group gets 0.
func (p *Pool) Means(dst, src []float32) {
	checkLengths(len(dst) == len(p.sizes) && len(src) == p.items)
	if useAVX2 && len(dst) > 0 && len(src) >= lanes {
		meansAVX2(dst, src, p.sizes, p.spans, p.starts, p.masks)
		return
	}
	members := p.members
	for g, size := range p.sizes {
		var sums laneSums
		for _, member := range members[:size] {
			sums[member%lanes] += float64(src[member/lanes])
		}
		dst[g] = float32(sums.total() / float64(max(size, 1)))
		members = members[size:]
	}
}
