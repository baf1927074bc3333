package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strconv"
)

// Info tells one version of a file from another.
type Info struct {
	Size  int64  // as stored, before decompression; -1 if unknown
	Stamp string // the time of change in ns, or the ETag, else Last-Modified; "" if unknown
}

var (
	unknown        = Info{Size: -1}
	errFolder      = errors.New("is a folder, not a file")
	descriptorPath = regexp.MustCompile(`^/(dev/stdin$|dev/fd/|proc/self/fd/)`)
)

// Stat describes a location without reading it or running it. Nothing is known
// of pipes, standard input, FIFOs and folders. A missing file matches
// [fs.ErrNotExist]; see also [IsDenied].
func Stat(ctx context.Context, location string) (Info, error) {
	info, err := unknown, error(nil)
	switch {
	case IsLocal(location):
		info, err = statLocal(localPath(location))
	case !IsPipe(location) && !IsStdin(location):
		info, err = statRemote(ctx, location)
	}
	if err != nil {
		return unknown, failure(location, err)
	}
	return info, nil
}

func statLocal(name string) (Info, error) {
	stat, err := follow(name)
	if err != nil || !isStored(name, stat) {
		return unknown, err
	}
	return Info{stat.Size(), strconv.FormatInt(stat.ModTime().UnixNano(), 10)}, nil
}

// statRemote asks for one byte, since a signed URL is good for GET only.
func statRemote(ctx context.Context, location string) (Info, error) {
	address, err := downloadURL(location)
	if err != nil {
		return unknown, err
	}
	resp, err := get(ctx, address, http.Header{"Range": {"bytes=0-0"}}) //nolint:bodyclose // released below
	if err != nil {
		return unknown, err
	}
	defer release(resp.Body)
	info := describe(resp)
	switch resp.StatusCode {
	case http.StatusPartialContent:
		_, _ = io.CopyN(io.Discard, resp.Body, 2) // only to keep the connection
	case http.StatusRequestedRangeNotSatisfiable:
		info.Size = 0
	}
	return info, nil
}

// follow is os.Stat with a clearer error for a dangling link.
func follow(name string) (fs.FileInfo, error) {
	stat, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		if target, linkErr := os.Readlink(name); linkErr == nil {
			return nil, fmt.Errorf("broken link to %s: %w", target, fs.ErrNotExist)
		}
	}
	return stat, err
}

// statFile reports whether a file is stored, and refuses a folder.
func statFile(name string) (stored bool, err error) {
	stat, err := follow(name)
	if err != nil {
		return false, err
	}
	if stat.IsDir() {
		return false, errFolder
	}
	return isStored(name, stat), nil
}

// isStored reports whether any process can read the file, any number of times.
func isStored(name string, stat fs.FileInfo) bool {
	return stat.Mode().IsRegular() && !descriptorPath.MatchString(name)
}

// Seekable reports whether location is a local, regular file that is not
// compressed. It opens nothing else. A folder is an error.
func Seekable(location string) (bool, error) {
	if !IsLocal(location) {
		return false, nil
	}
	plain, err := isPlainFile(localPath(location))
	if err != nil {
		return false, failure(location, err)
	}
	return plain, nil
}

func isPlainFile(name string) (bool, error) {
	if stored, err := statFile(name); !stored {
		return false, err
	}
	file, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer release(file)
	head, err := io.ReadAll(io.LimitReader(file, headBytes))
	return detect(head) == uncompressed, err
}
