package cmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// reportFile is a kind of file that a flag names for people to look at. It
// replaces only a file of the same kind, which no input of the product is.
type reportFile struct {
	flag, noun string
	mediaTypes []string
}

var (
	pageFile    = reportFile{"--html", "an HTML page", []string{"text/html"}}
	pictureFile = reportFile{"--out", "a PNG or GIF picture", []string{"image/png", "image/gif"}}
)

// check returns an error unless path may be written.
func (f reportFile) check(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = os.Stat(filepath.Dir(path)); err == nil {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.flag, err)
	}
	if info.Mode().IsRegular() {
		mediaType, err := sniff(path)
		if err != nil || info.Size() == 0 || slices.Contains(f.mediaTypes, mediaType) {
			return err
		}
	}
	return fmt.Errorf("%s: %s exists and is not %s, so it is not replaced", f.flag, path, f.noun)
}

func sniff(path string) (mediaType string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	mediaType, _, _ = strings.Cut(http.DetectContentType(head), ";")
	return mediaType, err
}

// write makes the file appear whole.
func (f reportFile) write(path string, data []byte) error {
	if err := f.check(path); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}
