package hdf5

import (
	"bytes"
	"fmt"
)

// The kinds of header messages that matter here.
const (
	msgShape        = 0x01
	msgLinkInfo     = 0x02
	msgType         = 0x03
	msgFill         = 0x05
	msgExternal     = 0x07
	msgLayout       = 0x08
	msgFilters      = 0x0b
	msgAttribute    = 0x0c
	msgContinuation = 0x10
	msgSymbolTable  = 0x11
)

type message struct {
	kind    int
	shared  bool // the content is elsewhere
	address uint64
	data    []byte
}

// object is the header of a group or a dataset.
type object []message

type extent struct{ address, size uint64 }

func (f *File) object(address uint64) (object, error) {
	const prefixSize, maxBlocks = 16, 4096
	c, err := f.read(address, prefixSize)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(c.data, []byte("OHDR")) {
		return nil, unsupported("a version 2 object header (libver='latest' or track_order=True)", resave)
	}
	if c.int(1) != 1 {
		return nil, damaged("address %d holds no object header", address)
	}
	c.take(7) // counts of messages and links
	blocks := []extent{{address + prefixSize, c.uint(4)}}
	var o object
	room := uint64(maxMetadata)
	for i := 0; i < len(blocks); i++ {
		if i == maxBlocks || blocks[i].size > room {
			return nil, damaged("the object header at address %d loops or is too large", address)
		}
		room -= blocks[i].size
		messages, err := f.messages(blocks[i])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.kind == msgContinuation {
				c := cursor{data: m.data}
				blocks = append(blocks, extent{c.uint(8), c.uint(8)})
			}
		}
		o = append(o, messages...)
	}
	return o, nil
}

func (f *File) messages(block extent) (messages []message, err error) {
	const headerSize, sharedFlag = 8, 2
	c, err := f.read(block.address, block.size)
	if err != nil {
		return nil, err
	}
	for len(c.data) >= headerSize {
		kind, size, flags := c.int(2), c.int(2), c.int(4)
		address := block.address + block.size - uint64(len(c.data))
		messages = append(messages, message{kind, flags&sharedFlag != 0, address, c.take(size)})
	}
	if c.short {
		return nil, damaged("a message overruns the object header at address %d", block.address)
	}
	return messages, nil
}

// find returns the first message of a kind, or an empty one.
func (o object) find(kind int) (message, bool) {
	for _, m := range o {
		if m.kind == kind {
			return m, true
		}
	}
	return message{}, false
}

// attribute returns the named attribute as text, or "" if it is missing, empty
// or neither a fixed-length string nor a number.
func (o object) attribute(name string) string {
	for _, m := range o {
		if m.kind != msgAttribute {
			continue
		}
		c := cursor{data: m.data}
		version, _, nameSize, typeSize, shapeSize := c.int(1), c.int(1), c.int(2), c.int(2), c.int(2)
		switch version {
		case 1:
			nameSize, typeSize, shapeSize = padded(nameSize), padded(typeSize), padded(shapeSize)
		case 3:
			c.take(1) // the name's encoding
		}
		if cString(c.take(nameSize)) != name {
			continue
		}
		t, err := parseType(c.take(typeSize))
		shape, _ := parseShape(c.take(shapeSize))
		if err == nil && shape != nil && t.class != pickled && len(c.data) >= t.Size {
			return fmt.Sprint(t.value(c.take(t.Size)))
		}
	}
	return ""
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
