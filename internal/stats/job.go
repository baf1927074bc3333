// Package stats describes a dataset or an output: how much data it has, what
// its values are like, and which runs stand out.
//
// The files are dealt into units by their number and sizes alone. A unit is
// measured from start to end by one worker, and the units are merged in order,
// so that no bit of the report depends on workers or tasks.
package stats

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/series"
)

const (
	measureStage = "measure"
	// picturesName holds what the page shows beside the report.
	picturesName = "pictures.gob"
	// maxUnits bounds the receipts, each of which holds totals by pixel.
	maxUnits = 256
	// Where there are fewer files than wantedUnits, those that can seek are cut into pieces of at least pieceBytes.
	wantedUnits, pieceBytes = 64, 128 << 20
)

// Options say what to describe: the Output in a folder, else the dataset of Source.
type Options struct {
	Output string `json:"-"`
	dataset.Source
	dataset.Reading
	Where []string `json:"where,omitempty"`
	// OnError is "fail" or "skip".
	OnError   string `json:"on-error,omitzero"`
	ValidFrom int    `json:"valid-from,omitzero"`
	// Quick reads no signal.
	Quick bool `json:"quick,omitzero"`
}

// source is a dataset or an output.
type source interface {
	files() []file
	identify(spec *job.Spec)
	// measure adds a piece to the worker's receipt.
	measure(ctx context.Context, w *worker, p piece) error
	// describe starts the report, given all receipts merged into one.
	describe(ctx context.Context, all *receipt) (*description, error)
	close()
}

type file struct {
	bytes     int64
	divisible bool
}

// piece is one of count parts of a file's runs.
type piece struct{ file, index, count int }

// of returns the piece's part of the runs or storms of its file.
func (p piece) of[T any](all []T) (first int, part []T) {
	first = len(all) * p.index / p.count
	return first, all[first : len(all)*(p.index+1)/p.count]
}

// description is a report that lacks all that follows from runs and values.
type description struct {
	Report
	runs   []*run
	layout series.Layout
	// kinds name the piles that hold those runs.
	kinds []string
}

// Job is one run of stats.
type Job struct {
	env     job.Env
	options Options
	source  source
	units   [][]piece
}

// Open finds the files to describe. Those in the job's own folder are never among them. Close the job after use.
func Open(ctx context.Context, env job.Env, options Options, folder string) (j *Job, err error) {
	j = &Job{env: env, options: options}
	if options.Output != "" {
		j.source, err = openOutput(options)
	} else {
		j.source, err = openInputs(ctx, env, options, folder)
	}
	if err != nil {
		return nil, err
	}
	j.units = deal(j.source.files(), options.Quick)
	return j, nil
}

func deal(files []file, whole bool) [][]piece {
	var pieces []piece
	for i, f := range files {
		count := 1
		if f.divisible && !whole {
			count = max(int(min(f.bytes/pieceBytes, int64(wantedUnits/len(files)))), 1)
		}
		for index := range count {
			pieces = append(pieces, piece{i, index, count})
		}
	}
	return slices.Collect(slices.Chunk(pieces, max((len(pieces)+maxUnits-1)/maxUnits, 1)))
}

// Close deletes the demo's files, if any.
func (j *Job) Close() { j.source.close() }

// Survey has nothing to do: the job reads its files only once.
func (j *Job) Survey(context.Context) error { return nil }

// Spec returns the job's identity.
func (j *Job) Spec(context.Context) (job.Spec, error) {
	options := j.options
	options.Events, options.Mask = dataset.FileLabel(options.Events), dataset.FileLabel(options.Mask)
	spec, err := job.NewSpec("stats", options, nil)
	j.source.identify(&spec)
	return spec, err
}

// Stages returns the one stage.
func (j *Job) Stages() []job.Stage { return []job.Stage{{Name: measureStage, Run: j.measure}} }

func (j *Job) reserve(store *job.Store) error {
	return store.Reserve(job.Plan{Files: []job.File{{Path: picturesName}}, Units: map[string]int{measureStage: len(j.units)}})
}

func (j *Job) measure(ctx context.Context, store *job.Store) error {
	if err := j.reserve(store); err != nil {
		return err
	}
	units := slices.DeleteFunc(store.Share.Units(len(j.units)), func(unit int) bool { return store.Receipt(measureStage, unit, &struct{ Pieces int }{}) })
	files, total := j.source.files(), int64(0)
	for _, unit := range units {
		for _, p := range j.units[unit] {
			total += files[p.file].bytes / int64(p.count)
		}
	}
	j.env.Progress.Begin(measureStage, total)
	workers := make([]worker, max(j.env.Workers, 1))
	return j.env.Each(ctx, units, func(ctx context.Context, number, unit int) error {
		w := &workers[number]
		w.receipt, w.scratch, w.progress = newReceipt(), store.ScratchFolder(), j.env.Progress
		w.clipQuota = j.clipQuota(unit)
		for _, p := range j.units[unit] {
			w.unreported = files[p.file].bytes / int64(p.count)
			if err := j.source.measure(ctx, w, p); err != nil {
				return err
			}
			w.advance(w.unreported)
			w.receipt.Pieces++
		}
		return store.Record(measureStage, unit, w.receipt)
	})
}

// clipQuota keeps clips out of most receipts, unless --where may leave the first units without a run.
func (j *Job) clipQuota(unit int) int {
	switch {
	case unit == 0:
		return shownClips
	case unit < shownClips || len(j.options.Where) > 0:
		return 1
	}
	return 0
}

// Finish merges the receipts into the report.
func (j *Job) Finish(ctx context.Context, store *job.Store) (any, error) {
	all, err := j.merge(ctx, store)
	if err != nil {
		return nil, err
	}
	found, err := j.source.describe(ctx, all)
	if err != nil {
		return nil, err
	}
	found.countRuns()
	found.countFiles(j.source.files())
	shown := found.addValues(all)
	found.findOutliers(all.Runs)
	var encoded bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&encoded).Encode(shown), j.reserve(store)); err != nil {
		return nil, err
	}
	if err := store.WriteFile(picturesName, encoded.Bytes()); err != nil {
		return nil, err
	}
	common, err := store.Manifest()
	return Manifest{found.Report, common}, err
}

func (j *Job) merge(ctx context.Context, store *job.Store) (*receipt, error) {
	all := newReceipt()
	var missing []string
	for unit := range j.units {
		var found receipt
		if !store.Receipt(measureStage, unit, &found) {
			missing = append(missing, fmt.Sprint("unit ", unit))
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		all.add(&found)
	}
	if len(missing) > 0 {
		return nil, job.Unfinished(measureStage, missing)
	}
	return all, nil
}
