package shard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

var errCutShort = errors.New("the file is cut short")

// messageReader is an ipc.MessageReader that is safe on damaged streams. The
// library's own takes a cut for the end, and allocates by unchecked lengths.
type messageReader struct {
	shard      *io.SectionReader
	at         int64
	meta, body []byte
}

func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

// Message returns the next message, which is valid until the next call.
func (r *messageReader) Message() (*ipc.Message, error) {
	start := r.at
	message, err := r.next()
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the Arrow message at byte %d: %w", start, err)
	}
	return message, err
}

func (r *messageReader) next() (*ipc.Message, error) {
	if err := r.read(&r.meta, int64(len(endOfStream))); err != nil {
		return nil, err
	}
	marker, size := r.meta[:4], binary.LittleEndian.Uint32(r.meta[4:])
	switch {
	case !bytes.HasPrefix(endOfStream, marker):
		return nil, errors.New("its marker is missing")
	case size == 0 && r.at < r.shard.Size():
		return nil, errors.New("other data follows the end of the stream")
	case size == 0:
		return nil, io.EOF
	}
	if err := r.read(&r.meta, int64(size)); err != nil {
		return nil, err
	}
	bodySize, err := vetHeader(slices.Clip(r.meta))
	if err == nil {
		err = r.read(&r.body, bodySize)
	}
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(slices.Clip(r.meta)), memory.NewBufferBytes(slices.Clip(r.body))), nil
}

func (r *messageReader) read(buffer *[]byte, size int64) error {
	if size < 0 || size > r.shard.Size()-r.at {
		return errCutShort
	}
	*buffer = slices.Grow((*buffer)[:0], int(size))[:size]
	n, err := r.shard.ReadAt(*buffer, r.at)
	r.at += size
	switch {
	case n == len(*buffer):
		return nil
	case errors.Is(err, io.EOF):
		return errCutShort
	}
	return err
}

// The slots of tables in Arrow's Message.fbs and Schema.fbs.
const (
	messageType, messageHeader, messageBodySize, messageMetadata = 1, 2, 3, 4
	schemaFields, schemaMetadata                                 = 1, 2
	fieldType, fieldDictionary, fieldChildren, fieldMetadata     = 2, 4, 5, 6
	batchCompression                                             = 3
)

// plainTypes are the members of Schema.fbs's union Type that shards use:
// Int, FloatingPoint, Utf8, Bool, List and FixedSizeList.
var plainTypes = []byte{2, 3, 5, 6, 12, 16}

// vetHeader returns the size of a message's body. It refuses what shards never
// hold, and a header whose lists and strings add up to more than its own size.
func vetHeader(meta []byte) (bodySize int64, err error) {
	damaged := errors.New("its header is damaged")
	defer func() {
		if recover() != nil { // flatbuffers panics on an offset out of range
			err = damaged
		}
	}()
	message := flatTable{flatbuffers.Table{Bytes: meta, Pos: flatbuffers.GetUOffsetT(meta)}, new(len(meta))}
	header := message.at(message.Pos + message.offset(messageHeader))
	ok := message.offset(messageHeader) != 0 && message.offset(messageMetadata) == 0
	switch ipc.MessageType(message.GetByteSlot(vtableOffset(messageType), 0)) {
	case ipc.MessageSchema:
		ok = ok && header.all(schemaFields, vetField) && header.all(schemaMetadata, vetStrings)
	case ipc.MessageRecordBatch:
		ok = ok && header.offset(batchCompression) == 0
	default:
		ok = false
	}
	if !ok {
		return 0, damaged
	}
	return message.GetInt64Slot(vtableOffset(messageBodySize), 0), nil
}

func vetField(field flatTable) bool {
	return slices.Contains(plainTypes, field.GetByteSlot(vtableOffset(fieldType), 0)) && field.offset(fieldDictionary) == 0 &&
		field.spend(0, 1) && field.all(fieldChildren, vetField) && field.all(fieldMetadata, vetStrings)
}

func vetStrings(pair flatTable) bool { return pair.spend(0, 1) && pair.spend(1, 1) }

// flatTable is a table of a header, and how many of the header's bytes are not yet accounted for.
type flatTable struct {
	flatbuffers.Table
	budget *int
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

// offset is 0 for an absent slot.
func (t flatTable) offset(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(vtableOffset(slot)))
}

// at returns the table to which the bytes at this position point.
func (t flatTable) at(position flatbuffers.UOffsetT) flatTable {
	t.Pos = t.Indirect(position)
	return t
}

// length returns that of the list or string in a slot.
func (t flatTable) length(slot int) int {
	if offset := t.offset(slot); offset != 0 {
		return t.VectorLen(offset)
	}
	return 0
}

func (t flatTable) spend(slot, itemBytes int) bool {
	*t.budget -= t.length(slot) * itemBytes
	return *t.budget >= 0
}

// all reports whether every table of the list in a slot passes.
func (t flatTable) all(slot int, vet func(flatTable) bool) bool {
	const leastTable = 8 // a pointer to it, and its pointer to its vtable
	ok := t.spend(slot, leastTable)
	for i := 0; ok && i < t.length(slot); i++ {
		ok = vet(t.at(t.Vector(t.offset(slot)) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)))
	}
	return ok
}
