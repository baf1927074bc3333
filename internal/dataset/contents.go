package dataset

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// Contents is the plain bytes of an input's parts, laid end to end.
type Contents struct {
	Input Input
	parts []*io.SectionReader
	owned []*os.File
}

// Open opens an input that is not a stream.
func (in Input) Open() (*Contents, error) {
	contents := &Contents{Input: in}
	for _, part := range in.Parts {
		var file *os.File
		if part.Location != "" {
			var err error
			if file, err = os.Open(part.Location); err != nil {
				contents.Close()
				return nil, err
			}
			contents.owned = append(contents.owned, file)
		}
		contents.parts = append(contents.parts, io.NewSectionReader(file, 0, part.Size))
	}
	return contents, nil
}

// Spool copies any input, decompressed, into an empty file that stays the
// caller's. Offsets into the contents are offsets into that file.
func (in Input) Spool(ctx context.Context, file *os.File, progress job.Progress) (*Contents, error) {
	contents := &Contents{Input: in}
	buffer := make([]byte, 256<<10)
	for _, part := range in.Parts {
		var size int64
		if part.Location != "" {
			stream, err := fetch.Open(ctx, part.Location, progress.Advance)
			if err != nil {
				return nil, err
			}
			size, err = io.CopyBuffer(struct{ io.Writer }{file}, struct{ io.Reader }{stream}, buffer)
			_ = stream.Close() // reading to the end has reported any failure
			if err != nil {
				return nil, err
			}
		}
		contents.parts = append(contents.parts, io.NewSectionReader(file, contents.Size(), size))
	}
	return contents, nil
}

// OpenOrSpool opens any input: in place, or through a nameless file in the
// folder scratch ("" is the system's). Only spooling advances progress.
func (in Input) OpenOrSpool(ctx context.Context, scratch string, progress job.Progress) (*Contents, error) {
	if !in.IsStream() {
		return in.Open()
	}
	file, err := job.Scratch(scratch)
	if err != nil {
		return nil, err
	}
	contents, err := in.Spool(ctx, file, progress)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	contents.owned = append(contents.owned, file)
	return contents, nil
}

// Size returns the size of all parts.
func (c *Contents) Size() (size int64) {
	for _, part := range c.parts {
		size += part.Size()
	}
	return size
}

// ReadAt reads within one part. A file that has shrunk gives an I/O error.
func (c *Contents) ReadAt(p []byte, offset int64) (int, error) {
	for _, part := range c.parts {
		if offset >= part.Size() {
			offset -= part.Size()
			continue
		}
		n, err := part.ReadAt(p, offset)
		if errors.Is(err, io.EOF) && offset+int64(n) < part.Size() {
			err = &fs.PathError{Op: "read", Path: c.Input.String(), Err: errors.New("it became shorter while the job was reading it")}
		}
		return n, err
	}
	return 0, io.EOF
}

// Close closes the files that Open or OpenOrSpool opened.
func (c *Contents) Close() {
	for _, file := range c.owned {
		_ = file.Close() // nothing is lost with them
	}
}

// ReadFull fills p from r at offset. Unlike ReadAt, it takes an empty p anywhere.
func ReadFull(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	if n == len(p) {
		return nil
	}
	return err
}
