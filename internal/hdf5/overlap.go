package hdf5

// overlap copies what a chunk shares with a box. Both are in C order.
type overlap struct {
	start, count, chunk      []int
	boxStrides, chunkStrides []int

	shape        []int // of the shared part
	to, from     int   // its first byte in the box and in the chunk
	outer, width int   // it is runs of width bytes, along the first outer axes
}

func newOverlap(start, count, chunk []int, elementSize int) *overlap {
	return &overlap{
		start: start, count: count, chunk: chunk, shape: make([]int, len(start)),
		boxStrides: strides(count, elementSize), chunkStrides: strides(chunk, elementSize),
	}
}

// strides returns the bytes between neighbours along each axis.
func strides(shape []int, elementSize int) []int {
	steps := make([]int, len(shape))
	for i := len(shape) - 1; i >= 0; i-- {
		steps[i] = elementSize
		elementSize *= shape[i]
	}
	return steps
}

// moveTo turns to the chunk at origin, and reports whether it meets the box.
func (o *overlap) moveTo(origin []int) bool {
	o.to, o.from = 0, 0
	for i := range origin {
		low := max(origin[i], o.start[i])
		o.shape[i] = min(o.chunk[i]-(low-origin[i]), o.count[i]-(low-o.start[i]))
		if o.shape[i] <= 0 {
			return false
		}
		o.to += (low - o.start[i]) * o.boxStrides[i]
		o.from += (low - origin[i]) * o.chunkStrides[i]
	}
	o.outer = len(origin) - 1
	for o.outer > 0 && o.shape[o.outer] == o.chunk[o.outer] && o.shape[o.outer] == o.count[o.outer] {
		o.outer--
	}
	o.width = o.shape[o.outer] * o.boxStrides[o.outer]
	return true
}

func (o *overlap) copy(box, chunk []byte) { o.copyAxis(box[o.to:], chunk[o.from:], 0) }

func (o *overlap) copyAxis(dst, src []byte, axis int) {
	if axis == o.outer {
		copy(dst, src[:o.width])
		return
	}
	count, dstStep, srcStep := o.shape[axis], o.boxStrides[axis], o.chunkStrides[axis]
	if axis+1 == o.outer && o.width == 4 { // h5py's own choice of chunks parts the channels of an image
		for i := range count {
			*(*[4]byte)(dst[i*dstStep : i*dstStep+4]) = [4]byte(src[i*srcStep : i*srcStep+4])
		}
		return
	}
	for i := range count {
		o.copyAxis(dst[i*dstStep:], src[i*srcStep:], axis+1)
	}
}
