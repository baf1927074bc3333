package hdf5

// The kinds of version 1 B-trees.
const (
	groupTree = 0
	chunkTree = 1
)

// treeWalk visits the leaves of a B-tree in order.
type treeWalk struct {
	file    *File
	kind    int
	keySize int
	// enter, if set, reports whether the child from key up to next is wanted.
	// For a node's last child, next is nil.
	enter func(key, next []byte) (bool, error)
	leaf  func(key []byte, address uint64) error
	seen  map[uint64]bool
}

func (w *treeWalk) run(root uint64) error {
	const anyLevel = -1
	w.seen = map[uint64]bool{}
	return w.node(root, anyLevel)
}

func (w *treeWalk) node(address uint64, wantLevel int) error {
	const headerSize, addressSize = 24, 8
	c, err := w.file.readSigned(address, headerSize, "TREE")
	if err != nil {
		return err
	}
	kind, level, count := c.int(1), c.int(1), c.int(2)
	if w.seen[address] || kind != w.kind || wantLevel >= 0 && level != wantLevel {
		return damaged("the B-tree loops or is out of order at address %d", address)
	}
	w.seen[address] = true
	if c, err = w.file.read(address+headerSize, uint64(count*(w.keySize+addressSize))); err != nil {
		return err
	}
	for range count {
		key, child := c.take(w.keySize), c.uint(addressSize)
		var next []byte
		if len(c.data) > 0 {
			next = c.data[:w.keySize]
		}
		if err := w.child(level, key, next, child); err != nil {
			return err
		}
	}
	return nil
}

func (w *treeWalk) child(level int, key, next []byte, address uint64) error {
	if w.enter != nil {
		if wanted, err := w.enter(key, next); !wanted || err != nil {
			return err
		}
	}
	if level == 0 {
		return w.leaf(key, address)
	}
	return w.node(address, level-1)
}
