package verify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/series"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/table"
	"fmriprep-go/internal/wds"
)

// index is what the index of one split showed.
type index struct {
	split, path string
	// values holds the distinct values of the subject's column and of that of
	// split_by, where the index has them.
	values map[string]map[string]bool
	fault  error
}

// readIndexes reads the index of each split that has clips.
func readIndexes(ctx context.Context, env job.Env, out string, m *manifest.Manifest) ([]*index, error) {
	var indexes []*index
	for _, name := range m.SplitNames() {
		if len(m.Splits[name].Shards) > 0 {
			indexes = append(indexes, &index{split: name, path: manifest.IndexPath(name), values: map[string]map[string]bool{}})
		}
	}
	return indexes, env.Each(ctx, indexes, func(ctx context.Context, _ int, x *index) error {
		x.fault = x.read(ctx, out, m)
		return ctx.Err()
	})
}

func (x *index) read(ctx context.Context, out string, m *manifest.Manifest) error {
	file, err := os.Open(filepath.Join(out, x.path))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := table.Open(x.path, file, info.Size())
	if err != nil {
		return err
	}
	walk := newShardWalk(m, x.split)
	columns, err := walk.columns(reader.Header)
	if err != nil {
		return err
	}
	walked := len(columns)
	var sets []map[string]bool
	for _, name := range slices.Compact([]string{events.Subject, series.ColumnOf(m, m.SplitBy)}) {
		if column := slices.Index(reader.Columns, name); column >= 0 && name != "" {
			x.values[name] = map[string]bool{}
			columns, sets = append(columns, column), append(sets, x.values[name])
		}
	}
	err = reader.Each(columns, func(row []field.Value) error {
		for i, value := range row[walked:] {
			if value.Kind != field.Null && !sets[i][value.Text] {
				sets[i][strings.Clone(value.Text)] = true
			}
		}
		return walk.next(ctx, row[:walked])
	})
	if err != nil {
		return err
	}
	return walk.end()
}

// shardWalk follows the rows of an index through the shards of its split.
type shardWalk struct {
	// shards are those that still lack rows; the first has had seen of them.
	shards []manifest.Shard
	seen   int

	hasOffsets bool
	// npyBytes is the size of the first array's header, and clipBytes that of all arrays' values.
	npyBytes, clipBytes int64
	// free is the first byte of the shard that no earlier clip takes.
	free int64
}

func newShardWalk(m *manifest.Manifest, split string) *shardWalk {
	arrays := shard.SchemaOf(m).Arrays
	w := &shardWalk{
		shards:     slices.DeleteFunc(slices.Clone(m.Splits[split].Shards), func(s manifest.Shard) bool { return s.Clips <= 0 }),
		hasOffsets: m.Format == shard.Tar{}.Name(),
		npyBytes:   int64(len(npy.AppendHeader(nil, arrays[0].DType, arrays[0].Shape))),
	}
	for _, array := range arrays {
		w.clipBytes += int64(array.Bytes())
	}
	return w
}

// columns returns the places of the columns that next takes.
func (w *shardWalk) columns(header table.Header) ([]int, error) {
	names := []string{shard.ShardColumn}
	if w.hasOffsets {
		names = append(names, shard.OffsetColumn)
	}
	columns := make([]int, len(names))
	for i, name := range names {
		if columns[i] = slices.Index(header.Columns, name); columns[i] < 0 {
			return nil, fmt.Errorf("it has no column %q", name)
		}
	}
	return columns, nil
}

func (w *shardWalk) next(ctx context.Context, row []field.Value) error {
	if len(w.shards) == 0 {
		return fmt.Errorf("it names %q, past the last clip that the manifest counts", row[0].Text)
	}
	current := &w.shards[0]
	if row[0].Text != current.Path {
		return fmt.Errorf("it names %q, where the manifest has clip %d of the %d in %s", row[0].Text, w.seen+1, current.Clips, current.Path)
	}
	if w.hasOffsets {
		offset, _ := row[1].Int()
		if start := offset - w.npyBytes; start < w.free+wds.BlockSize || start%wds.BlockSize != 0 || offset > current.Bytes-wds.EndSize-w.clipBytes {
			return fmt.Errorf("clip %d of %s cannot lie at the offset %s", w.seen+1, current.Path, row[1].Text)
		}
		w.free = offset + w.clipBytes
	}
	if w.seen++; w.seen < current.Clips {
		return nil
	}
	w.shards, w.seen, w.free = w.shards[1:], 0, 0
	return ctx.Err()
}

func (w *shardWalk) end() error {
	if len(w.shards) > 0 {
		return fmt.Errorf("it ends after %d of the %d clips in %s", w.seen, w.shards[0].Clips, w.shards[0].Path)
	}
	return nil
}
