package shard

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
)

// ReadOutput calls use for every clip of one shard of the output in the folder
// out, as Format.Read does, and checks their number. Errors name the file. To
// stop early, return an error from use: errors.Is finds it in the result.
func ReadOutput(out string, m *manifest.Manifest, file manifest.Shard, use func(Clip, [][]byte) error) error {
	format, err := Find(m.Format)
	if err != nil {
		return fmt.Errorf("%s: %w", out, err)
	}
	if m.Command == manifest.Convert {
		return fmt.Errorf("%s holds whole storms, not clips", out)
	}
	shard, err := os.Open(filepath.Join(out, file.Path))
	if err != nil {
		return err
	}
	defer shard.Close()
	info, err := shard.Stat()
	if err != nil {
		return err
	}
	count := 0
	err = format.Read(io.NewSectionReader(shard, 0, info.Size()), SchemaOf(m), func(clip Clip, arrays [][]byte) error {
		count++
		return use(clip, arrays)
	})
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", shard.Name(), err)
	case count != file.Clips:
		return fmt.Errorf("%s has %d clips, not %d", shard.Name(), count, file.Clips)
	}
	return nil
}

// check refuses a stored array of another dtype or shape.
func (a Array) check(dtype npy.DType, shape []int) error {
	if dtype != a.DType || !slices.Equal(shape, a.Shape) {
		return fmt.Errorf("it is %.40s %v, but the manifest says %s %v", dtype, shape[:min(len(shape), 32)], a.DType, a.Shape)
	}
	return nil
}
