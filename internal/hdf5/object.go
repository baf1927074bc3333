package hdf5

import (
	"bytes"
	"fmt"
)

// The kinds of header messages that matter here.
const (
	msgShape         = 0x01
	msgLinkInfo      = 0x02
	msgType          = 0x03
	msgFill          = 0x05
	msgLink          = 0x06
	msgExternal      = 0x07
	msgLayout        = 0x08
	msgFilters       = 0x0b
	msgAttribute     = 0x0c
	msgContinuation  = 0x10
	msgSymbolTable   = 0x11
	msgAttributeInfo = 0x15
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

// headerFormat says how the messages of an object header are laid out.
type headerFormat struct {
	kindSize, spare int // the bytes of a message's kind, and those after its flags
	// signed says that a continuation has a signature before its messages and a checksum after them.
	signed bool
}

func (f *File) object(address uint64) (object, error) {
	const maxBlocks = 4096
	format, first, err := f.headerStart(address)
	if err != nil {
		return nil, err
	}
	var o object
	blocks, room := []extent{first}, uint64(maxMetadata)
	for i := 0; i < len(blocks); i++ {
		if i == maxBlocks || blocks[i].size > room {
			return nil, damaged("the object header at address %d loops or is too large", address)
		}
		room -= blocks[i].size
		messages, err := f.messages(blocks[i], format)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.kind == msgContinuation {
				blocks = append(blocks, format.continuation(m))
			}
		}
		o = append(o, messages...)
	}
	for _, kind := range []int{msgLinkInfo, msgAttributeInfo} {
		if info, ok := o.find(kind); ok {
			messages, err := f.denseMessages(info)
			if err != nil {
				return nil, err
			}
			o = append(o, messages...)
		}
	}
	return o, nil
}

// headerStart returns the format of an object header, and where its first messages are.
func (f *File) headerStart(address uint64) (headerFormat, extent, error) {
	const longest, orderFlag, limitsFlag, timesFlag = 34, 4, 16, 32
	c, err := f.read(address, longest)
	if err != nil {
		return headerFormat{}, extent{}, err
	}
	if c.data[0] == 1 {
		c.take(8) // the version, and counts of messages and links
		return headerFormat{kindSize: 2, spare: 3}, extent{address + 16, c.uint(4)}, nil
	}
	if string(c.take(5)) != "OHDR\x02" {
		return headerFormat{}, extent{}, damaged("address %d holds no object header", address)
	}
	format, flags := headerFormat{kindSize: 1, signed: true}, c.int(1)
	if flags&orderFlag != 0 {
		format.spare = 2
	}
	if flags&timesFlag != 0 {
		c.take(16)
	}
	if flags&limitsFlag != 0 {
		c.take(4)
	}
	size := c.uint(1 << (flags & 3))
	return format, extent{address + longest - uint64(len(c.data)), size}, nil
}

func (h headerFormat) continuation(m message) extent {
	c := cursor{data: m.data}
	block := extent{c.uint(8), c.uint(8)}
	if h.signed {
		return extent{block.address + 4, block.size - 8}
	}
	return block
}

func (f *File) messages(block extent, format headerFormat) (messages []message, err error) {
	const sharedFlag = 2
	c, err := f.read(block.address, block.size)
	if err != nil {
		return nil, err
	}
	for len(c.data) >= format.kindSize+3+format.spare {
		kind, size, flags, _ := c.int(format.kindSize), c.int(2), c.int(1), c.take(format.spare)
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
