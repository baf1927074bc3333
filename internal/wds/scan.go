package wds

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxZeros bounds the zeros that end an archive. Writers pad to a record of at
// most 1 MiB; more is the mark of a preallocated file that was never filled.
const maxZeros = EndSize + 1<<20

// Scan lists the samples of an uncompressed tar of the given size, in order of
// first appearance, without reading large payloads. Concatenated tars count as
// one. A tar that is cut anywhere, or followed by other data, is an error.
func Scan(r io.ReaderAt, size int64) ([]Sample, error) {
	if size <= 0 {
		return nil, errors.New("the file is empty")
	}
	s := scanner{in: window{r: r, size: size}, index: newIndex()}
	for s.in.pos < size {
		err := s.scanArchive()
		if s.in.err != nil {
			return nil, s.in.err
		}
		if err != nil {
			return nil, err
		}
	}
	return s.index.finish()
}

type scanner struct {
	in    window
	index index
	last  string // name of the latest member
	plain tar.Header
}

// scanArchive reads one archive and the zeros that end it.
func (s *scanner) scanArchive() error {
	start := s.in.pos
	next := start // where the next header belongs
	for {
		header, err := s.headerAt(next)
		switch {
		case errors.Is(err, io.EOF):
			return s.skipEnd(next)
		case err != nil && next == start:
			return s.explainStart(start, err)
		case err != nil:
			return s.explainHeader(next, err)
		}
		s.last = header.Name
		if next, err = s.addMember(header); err != nil {
			return fmt.Errorf("member %.200q %w", header.Name, err)
		}
	}
}

// headerAt reads the header at offset, and moves to its payload. The result is valid until the next call.
func (s *scanner) headerAt(offset int64) (*tar.Header, error) {
	s.in.pos = offset
	ahead, _ := s.in.peek() // Scan reports read errors
	name, size, ok := parsePlain(ahead)
	if !ok {
		return tar.NewReader(&s.in).Next()
	}
	s.in.pos += BlockSize
	s.plain.Typeflag, s.plain.Name, s.plain.Size = tar.TypeReg, string(name), size
	return &s.plain, nil
}

// addMember records the member whose payload starts here, and returns where its padding ends.
func (s *scanner) addMember(header *tar.Header) (end int64, err error) {
	if isSparse(header) {
		return 0, errors.New("is stored as a sparse file, which is not supported: pack the tar without --sparse")
	}
	offset, size := s.in.pos, payloadSize(header)
	if have := s.in.size - offset; size > have {
		return 0, fmt.Errorf("is cut short: the tar is truncated after %d of its %d bytes", have, size)
	}
	end = offset + size + int64(Padding(offset+size))
	if end > s.in.size {
		return 0, errors.New("lacks its padding: the tar is cut short (truncated)")
	}
	return end, s.index.add(header, offset)
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// payloadSize is 0 for the types that have no payload, whatever their headers say.
func payloadSize(header *tar.Header) int64 {
	switch header.Typeflag {
	case tar.TypeLink, tar.TypeSymlink, tar.TypeChar, tar.TypeBlock, tar.TypeDir, tar.TypeFifo:
		return 0
	}
	return header.Size
}

// skipEnd checks the end blocks at start and moves to the next block that is
// not zero. archive/tar reports a clean end without them.
func (s *scanner) skipEnd(start int64) error {
	s.in.pos = start
	for s.in.pos-start <= maxZeros {
		ahead, _ := s.in.peek() // Scan reports read errors
		rest := bytes.TrimLeft(ahead, "\x00")
		s.in.pos += int64(len(ahead) - len(rest))
		if len(ahead) == 0 || len(rest) > 0 {
			break
		}
	}
	switch zeros := s.in.pos - start; {
	case zeros < EndSize:
		return fmt.Errorf("the tar is cut short (truncated): its end blocks are missing %s", s.place(start))
	case zeros > maxZeros:
		return fmt.Errorf("over 1 MiB of zeros %s: the tar is damaged or its download is unfinished", s.place(start))
	}
	if s.in.pos < s.in.size {
		s.in.pos -= s.in.pos % BlockSize
	}
	return nil
}

// explainStart tells why no archive starts at the given offset.
func (s *scanner) explainStart(start int64, cause error) error {
	s.in.pos = start
	head := make([]byte, BlockSize)
	n, _ := io.ReadFull(&s.in, head) // Scan reports read errors
	if bytes.HasPrefix(head[magicAt:], []byte("ustar")) {
		return s.explainHeader(start, cause)
	}
	head = bytes.TrimPrefix(head[:n], []byte("\ufeff"))
	switch {
	case start > 0:
		return fmt.Errorf("garbage follows the end of the tar %s, or a second tar is cut short", s.place(start))
	case bytes.HasPrefix(head, []byte("version https://git-lfs")):
		return errors.New("not a tar but a Git LFS pointer: fetch the content with `git lfs pull`")
	case strings.HasPrefix(http.DetectContentType(head), "text/html"):
		return errors.New("not a tar but an HTML page, such as a login or error page: download the file again")
	case bytes.HasPrefix(head, []byte("BZh")), bytes.HasPrefix(head, []byte("\xfd7zXZ")):
		return errors.New("not a tar but bzip2 or xz data: read it through --input 'pipe:bzip2 -dc FILE' or 'pipe:xz -dc FILE'")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return errors.New("not a tar but a zip archive")
	case n < BlockSize:
		return fmt.Errorf("not a tar, or one cut short (truncated) in its first header: it has only %d bytes", n)
	}
	return fmt.Errorf("not a tar: it starts with %.16q", head)
}

func (s *scanner) explainHeader(offset int64, cause error) error {
	switch {
	case errors.Is(cause, io.ErrUnexpectedEOF):
		return fmt.Errorf("the tar is cut short (truncated) %s", s.place(offset))
	case errors.Is(cause, tar.ErrFieldTooLong):
		return fmt.Errorf("the tar header %s is over the limit of 1 MiB", s.place(offset))
	}
	return fmt.Errorf("the tar header %s is damaged", s.place(offset))
}

func (s *scanner) place(offset int64) string {
	if s.last == "" {
		return fmt.Sprintf("at byte %d", offset)
	}
	return fmt.Sprintf("at byte %d (after member %.200q)", offset, s.last)
}
