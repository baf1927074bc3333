// Package plan decides which clips an output holds, with what label, in which
// split and in what order. It is a pure function of runs, options and tables.
package plan

import (
	"fmriprep-go/clips"
	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
)

// The modes.
const (
	Seq    = "seq"
	Event  = "event"
	Random = "random"
)

// The words that options take.
const (
	All   = "all"
	First = "first"
	Fit   = "fit"
	One   = "one"
)

// Train is the split that PurgeOverlap thins.
const Train = "train"

// Options are the settings that the flags in their tags give, with every default filled in.
type Options struct {
	Where      []string `json:"where,omitempty"`
	Mode       string   `json:"mode,omitzero"`
	Frames     int      `json:"frames,omitzero"`
	Step       int      `json:"step,omitzero"`
	Stride     int      `json:"stride,omitzero"`
	Jitter     bool     `json:"jitter,omitzero"`
	Oversample float64  `json:"oversample,omitzero"`
	Pick       string   `json:"pick,omitzero"`
	Delay      float64  `json:"delay,omitzero"`
	PerEvent   string   `json:"per-event,omitzero"`
	// Conditions are the trial types to keep; none keeps all.
	Conditions []string `json:"conditions,omitempty"`

	Target string `json:"target,omitzero"`
	// TargetType, if "", follows from the target's values.
	TargetType string   `json:"target-type,omitzero"`
	KeepFields []string `json:"keep-fields,omitempty"`

	SplitBy      string   `json:"split-by,omitzero"`
	SplitRatio   []string `json:"split-ratio,omitempty"`
	SplitSeed    int64    `json:"split-seed,omitzero"`
	PurgeOverlap bool     `json:"purge-overlap,omitzero"`
	// ValidFrom, unless 0, splits storms by year.
	ValidFrom int `json:"valid-from,omitzero"`

	ShardSize     int   `json:"shard-size,omitzero"`
	NumShards     int   `json:"num-shards,omitzero"`
	DropRemainder bool  `json:"drop-remainder,omitzero"`
	Seed          int64 `json:"seed"`
	NoShuffle     bool  `json:"no-shuffle,omitzero"`
}

// Window returns the shape of every clip.
func (o Options) Window() clips.Window { return clips.Window{Frames: o.Frames, Step: o.Step} }

// shownLabels returns the columns of the labels that may reach the output.
func (o Options) shownLabels() []string { return append([]string{o.Target}, o.KeepFields...) }

// Tables are the parsed files that a plan depends on. Each may be absent.
type Tables struct {
	Lists  []dataset.List
	Groups *Groups
	Labels *Labels
	// ClassMap gives the target's classes. ByImage says that it is an array over NSD's images.
	ClassMap events.ClassMap
	ByImage  bool
}

// Selector chooses clips. It is safe for concurrent use.
type Selector struct {
	Options
	tables     Tables
	tr         float64
	where      Where
	conditions map[string]bool
	splitter   *Splitter
	classes    *classes // nil until the runs are known, unless a class map was given
}

// NewSelector checks options and tables against each other. tr, if positive, replaces the runs' own.
func NewSelector(options Options, tr float64, tables Tables) (s *Selector, err error) {
	s = &Selector{Options: options, tables: tables, tr: tr}
	if s.where, err = ParseWhere(options.Where); err != nil {
		return nil, err
	}
	if err := checkLabels(tables.Labels, tables.Groups, options.SplitBy); err != nil {
		return nil, err
	}
	if s.splitter, err = NewSplitter(options, tables.Lists, tables.Groups); err != nil {
		return nil, err
	}
	if len(options.Conditions) > 0 {
		s.conditions = map[string]bool{}
	}
	for _, condition := range options.Conditions {
		s.conditions[events.Canonical(events.TrialType, condition)] = true
	}
	if tables.ClassMap != nil {
		s.classes = newClasses(options.Target, tables.ClassMap, tables.ByImage)
	}
	return s, nil
}

func (s *Selector) trOf(run *dataset.Run) float64 {
	if s.tr > 0 {
		return s.tr
	}
	return run.TR
}
