// Package dataset finds a dataset's files, lists the runs in them and reads
// their frames, whatever the layout.
package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"fmriprep-go/events"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/wds"
	"fmriprep-go/mask"
)

// The datasets.
const (
	HCP     = "hcp"
	NSD     = "nsd"
	UKBB    = "ukbb"
	TCIR    = "tcir"
	Generic = "generic"
)

// Names lists the datasets.
var Names = []string{HCP, NSD, UKBB, TCIR, Generic}

// The layouts of the flat-map datasets. A generic run may have none.
const (
	V1 = "v1"
	V2 = "v2"
	V3 = "v3"
)

// The v1 layout stores x as the code u, where x = (u - CodeZero) / CodesPerUnit.
const (
	CodeZero     = 127.5
	CodesPerUnit = 51
)

// The members of a run.
const (
	Bold         = "bold.npy"
	metaMember   = "meta.json"
	eventsMember = "events.json"
	miscMember   = "misc.npz"
	maskMember   = "mask.npz"
)

// Fields that every run has, beside its own.
const (
	KeyField = "key"
	TRField  = "tr"
	// ShardField is the number in the name of the run's tar.
	ShardField = "shard"
)

// MaxMetadataBytes is the size limit of a meta.json, events.json or mask.npz.
const MaxMetadataBytes = 64 << 20

// Run is one recording: a key, metadata, and arrays whose first axis is time.
// Offsets are into the Contents of its Input.
type Run struct {
	Key string
	// Input is the position of the run's input in its Root, and Shard that input's Number.
	Input, Shard int
	Layout       string
	Fields       field.Fields
	// TR is the time between frames in seconds, or 0 if unknown.
	TR     float64
	Frames int
	Arrays []Array
	// Mask says where the columns of bold.npy lie; it is zero if unknown.
	Mask mask.Mask
	Misc wds.Member
	// Stats are the stored mean and std, if they were asked for.
	Stats []Stat
	// Events is empty unless they were asked for.
	Events []events.Event
	// EventRows names the rows of an events table that the events came from.
	EventRows string
	// Storm is set for TCIR alone.
	Storm *Storm
}

// Array is a member whose first axis is time. Its DataOffset is into the input.
type Array struct {
	Name   string
	Member wds.Member
	npy.Header
}

// FrameBytes returns the size of one frame.
func (a Array) FrameBytes() int { return npy.Header{Shape: a.Shape[1:]}.Items() * a.DType.Size() }

// Stat is a stored statistic of a run: a .npy member, or an array in misc.npz.
type Stat struct {
	Name   string
	Member wds.Member
	InMisc bool
	DType  npy.DType
	Shape  []int
}

// Get returns a field of the run, those that every run has included.
func (r *Run) Get(name string) (field.Value, bool) {
	switch {
	case name == KeyField:
		return field.OfString(r.Key), true
	case name == TRField && r.TR > 0:
		return field.OfFloat(r.TR, 64), true
	case name == ShardField && r.Shard >= 0:
		return field.OfInt(int64(r.Shard)), true
	}
	return r.Fields.Get(name)
}

// Subject returns whose run it is, or "".
func (r *Run) Subject() string {
	value, _ := r.Fields.Get(events.Subject)
	return value.Text
}

// BoldIndex returns the position of bold.npy in the run's Arrays, or -1.
func (r *Run) BoldIndex() int {
	return slices.IndexFunc(r.Arrays, func(a Array) bool { return IsBold(a.Name) })
}

// Catalog is what the scan of one input found.
type Catalog struct {
	// Hash covers the input's headers and metadata.
	Hash string
	// Runs are in the order of the input.
	Runs   []Run
	Faults []Fault
	// Matrix is set for TCIR alone.
	Matrix *Matrix
}

// Fault is a run with bad content.
type Fault struct {
	Input string `json:"input"`
	Key   string `json:"key"`
	Cause string `json:"cause"`
	// Shown names the input for errors, where a pipe's command may appear.
	Shown string `json:"-"`
}

func (f Fault) Error() string { return fmt.Sprintf("%s: %s: %s", f.Shown, f.Key, f.Cause) }

// unservedError says that a whole layout lacks what an option needs. Unlike a
// Fault, it cannot be skipped.
type unservedError struct{ error }

// IsIOError tells a failure to read or write from bad content.
func IsIOError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}
