package hdf5

import "bytes"

// cursor reads little-endian fields. Past the end it gives zeros and sets
// short, so that a parser need check only once.
type cursor struct {
	data  []byte
	short bool
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.data, c.short = nil, true
		return nil
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) uint(size int) uint64 { return littleEndian(c.take(size)) }

func (c *cursor) int(size int) int { return int(c.uint(size)) }

// until takes the text before the next end byte, and drops that byte.
func (c *cursor) until(end byte) string {
	text := c.take(bytes.IndexByte(c.data, end))
	c.take(1)
	return string(text)
}

func littleEndian(data []byte) (n uint64) {
	for i, b := range data {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// padded rounds n up to a multiple of 8.
func padded(n int) int { return (n + 7) &^ 7 }

func bigEndian(data []byte) (n uint64) {
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n
}
