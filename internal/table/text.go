package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	headBytes  = 1 << 20
	blockBytes = 256 << 10
)

var errLongRow = fmt.Errorf("the row is longer than %d MiB", maxRowBytes>>20)

// decode returns the file from its start as UTF-8, by its byte order mark.
func decode(file *io.SectionReader) io.Reader {
	buffered := bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), int(min(file.Size(), blockBytes)))
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

func readHead(file *io.SectionReader) (string, error) {
	head, err := io.ReadAll(io.LimitReader(decode(file), headBytes))
	return string(head), err
}

var otherFormats = []struct {
	start *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^PK\x03\x04`), "this is an Excel workbook (.xlsx) or another zip file; save the sheet as CSV"},
	{regexp.MustCompile(`^.{1,2}\x11.{1,3}\x1a`), "this is an Excel workbook (.xls); save the sheet as CSV"},
	{regexp.MustCompile(`^(\x1f.\x08|\(\x{fffd}/\x{fffd})`), "this file is compressed; unpack it first"},
	{regexp.MustCompile(`^version https://git-lfs`), "this is a Git LFS pointer, not the file itself; fetch it with git lfs pull"},
	{regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|body|\?xml)`), "this is an HTML or XML page, not the data; download the raw file"},
	{regexp.MustCompile(`^[^\r\n]{0,200}\x00`), "this is binary data or UTF-16 without a byte order mark; save it as UTF-8 text"},
}

func refuseOtherFormats(head string) error {
	for _, format := range otherFormats {
		if format.start.MatchString(head) {
			return errors.New(format.cause)
		}
	}
	return nil
}

// lines yields the lines of a text, whether they end in LF, CRLF or CR. They
// are parts of large blocks, so that a line costs no allocation.
type lines struct {
	text    io.Reader // nil once it has ended
	pending bytes.Buffer
	rest    string
	number  int   // of the last line returned
	err     error // what stopped next, unless that was the end of the text
}

func newLines(text io.Reader) *lines { return &lines{text: text} }

func (l *lines) next() (string, bool) {
	if l.rest == "" {
		var block []byte
		if block, l.err = l.readBlock(); len(block) == 0 {
			return "", false
		}
		l.rest = strings.ReplaceAll(strings.ReplaceAll(string(block), "\r\n", "\n"), "\r", "\n")
	}
	l.number++
	var line string
	line, l.rest, _ = cutByte(l.rest, '\n')
	return line, true
}

// readBlock returns some whole lines, or none at the end of the text.
func (l *lines) readBlock() ([]byte, error) {
	for l.text != nil {
		if l.pending.Len() >= maxRowBytes {
			return nil, atLine(l.number+1, errLongRow)
		}
		wanted := int64(min(max(blockBytes, l.pending.Len()), maxRowBytes-l.pending.Len()))
		n, err := l.pending.ReadFrom(io.LimitReader(l.text, wanted))
		if err != nil {
			return nil, err
		}
		if n < wanted {
			l.text = nil
		} else if end := bytes.LastIndexAny(bytes.TrimSuffix(l.pending.Bytes(), []byte("\r")), "\r\n"); end >= 0 { // a last CR may be half a CRLF
			return l.pending.Next(end + 1), nil
		}
	}
	return l.pending.Next(l.pending.Len()), nil
}

func cutByte(text string, separator byte) (before, after string, found bool) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:], true
	}
	return text, "", false
}

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

func atRow(number int64, err error) error { return fmt.Errorf("row %d: %w", number, err) }
