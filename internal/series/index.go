package series

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/table"
)

// TaskField is the field of a run that says what the subject did.
const TaskField = "task"

// Entry is what the index says of a clip. A field that it lacks is "". Clone the texts that you keep.
type Entry struct {
	Key, Subject, Task, Start string
	// Label is the value of LabelField, spelled as the manifest spells classes.
	Label string
	// TR is 0 if unknown.
	TR float64
	// Frames is set for the storms of convert alone.
	Frames int
	// Shard is the position of the clip's shard in its split, and Position that of the clip in the shard.
	Shard, Position int
}

// LabelField returns the column of an output's index that names each clip's target, or "".
func LabelField(m *manifest.Manifest) string {
	switch {
	case m.Target == nil:
		return ""
	case m.Target.ByImage:
		return shard.TargetColumn
	}
	return ColumnOf(m, m.Target.Field)
}

// ColumnOf returns the column of an output's index that holds a field of the data.
func ColumnOf(m *manifest.Manifest, name string) string {
	if slices.Contains(shard.SchemaOf(m).Reserved(), name) {
		return plan.SourcePrefix + name
	}
	return name
}

// entryFields returns the names of the fields that Entry.set takes.
func entryFields(m *manifest.Manifest) []string {
	return []string{dataset.KeyField, events.Subject, TaskField, plan.StartField, dataset.TRField, LabelField(m)}
}

func (e *Entry) set(row []field.Value) {
	e.Key, e.Subject, e.Task, e.Start = row[0].Text, row[1].Text, row[2].Text, row[3].Text
	e.TR, _ = row[4].Float()
	e.Label = row[5].Normalized().Text
}

// EntryOf returns the entry of a clip that was read from a shard, without its place.
func EntryOf(m *manifest.Manifest, clip shard.Clip) (entry Entry) {
	var row []field.Value
	for _, name := range entryFields(m) {
		value, _ := clip.Fields.Get(name)
		if name == shard.TargetColumn {
			value = field.OfInt(int64(clip.Class))
		}
		row = append(row, value)
	}
	entry.set(row)
	return entry
}

// Caption says in a line which clip of a split it is.
func (e Entry) Caption(split string) string {
	if e.Frames > 0 {
		return fmt.Sprintf("%s  ·  %d frames", e.Key, e.Frames)
	}
	caption := fmt.Sprintf("%s  ·  %s  ·  start %s", split, e.Key, e.Start)
	if e.Label != "" {
		caption = e.Label + "  ·  " + caption
	}
	return caption
}

// EachEntry calls use for every clip or storm in a split of an output, in order. It reads no signal.
func EachEntry(ctx context.Context, out string, m *manifest.Manifest, l *Layout, split string, use func(Entry) error) error {
	shards := m.Splits[split].Shards
	if len(shards) == 0 {
		return nil
	}
	if m.Command == manifest.Convert {
		return eachStorm(out, shards, l.FrameBytes, split, use)
	}
	var entry Entry
	path := filepath.Join(out, manifest.IndexPath(split))
	err := eachRow(path, entryFields(m), func(row []field.Value) error {
		if entry.Shard == len(shards) {
			return fmt.Errorf("the manifest has only %d clips", m.Splits[split].Clips)
		}
		entry.set(row)
		if err := use(entry); err != nil {
			return err
		}
		if entry.Position++; entry.Position >= shards[entry.Shard].Clips {
			entry.Shard, entry.Position = entry.Shard+1, 0
		}
		return ctx.Err()
	})
	if err == nil && entry.Shard < len(shards) {
		err = fmt.Errorf("%s lacks clips of %s", path, shards[entry.Shard].Path)
	}
	return err
}

// eachRow gives the named columns of a table, with nulls for those that it lacks.
func eachRow(path string, names []string, use func([]field.Value) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := table.Open(path, file, info.Size())
	if err != nil {
		return err
	}
	var columns []int
	places := make([]int, len(names))
	for i, name := range names {
		column := slices.Index(reader.Columns, name)
		if column >= 0 && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
		places[i] = slices.Index(columns, column)
	}
	named := make([]field.Value, len(names))
	return reader.Each(columns, func(row []field.Value) error {
		for i, place := range places {
			if place >= 0 {
				named[i] = row[place]
			}
		}
		return use(named)
	})
}

// SplitOrder sorts the names of splits as people expect them: train, validation, test, then any others.
func SplitOrder(names []string) []string {
	rank := func(name string) int {
		return slices.Index([]string{"test", "validation", "valid", "val", plan.Train}, name)
	}
	return slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(a, b)) })
}
