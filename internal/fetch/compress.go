package fetch

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// ErrCorrupt is matched by the error for a damaged or cut gzip or zstd stream.
var ErrCorrupt = errors.New("damaged compressed data")

const (
	// headBytes is a tar's header block, which detect needs.
	headBytes = 512
	// maxZstdWindow is the most that the zstd program accepts by default.
	maxZstdWindow = 128 << 20
)

type compression string

const (
	uncompressed compression = ""
	gzipped      compression = "gzip"
	zstandard    compression = "zstd"
)

// detect tells the compression from a file's first headBytes.
func detect(head []byte) compression {
	switch {
	case len(head) < 3 || isTarHeader(head):
		return uncompressed
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return gzipped
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")),
		head[0]&0xf0 == 0x50 && bytes.HasPrefix(head[1:], []byte("\x2a\x4d\x18")): // a skippable frame, as pzstd writes
		return zstandard
	}
	return uncompressed
}

// isTarHeader relies on the header's checksum: a member's name may start with any bytes.
func isTarHeader(head []byte) bool {
	if len(head) < headBytes {
		return false
	}
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	return !errors.Is(err, tar.ErrHeader)
}

func (c compression) newReader(raw *bufio.Reader) (io.ReadCloser, error) {
	switch c {
	case gzipped:
		return &gzipMembers{raw: raw}, nil
	case zstandard:
		decoder, err := zstd.NewReader(raw, zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	default:
		return io.NopCloser(raw), nil
	}
}

// corrupt words a decoder's error. It does not wrap it, lest a cut stream pass for a mere end of file.
func (c compression) corrupt(err error) error {
	cause := err.Error()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = fmt.Sprintf("the %s stream is cut short", c)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		cause = fmt.Sprintf("the zstd window is over the limit of %d MiB (zstd --long=27)", maxZstdWindow>>20)
	}
	return fmt.Errorf("%w: %s", ErrCorrupt, cause)
}

// gzipMembers reads gzip members one after another. Unlike gzip.Reader it
// accepts zeros after a member, with which bsdtar fills its last block.
type gzipMembers struct {
	raw    *bufio.Reader
	member gzip.Reader
	inside bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	for {
		if !g.inside {
			if err := g.nextMember(); err != nil {
				return 0, err
			}
		}
		n, err := g.member.Read(p)
		if g.inside = !errors.Is(err, io.EOF); g.inside {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
	}
}

func (g *gzipMembers) nextMember() (err error) {
	for b := byte(0); b == 0; {
		if b, err = g.raw.ReadByte(); err != nil {
			return err
		}
	}
	if err = errors.Join(g.raw.UnreadByte(), g.member.Reset(g.raw)); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	g.member.Multistream(false)
	return err
}

func (g *gzipMembers) Close() error { return nil }
