package shard

import (
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/wds"
)

// Measure returns the bytes that a clip takes, and how far into them the values of its first array start.
func (e *TarEncoder) Measure(clip Clip) (size, offset int64) {
	// All but meta.json depends only on the width of the key, and a class id never fills a block.
	if width := keyWidth(clip.ID); width != e.bare.keyWidth {
		e.bare.keyWidth = width
		e.bare.size, e.bare.offset = e.measureByEncoding(Clip{ID: clip.ID})
		e.bare.size -= wds.BlockSize // of the empty meta.json
	}
	meta := int64(e.metaSize(clip.Fields))
	return e.bare.size + meta + int64(wds.Padding(meta)), e.bare.offset
}

// metaSize returns a size that takes as many blocks as meta.json does. It
// encodes the fields only if they might not fit into one.
func (e *TarEncoder) metaSize(fields field.Fields) int {
	const punctuation = len(`"":null,`)
	size, plain := len("{}"), true
	for i := range fields {
		size += len(fields[i].Name) + len(fields[i].Value.Text) + punctuation
		plain = plain && isPlain(fields[i].Name) && isPlain(fields[i].Value.Text)
	}
	if plain && size <= wds.BlockSize {
		return size
	}
	e.member = fields.AppendJSON(e.member[:0])
	return len(e.member)
}

// isPlain reports whether text is ASCII that JSON does not escape.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-' ' > '~'-' ' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func keyWidth(id int) int {
	width := keyDigits
	for id /= 1e9; id > 0; id /= 10 {
		width++
	}
	return width
}

func (e *TarEncoder) measureByEncoding(clip Clip) (size, offset int64) {
	for array := range e.schema.Arrays {
		e.text = e.text[:0]
		e.appendArrayStart(clip, array)
		if array == 0 {
			offset = int64(len(e.text))
		}
		size += int64(len(e.text) + e.schema.Arrays[array].Bytes() + wds.Padding(e.arraySize(array)))
	}
	e.text = e.text[:0]
	e.appendSmallMembers(clip)
	return size + int64(len(e.text)), offset
}
