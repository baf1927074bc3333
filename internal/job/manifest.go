package job

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// ManifestName is the file whose presence means that an output is complete.
const ManifestName = "manifest.json"

// Manifest is the part of a manifest that every command writes.
type Manifest struct {
	Spec
	// Files lists everything that the job wrote, but the manifest.
	Files []File `json:"files"`
}

// File is a finished output file.
type File struct {
	// Path is relative to the output folder, with forward slashes.
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	XXH3  string `json:"xxh3,omitzero"`
}

// ReadManifest returns the common part of an output's manifest, and its whole
// text. The error matches fs.ErrNotExist if there is none.
func ReadManifest(out string) (Manifest, []byte, error) {
	var manifest Manifest
	path := filepath.Join(out, ManifestName)
	data, err := os.ReadFile(path)
	if err != nil {
		return manifest, nil, err
	}
	err = json.Unmarshal(data, &manifest)
	switch {
	case manifest.FormatVersion > FormatVersion:
		return manifest, nil, fmt.Errorf("%s has format version %d and this build reads up to %d: upgrade fmriprep-go", path, manifest.FormatVersion, FormatVersion)
	case err != nil:
		return manifest, nil, fmt.Errorf("%s is damaged, or fmriprep-go did not write it: %w", path, err)
	case manifest.FormatVersion < 1 || manifest.Command == "":
		return manifest, nil, fmt.Errorf("%s was not written by fmriprep-go", path)
	}
	for _, file := range manifest.Files {
		if !filepath.IsLocal(file.Path) {
			return manifest, nil, fmt.Errorf("%s lists %q, which lies outside the output", path, file.Path)
		}
	}
	return manifest, data, nil
}

// Marshal returns v as the indented, repeatable JSON of manifests and reports.
func Marshal(v any) ([]byte, error) {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// CheckSize returns an error unless the file lies in out with its recorded size.
func (f File) CheckSize(out string) error {
	info, err := os.Stat(filepath.Join(out, f.Path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing", f.Path)
	case err != nil:
		return err
	case info.Size() != f.Bytes:
		return fmt.Errorf("%s has %d bytes, not %d", f.Path, info.Size(), f.Bytes)
	}
	return nil
}

// CheckFiles reads every file in out and returns, in the order of files, what
// is wrong with each: nil for one whose size and checksum are as recorded.
func CheckFiles(ctx context.Context, env Env, out string, files []File) ([]error, error) {
	var total int64
	for _, file := range files {
		total += file.Bytes
	}
	env.Progress.Begin("check", total)
	faults := make([]error, len(files))
	buffers := make([][]byte, max(env.Workers, 1))
	err := env.Each(ctx, Share{}.Units(len(files)), func(ctx context.Context, worker, i int) error {
		if buffers[worker] == nil {
			buffers[worker] = make([]byte, 256<<10)
		}
		faults[i] = files[i].checkContent(ctx, out, buffers[worker], env.Progress)
		return ctx.Err()
	})
	return faults, err
}

func (f File) checkContent(ctx context.Context, out string, buffer []byte, progress Progress) error {
	if err := f.CheckSize(out); err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(out, f.Path))
	if err != nil {
		return err
	}
	defer file.Close()
	hasher := xxh3.New()
	for ctx.Err() == nil {
		n, err := file.Read(buffer)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		_, _ = hasher.Write(buffer[:n])
		progress.Advance(int64(n))
	}
	if sum := FormatHash(hasher.Sum64()); sum != f.XXH3 {
		return fmt.Errorf("%s has checksum %s, not %s", f.Path, sum, f.XXH3)
	}
	return nil
}
