package hdf5

import (
	"math/bits"
	"slices"
)

// An object with more than a few links or attributes keeps those messages in a
// fractal heap, and lists them in a version 2 B-tree. Both are read only as
// deep as some hundreds of messages make them.

var errTooDense = unsupported("an object with this many members or attributes", "leave out those that are not needed")

// denseMessages returns the links or attributes that a link info or attribute info message points to.
func (f *File) denseMessages(info message) ([]message, error) {
	const orderedFlag, hashSize, linkIDSize, attributeIDSize = 1, 4, 7, 8
	kind, orderSize, idStart, idSize := msgLink, 8, hashSize, linkIDSize
	if info.kind == msgAttributeInfo {
		kind, orderSize, idStart, idSize = msgAttribute, 2, 0, attributeIDSize
	}
	c := cursor{data: info.data}
	if _, flags := c.int(1), c.int(1); flags&orderedFlag != 0 {
		c.take(orderSize)
	}
	heapAddress, tree := c.uint(8), c.uint(8)
	if heapAddress == undefined {
		return nil, nil
	}
	heap, err := f.fractalHeap(heapAddress)
	if err != nil {
		return nil, err
	}
	records, err := f.records(tree, idStart+idSize)
	if err != nil {
		return nil, err
	}
	messages := make([]message, len(records))
	for i, record := range records {
		messages[i].kind = kind
		if messages[i].data, err = heap.object(record[idStart:][:idSize]); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// records returns the records of a version 2 B-tree, in no order. Each has at least minSize bytes.
func (f *File) records(address uint64, minSize int) ([][]byte, error) {
	const headerSize, nodeOverhead, maxNodeSize = 34, 10, 2048
	c, err := f.readSigned(address, headerSize, "BTHD")
	if err != nil {
		return nil, err
	}
	c.take(2) // version and type
	nodeSize, recordSize, depth, _, root, count := c.int(4), c.int(2), c.int(2), c.take(2), c.uint(8), c.int(2)
	switch {
	case depth > 1 || nodeSize > maxNodeSize:
		return nil, errTooDense
	case recordSize < minSize || nodeSize < nodeOverhead+recordSize:
		return nil, damaged("the B-tree at address %d has impossible sizes", address)
	case root == undefined:
		return nil, nil
	}
	var records [][]byte
	node := func(address uint64, count int, signature string) (*cursor, error) {
		c, err := f.readSigned(address, uint64(nodeSize), signature)
		if err != nil {
			return nil, err
		}
		c.take(2) // version and type
		records = slices.AppendSeq(records, slices.Chunk(c.take(count*recordSize), recordSize))
		if c.short {
			return nil, damaged("the B-tree node at address %d is overfull", address)
		}
		return c, nil
	}
	c, err = node(root, count, [...]string{"BTLF", "BTIN"}[depth])
	countSize := (bits.Len(uint((nodeSize-nodeOverhead)/recordSize)) + 7) / 8
	for i := 0; depth == 1 && i <= count && err == nil; i++ {
		_, err = node(c.uint(8), c.int(countSize), "BTLF")
	}
	return records, err
}

// fractalHeap lays its objects in rows of blocks. From the third row on, each row's blocks double in size.
type fractalHeap struct {
	file                     *File
	offsetSize               int
	width, firstSize, direct uint64 // blocks in a row; the smallest and largest sizes of a block of objects
	root                     uint64
	rows                     int // 0 if the root is itself a block of objects
	room                     uint64
}

func (f *File) fractalHeap(address uint64) (*fractalHeap, error) {
	const headerSize = 142
	c, err := f.readSigned(address, headerSize, "FRHP")
	if err != nil {
		return nil, err
	}
	c.take(106) // settings and statistics
	h := &fractalHeap{file: f, width: c.uint(2), firstSize: c.uint(8), direct: c.uint(8), room: maxMetadata}
	h.offsetSize = (c.int(2) + 7) / 8
	c.take(2) // the rows at the start
	h.root, h.rows = c.uint(8), c.int(2)
	if h.width == 0 || h.firstSize == 0 || h.direct > maxMetadata || h.offsetSize > 6 {
		return nil, damaged("the heap at address %d has impossible sizes", address)
	}
	return h, nil
}

// object returns the object with an ID, or nil if it is so large that it lies outside the blocks.
func (h *fractalHeap) object(id []byte) ([]byte, error) {
	c := cursor{data: id}
	if c.int(1) != 0 {
		return nil, nil
	}
	offset, size := c.uint(h.offsetSize), littleEndian(c.take(len(id)-1-h.offsetSize))
	if size > h.room {
		return nil, errTooDense
	}
	h.room -= size
	address, err := h.locate(offset)
	if err != nil {
		return nil, err
	}
	object, err := h.file.read(address, size)
	if err != nil {
		return nil, err
	}
	return object.data, nil
}

// locate turns an offset in the heap into an address.
func (h *fractalHeap) locate(offset uint64) (uint64, error) {
	const tableStart, addressSize = 13, 8
	if h.rows == 0 {
		return h.root + offset, nil
	}
	for row, size := 0, h.firstSize; row < h.rows && size <= h.direct; row++ {
		if offset < size*h.width {
			entry := uint64(row)*h.width + offset/size
			c, err := h.file.read(h.root+uint64(tableStart+h.offsetSize)+entry*addressSize, addressSize)
			if err != nil {
				return 0, err
			}
			return c.uint(addressSize) + offset%size, nil
		}
		offset -= size * h.width
		size <<= min(row, 1)
	}
	return 0, errTooDense
}
