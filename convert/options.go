package convert

import (
	"fmt"
	"strconv"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/plan"
	"fmriprep-go/mask"
)

// Options are the settings that the flags in their tags give, with every
// default filled in. Those that a command or mode lacks are zero.
type Options struct {
	// Command is manifest.Clips or manifest.Convert.
	Command string `json:"-"`
	dataset.Source
	dataset.Reading
	plan.Options
	Transforms
	Files
	RunStats  bool     `json:"run-stats,omitzero"`
	TimeArray string   `json:"time-array,omitzero"`
	Channels  []string `json:"channels,omitempty"`
	Crop      int      `json:"crop,omitzero"`
	Format    string   `json:"format,omitzero"`
	OnError   string   `json:"on-error,omitzero"`
}

// Transforms are the steps that change a run's signal. ROI and Parcellate are locations.
type Transforms struct {
	UnGSR      bool    `json:"ungsr,omitzero"`
	ROI        string  `json:"roi,omitzero"`
	Parcellate string  `json:"parcellate,omitzero"`
	Normalize  string  `json:"normalize,omitzero"`
	Clamp      float64 `json:"clamp,omitzero"`
	Layout     string  `json:"layout,omitzero"`
	Pad        string  `json:"pad,omitzero"`
	DType      string  `json:"dtype,omitzero"`
}

// changeValues reports whether the output differs from the stored signal.
func (t Transforms) changeValues() bool {
	if t.Layout != Image {
		t.Layout = ""
	}
	if t.DType == SourceDType {
		t.DType = ""
	}
	return t != Transforms{}
}

// Files say where labels and splits come from.
type Files struct {
	ClassMap  string   `json:"class-map,omitzero"`
	Labels    string   `json:"labels,omitzero"`
	LabelsKey string   `json:"labels-key,omitzero"`
	Splits    []string `json:"split,omitempty"`
	Groups    string   `json:"groups,omitzero"`
}

// The words that options take.
const (
	Skip        = "skip"
	Image       = "image"
	SourceDType = "source"
	// EachSubject, in place of a file of groups, says that no subjects are related.
	EachSubject = "subject"
)

// ParsePad reads a size such as 144x320. "" gives zeros.
func ParsePad(text string) (height, width int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	rows, columns, _ := strings.Cut(strings.ToLower(text), "x")
	height, _ = strconv.Atoi(rows)
	width, _ = strconv.Atoi(columns)
	if height < 1 || width < 1 || height > mask.MaxPixels/width {
		return 0, 0, fmt.Errorf("--pad %s: write HEIGHTxWIDTH, such as 160x320, with at most %d pixels", text, mask.MaxPixels)
	}
	return height, width, nil
}

// recorded returns the options as a manifest shows them: files by their names alone.
func (o Options) recorded() Options {
	for _, location := range []*string{&o.Events, &o.Mask, &o.ROI, &o.Parcellate, &o.ClassMap, &o.Labels, &o.Groups} {
		*location = dataset.FileLabel(*location)
	}
	specs := o.Splits
	o.Splits = nil
	for _, spec := range specs {
		if name, values, _ := dataset.CutSplit(spec); dataset.NamesFile(values) {
			spec = name + "=" + dataset.FileLabel(values)
		}
		o.Splits = append(o.Splits, spec)
	}
	return o
}
