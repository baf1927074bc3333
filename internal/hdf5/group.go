package hdf5

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxMembers  = 1 << 16
	maxNameSize = 1 << 10
)

// group maps the names of a group's members to their headers. A soft or external link has no header.
type group map[string]uint64

// top returns the header of a member of the root group.
func (f *File) top(name string) (object, error) {
	root, err := f.object(f.root)
	if err != nil {
		return nil, err
	}
	g, err := f.group(root)
	if err != nil {
		return nil, err
	}
	return f.member(g, name)
}

func (f *File) member(g group, name string) (object, error) {
	address, ok := g[name]
	if !ok {
		const listed = 10
		names := slices.Sorted(maps.Keys(g))
		return nil, fmt.Errorf("it is missing; the members are %.40q", names[:min(len(names), listed)])
	}
	if address == undefined {
		return nil, unsupported("a soft or external link", "store the data itself under that name")
	}
	return f.object(address)
}

func (f *File) group(o object) (group, error) {
	if _, ok := o.find(msgLinkInfo); ok {
		return o.links()
	}
	m, ok := o.find(msgSymbolTable)
	if !ok {
		return nil, errors.New("it is not a group")
	}
	c := cursor{data: m.data}
	tree, heap := c.uint(8), c.uint(8)
	names, err := f.localHeap(heap)
	if err != nil {
		return nil, err
	}
	g := group{}
	walk := treeWalk{file: f, kind: groupTree, keySize: 8, leaf: func(_ []byte, node uint64) error {
		return f.addMembers(g, node, names)
	}}
	return g, walk.run(tree)
}

// links returns the members of a group in the format of HDF5 1.8.
func (o object) links() (group, error) {
	const orderFlag, kindFlag, encodingFlag = 4, 8, 16
	g := group{}
	for _, m := range o {
		if m.kind != msgLink || m.data == nil {
			continue
		}
		c := cursor{data: m.data}
		_, flags := c.int(1), c.int(1)
		hard := flags&kindFlag == 0 || c.int(1) == 0
		if flags&orderFlag != 0 {
			c.take(8)
		}
		if flags&encodingFlag != 0 {
			c.take(1)
		}
		name := string(c.take(c.int(1 << (flags & 3))))
		if g[name] = undefined; hard {
			g[name] = c.uint(8)
		}
		if c.short {
			return nil, damaged("a link is incomplete")
		}
	}
	return g, nil
}

func (f *File) localHeap(address uint64) (string, error) {
	const headerSize = 32
	c, err := f.readSigned(address, headerSize, "HEAP")
	if err != nil {
		return "", err
	}
	c.take(4) // version
	size, _, start := c.uint(8), c.uint(8), c.uint(8)
	if size > maxMetadata {
		return "", damaged("a group claims %d bytes of names", size)
	}
	if c, err = f.read(start, size); err != nil {
		return "", err
	}
	return string(c.data), nil
}

func (f *File) addMembers(g group, node uint64, names string) error {
	const headerSize, entrySize = 8, 40
	c, err := f.readSigned(node, headerSize, "SNOD")
	if err != nil {
		return err
	}
	c.take(2) // version
	count := c.int(2)
	if len(g)+count > maxMembers {
		return unsupported(fmt.Sprintf("a group of more than %d members", maxMembers), "leave out the others")
	}
	if c, err = f.read(node+headerSize, uint64(count*entrySize)); err != nil {
		return err
	}
	for range count {
		entry := cursor{data: c.take(entrySize)}
		rest := names[min(entry.uint(8), uint64(len(names))):]
		name, _, ended := strings.Cut(rest[:min(len(rest), maxNameSize)], "\x00")
		if _, repeated := g[name]; repeated || !ended {
			return damaged("a name in the group at address %d is repeated or has no end", node)
		}
		g[name] = entry.uint(8)
	}
	return nil
}
