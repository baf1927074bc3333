package stats

import (
	"encoding/json/v2"
	"math"
	"strconv"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/manifest"
)

// Report is what stats found. It depends on the data and the options alone.
type Report struct {
	Dataset string `json:"dataset"`
	// Format is an output's, and Layouts are those of a dataset's runs.
	Format  string   `json:"format,omitzero"`
	Layouts []string `json:"layouts,omitempty"`
	// Signal describes a frame of the array whose values are measured.
	Signal Signal `json:"signal"`
	Counts
	Splits []Group `json:"splits"`
	Tasks  []Group `json:"tasks"`
	// Classes count a dataset's events, or an output's clips, by ClassField.
	ClassField string  `json:"class_field,omitzero"`
	Classes    []Class `json:"classes"`
	// Lengths count a dataset's runs, or an output's clips, from the shortest.
	Lengths []Length `json:"lengths"`
	Files   Files    `json:"files"`
	// Values is nil if no signal was read. Channels break it down for storms.
	Values   *Values   `json:"values,omitzero"`
	Channels []*Values `json:"channels,omitempty"`
	// TimeGaps counts the frames of TCIR that do not follow the one before by 3 hours.
	TimeGaps *int      `json:"time_gaps,omitzero"`
	Outliers []Outlier `json:"outliers"`

	Shared         []manifest.Overlap        `json:"shared"`
	Dropped        map[string]int            `json:"dropped"`
	DroppedByClass map[string]map[string]int `json:"dropped_by_class"`
	Filtered       map[string]int            `json:"filtered"`
	RunsInNoSplit  int                       `json:"runs_in_no_split"`
	Skipped        []dataset.Fault           `json:"skipped"`
	// Gaps are the numbers missing from the tars' numbering.
	Gaps string `json:"gaps,omitzero"`
}

// Signal describes the frames of an array. Width counts the values inside the mask, in each channel.
type Signal struct {
	Name    string `json:"name"`
	DType   string `json:"dtype"`
	Width   int    `json:"width"`
	Columns string `json:"columns"`
}

// Counts is how much data there is. Hours leaves out the runs whose TR is unknown.
type Counts struct {
	Runs     int     `json:"runs"`
	Clips    int     `json:"clips,omitzero"`
	Subjects int     `json:"subjects"`
	Frames   int64   `json:"frames"`
	Hours    float64 `json:"hours"`
	Events   int     `json:"events,omitzero"`
}

// Group is a split, or a task with its part in each split.
type Group struct {
	Name string `json:"name"`
	Counts
	Splits map[string]Counts `json:"splits,omitempty"`
}

// Class counts the events or clips that have a label.
type Class struct {
	Name   string         `json:"name"`
	Count  int            `json:"count"`
	Splits map[string]int `json:"splits"`
}

// Length counts the runs or clips of so many frames.
type Length struct {
	Frames int `json:"frames"`
	Count  int `json:"count"`
}

// Files sums up the sizes of the inputs or shards, as far as they are known.
type Files struct {
	Count    int   `json:"count"`
	Bytes    int64 `json:"bytes"`
	Smallest int64 `json:"smallest"`
	Largest  int64 `json:"largest"`
}

// Values describes the decoded values inside the mask. Count and the moments cover the finite ones.
type Values struct {
	Channel   string `json:"channel,omitzero"`
	Count     int64  `json:"count"`
	Mean      Number `json:"mean"`
	Std       Number `json:"std"`
	Min       Number `json:"min"`
	Max       Number `json:"max"`
	NonFinite int64  `json:"nonfinite"`
	// AboveCeiling counts TCIR's fill values, which are left out like those that are not finite.
	AboveCeiling int64 `json:"above_ceiling,omitzero"`
	// Saturated is the share of uint8 codes that are 0 or 255.
	Saturated *float64 `json:"saturated,omitzero"`
	// Change is the mean absolute difference between a value and the same one in the next frame.
	Change Number `json:"change"`
	// Constant is the share of pixels that never change within a run or clip, and MostConstant the most in one.
	Constant     float64 `json:"constant"`
	MostConstant int     `json:"most_constant"`
	// BlankFrames counts the frames of storms in which a channel is missing or has one value throughout.
	BlankFrames *int64     `json:"blank_frames,omitzero"`
	Histogram   *Histogram `json:"histogram,omitzero"`
}

// Histogram gives the shares of the values in equal bins from Low to High, estimated from one value in 16.
type Histogram struct {
	Low    float64   `json:"low"`
	High   float64   `json:"high"`
	Shares []float64 `json:"shares"`
}

// Outlier is one way in which a run stands out.
type Outlier struct {
	Key    string `json:"key"`
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

// Number is a statistic that may have no value. JSON has null for that, and Go NaN.
type Number float64

// MarshalJSON writes null for what JSON cannot hold.
func (n Number) MarshalJSON() ([]byte, error) {
	if !kernel.IsFinite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (n *Number) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*n = Number(math.NaN())
		return nil
	}
	return json.Unmarshal(text, (*float64)(n))
}

// String gives four significant digits, or "-".
func (n Number) String() string {
	if math.IsNaN(float64(n)) {
		return "-"
	}
	return strconv.FormatFloat(float64(n), 'g', 4, 64)
}

// Manifest is the content of manifest.json in the job's folder.
type Manifest struct {
	Report Report `json:"report"`
	job.Manifest
}

// IsOutput tells an output of clips or convert from a dataset.
func (r *Report) IsOutput() bool { return r.Format != "" }
