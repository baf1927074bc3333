package kernel

// shuffles holds, for each mask byte, where the items of a vector come from.
type shuffles struct {
	items [256][lanes]byte     // the source of each item
	pairs [256][2 * lanes]byte // the source of each byte, for 2-byte items
}

// noSource makes a shuffle write zero.
const noSource = 0x80

var compressShuffles, expandShuffles = newShuffles()

func newShuffles() (compress, expand *shuffles) {
	compress, expand = new(shuffles), new(shuffles)
	for mask := range 256 {
		var packed byte
		for item := range byte(lanes) {
			if mask>>item&1 == 0 {
				expand.set(mask, item, noSource)
				continue
			}
			compress.set(mask, packed, item)
			expand.set(mask, item, packed)
			packed++
		}
	}
	return compress, expand
}

func (s *shuffles) set(mask int, to, from byte) {
	s.items[mask][to] = from
	low := from<<1 | from&noSource
	s.pairs[mask][2*to], s.pairs[mask][2*to+1] = low, low+1
}

func compressVectors(dst, src, masks []byte, itemSize int) {
	switch itemSize {
	case 1:
		compress1AVX2(dst, src, masks, &compressShuffles.items)
	case 2:
		compress2AVX2(dst, src, masks, &compressShuffles.pairs)
	case 4:
		compress4AVX2(dst, src, masks, &compressShuffles.items)
	}
}

func expandVectors(dst, src, masks []byte, itemSize int) {
	switch itemSize {
	case 1:
		expand1AVX2(dst, src, masks, &expandShuffles.items)
	case 2:
		expand2AVX2(dst, src, masks, &expandShuffles.pairs)
	case 4:
		expand4AVX2(dst, src, masks, &expandShuffles.items)
	}
}

func gather(dst, src []byte, indexes []uint32, itemSize int) {
	switch itemSize {
	case 1:
		gatherItems(dst, src, indexes)
	case 2:
		gatherItems(View[uint16](dst), View[uint16](src), indexes)
	case 4:
		gatherItems(View[uint32](dst), View[uint32](src), indexes)
	case 8:
		gatherItems(View[int64](dst), View[int64](src), indexes)
	}
}

func gatherItems[T any](dst, src []T, indexes []uint32) {
	dst = dst[:len(indexes)]
	for i, from := range indexes {
		dst[i] = src[from]
	}
}

func scatter(dst, src []byte, indexes []uint32, itemSize int) {
	switch itemSize {
	case 1:
		scatterItems(dst, src, indexes)
	case 2:
		scatterItems(View[uint16](dst), View[uint16](src), indexes)
	case 4:
		scatterItems(View[uint32](dst), View[uint32](src), indexes)
	case 8:
		scatterItems(View[int64](dst), View[int64](src), indexes)
	}
}

func scatterItems[T any](dst, src []T, indexes []uint32) {
	src = src[:len(indexes)]
	for i, to := range indexes {
		dst[to] = src[i]
	}
}
