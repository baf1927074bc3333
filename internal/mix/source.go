package mix

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/table"
)

const (
	indexName = "index.parquet"
	// maxStreamedBytes limits a table that is remote or compressed, and so is held in memory.
	maxStreamedBytes = 4 << 30
)

// Share is a source's part in every epoch.
type Share struct {
	Name string `json:"name"`
	// Offset is the index of the source's first item, and Size the number of its items.
	Offset int `json:"offset"`
	Size   int `json:"size"`
	// Quota is how many items an epoch draws.
	Quota       int  `json:"quota"`
	Replacement bool `json:"replacement"`
}

type source struct {
	Share
	location string
	columns  columns

	input  job.Input
	shapes string // of a split's arrays; "" for a table
	items  population
}

func (s *source) load(ctx context.Context, env job.Env) error {
	found, err := fetch.Expand(ctx, "", s.location)
	if err != nil {
		return err
	}
	if len(found) != 1 {
		return fmt.Errorf("%s names %d files, but a source is one table or one split's folder", fetch.Display(s.location), len(found))
	}
	location := found[0]
	if info, err := os.Stat(location); err == nil && info.IsDir() {
		if s.shapes, err = splitShapes(location); err != nil {
			return err
		}
		location = filepath.Join(location, indexName)
	}
	return withContent(ctx, location, func(content *io.SectionReader) error {
		hasher := xxh3.New()
		if _, err := io.Copy(hasher, content); err != nil {
			return err
		}
		s.input = job.Input{Name: s.Name + "=" + fetch.Label(location), Size: content.Size(), Hash: job.FormatHash(hasher.Sum64())}
		reader, err := table.Open(fetch.Display(location), content, content.Size(), s.columns.names()...)
		if err != nil {
			return err
		}
		s.items, err = readItems(ctx, env, reader, s.columns)
		return err
	})
}

func withContent(ctx context.Context, location string, use func(*io.SectionReader) error) error {
	seekable, err := fetch.Seekable(location)
	if err != nil {
		return err
	}
	if !seekable {
		data, err := fetch.ReadFile(ctx, location, maxStreamedBytes)
		if err != nil {
			return err
		}
		return use(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	}
	file, err := os.Open(location)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}

// splitShapes checks that folder is a split of a finished output, and describes its arrays.
func splitShapes(folder string) (string, error) {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", err
	}
	_, text, err := job.ReadManifest(filepath.Join(resolved, ".."))
	if errors.Is(err, fs.ErrNotExist) {
		if indexes, _ := fs.Glob(os.DirFS(folder), "*/"+indexName); len(indexes) > 0 {
			return "", fmt.Errorf("%s is a whole output; name one of its splits, such as %s", folder, filepath.Join(folder, filepath.Dir(indexes[0])))
		}
		return "", fmt.Errorf("%s has no %s beside it, so it is not a split, or its output is unfinished", folder, job.ManifestName)
	}
	if err != nil {
		return "", err
	}
	var manifest struct {
		Arrays map[string]struct {
			Shape []int `json:"shape"`
		} `json:"arrays"`
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return "", fmt.Errorf("the %s beside %s is damaged: %w", job.ManifestName, folder, err)
	}
	var shapes []string
	for _, name := range slices.Sorted(maps.Keys(manifest.Arrays)) {
		shapes = append(shapes, fmt.Sprint(name, " ", manifest.Arrays[name].Shape))
	}
	return strings.Join(shapes, ", "), nil
}
