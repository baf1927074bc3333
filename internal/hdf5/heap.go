package hdf5

// heapObject returns an object of a global heap collection, which must have size bytes.
func (f *File) heapObject(collection uint64, index, size int) ([]byte, error) {
	const headerSize, maxObjects = 16, 1 << 16
	c, err := f.readSigned(collection, headerSize, "GCOL")
	if err != nil {
		return nil, err
	}
	c.take(4) // version
	address, end := collection+headerSize, collection+c.uint(8)
	for i := 0; i < maxObjects && address+headerSize <= end; i++ {
		if c, err = f.read(address, headerSize); err != nil {
			return nil, err
		}
		found, _, stored := c.int(2), c.take(6), c.int(8)
		if found == index && stored == size {
			if c, err = f.read(address+headerSize, uint64(size)); err != nil {
				return nil, err
			}
			return c.data, nil
		}
		if found == 0 || stored < 0 { // object 0 is the free space at the end
			break
		}
		address += headerSize + uint64(padded(stored))
	}
	return nil, damaged("the heap at address %d lacks object %d of %d bytes", collection, index, size)
}
