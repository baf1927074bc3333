// Package manifest describes a finished output of clips or convert.
package manifest

import (
	"maps"
	"path"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
)

// The commands whose outputs a Manifest describes.
const (
	Clips   = "clips"
	Convert = "convert"
)

// The kinds of target.
const (
	Class = "class"
	Value = "value"
)

// MaskName is the output's mask.
const MaskName = "mask.npy"

// IndexPath returns where a split's index lies in the output.
func IndexPath(split string) string { return path.Join(split, "index.parquet") }

// Manifest is the content of manifest.json. For convert, a clip is a whole storm.
type Manifest struct {
	Dataset string `json:"dataset"`
	Format  string `json:"format"`
	// Arrays are those of every clip, by their names without ".npy".
	Arrays map[string]Array `json:"arrays"`
	Target *Target          `json:"target,omitzero"`
	// Mask is MaskName if the output has one.
	Mask string `json:"mask,omitzero"`
	// Parcels are the atlas labels of the columns, if they are parcels.
	Parcels []int64 `json:"parcels,omitempty"`
	// Channels, Mean and Std are TCIR's: a stored value is (x - mean) / std.
	Channels []string  `json:"channels,omitempty"`
	Mean     []float64 `json:"mean,omitempty"`
	Std      []float64 `json:"std,omitempty"`

	Tally
	// Skipped lists the runs that --on-error skip left out.
	Skipped []dataset.Fault `json:"skipped"`
	// Gaps are the numbers missing from the input tars' numbering, such as "3,7-9".
	Gaps string `json:"gaps,omitzero"`

	job.Manifest
}

// Array describes one array of every clip.
type Array struct {
	// Position is its place among the clip's arrays; the signal's is 0.
	Position int `json:"position"`
	// Shape starts with -1 for convert, whose storms differ in length.
	Shape []int     `json:"shape"`
	DType npy.DType `json:"dtype"`
	// Scale and Offset decode it: x = stored*scale + offset.
	Scale  float64 `json:"scale"`
	Offset float64 `json:"offset"`
}

// Target describes what each clip is labelled with.
type Target struct {
	Field string `json:"field"`
	// Type is Class or Value.
	Type string `json:"type"`
	// ClassMap is the file of {label: id}. It is "" for a value, and where labels are their own ids.
	ClassMap string `json:"class_map,omitzero"`
	// ByImage says that the classes came from an array over NSD's images, and so have no names but their ids.
	ByImage bool `json:"by_image,omitzero"`
}

// Tally counts what became of the input's clips.
type Tally struct {
	// SplitBy is the field of which no value is in two splits. It is "" if nothing is held out.
	SplitBy string            `json:"split_by,omitzero"`
	Splits  map[string]*Split `json:"splits"`
	// Dropped counts, by reason, the clips that the options asked for and the output lacks.
	Dropped map[string]int `json:"dropped"`
	// DroppedByClass breaks Dropped down by reason and then by label.
	DroppedByClass map[string]map[string]int `json:"dropped_by_class"`
	// Filtered counts the runs, events and clips that the options did not ask for.
	Filtered map[string]int `json:"filtered"`
	// Shared has an item for each pair of splits with a subject or a frame in common.
	Shared []Overlap `json:"shared"`
	// RunsInNoSplit counts the runs that no split's list names.
	RunsInNoSplit int `json:"runs_in_no_split"`
}

// Split is one part of the output.
type Split struct {
	Clips    int `json:"clips"`
	Runs     int `json:"runs"`
	Subjects int `json:"subjects"`
	// Classes counts clips by label, and ClipsByTR by seconds between frames.
	Classes   map[string]int `json:"classes"`
	ClipsByTR map[string]int `json:"clips_by_tr"`
	// ListedWithoutData are the subjects on the split's list of whom the input has no run.
	ListedWithoutData []string `json:"listed_without_data,omitempty"`
	Shards            []Shard  `json:"shards"`
}

// Shard is a file of clips. In a dry run its Bytes are an estimate.
type Shard struct {
	job.File
	Clips int `json:"clips"`
}

// Overlap counts what two splits have in common.
type Overlap struct {
	Splits   [2]string `json:"splits"`
	Subjects int       `json:"subjects"`
	Frames   int       `json:"frames"`
}

// SplitNames returns the names of the splits in sorted order.
func (t *Tally) SplitNames() []string { return slices.Sorted(maps.Keys(t.Splits)) }

// ArrayNames returns the names of the arrays in their order within a clip.
func (m *Manifest) ArrayNames() []string {
	return slices.SortedFunc(maps.Keys(m.Arrays), func(a, b string) int { return m.Arrays[a].Position - m.Arrays[b].Position })
}
