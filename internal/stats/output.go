package stats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/series"
	"fmriprep-go/internal/shard"
)

// output is an output of clips or convert as a source.
type output struct {
	*manifest.Manifest
	folder string
	quick  bool
	layout series.Layout
	shards []splitShard
	// stamps identify the manifest and the shards.
	stamps []job.Input
}

type splitShard struct {
	manifest.Shard
	split string
}

func openOutput(options Options) (o *output, err error) {
	o = &output{folder: options.Output, quick: options.Quick}
	if o.Manifest, err = manifest.Read(o.folder); err != nil {
		return nil, err
	}
	if o.layout, err = series.OfOutput(o.folder, o.Manifest); err != nil {
		return nil, err
	}
	text, err := job.Marshal(o.Manifest)
	o.stamps = []job.Input{{Name: job.ManifestName, Size: int64(len(text)), Hash: job.Hash(text)}}
	for _, split := range series.SplitOrder(o.SplitNames()) {
		for _, each := range o.Splits[split].Shards {
			if err := each.CheckSize(o.folder); err != nil {
				return nil, fmt.Errorf("%s: %w", o.folder, err)
			}
			o.shards = append(o.shards, splitShard{each, split})
		}
	}
	return o, err
}

func (o *output) close() {}

func (o *output) identify(spec *job.Spec) { spec.Inputs = o.stamps }

func (o *output) files() (files []file) {
	for _, each := range o.shards {
		files = append(files, file{each.Bytes, o.Command == manifest.Convert})
	}
	return files
}

func (o *output) measure(ctx context.Context, w *worker, p piece) error {
	switch {
	case o.quick:
		return nil
	case o.Command == manifest.Convert:
		return o.measureStorms(ctx, w, p)
	}
	size, pile := o.layout.FrameBytes, w.pileOf(&o.layout)
	return shard.ReadOutput(o.folder, o.Manifest, o.shards[p.file].Shard, func(clip shard.Clip, arrays [][]byte) error {
		key, _ := clip.Fields.Get(dataset.KeyField)
		w.begin(&o.layout, pile, len(arrays[0])/size, func() string { return series.EntryOf(o.Manifest, clip).Caption(o.shards[p.file].split) })
		if err := w.measureRows(func(first, count int) ([]byte, error) { return arrays[0][first*size:][:count*size], nil }); err != nil {
			return err
		}
		w.receipt.Runs.add(strings.Clone(key.Text), w.end())
		w.advance(int64(len(arrays[0])))
		return ctx.Err()
	})
}

func (o *output) measureStorms(ctx context.Context, w *worker, p piece) error {
	file, err := series.OpenStorms(o.folder, o.shards[p.file].Shard, o.layout.FrameBytes)
	if err != nil {
		return err
	}
	defer file.Close()
	first, storms := p.of(file.Storms)
	for i, storm := range storms {
		key := series.StormKey(o.shards[p.file].split, first+i)
		w.begin(&o.layout, w.pileOf(&o.layout), storm.Frames, func() string { return key })
		if err := w.measureRows(w.lines(ctx, file, storm.Offset, o.layout.FrameBytes, npy.Header{})); err != nil {
			return err
		}
		w.receipt.Runs.add(key, w.end())
	}
	return nil
}

func (o *output) describe(ctx context.Context, _ *receipt) (*description, error) {
	signal := o.ArrayNames()[0]
	d := &description{layout: o.layout, kinds: []string{kindOf(&o.layout)},
		Dataset: o.Dataset, Format: o.Format, Signal: signalOf(signal, o.Arrays[signal].DType, &o.layout),
		Shared: o.Shared, Dropped: o.Dropped, DroppedByClass: o.DroppedByClass, Filtered: o.Filtered,
		RunsInNoSplit: o.RunsInNoSplit, Skipped: o.Skipped, Gaps: o.Gaps}
	d.nameSplits(o.SplitNames())
	classes := classCounts{}
	for _, split := range d.Splits {
		for label, count := range o.Splits[split.Name].Classes {
			d.ClassField = series.LabelField(o.Manifest)
			classes.add(label, count, split.Name)
		}
		runs, err := o.runsOf(ctx, split.Name)
		if err != nil {
			return nil, err
		}
		d.runs = append(d.runs, runs...)
	}
	for _, labels := range o.DroppedByClass { // a class may have lost every clip
		for label := range labels {
			if d.ClassField != "" {
				classes.add(label, 0)
			}
		}
	}
	d.Classes = classes.sorted()
	return d, nil
}

// runsOf returns the runs that have a clip in a split, sorted by key. The storms of convert keep their order.
func (o *output) runsOf(ctx context.Context, split string) (runs []*run, err error) {
	byKey, length := map[string]*run{}, o.layout.FramesIn(o.Arrays[o.ArrayNames()[0]])
	err = series.EachEntry(ctx, o.folder, o.Manifest, &o.layout, split, func(e series.Entry) error {
		r := byKey[e.Key]
		if r == nil {
			r = &run{key: strings.Clone(e.Key), subject: strings.Clone(e.Subject), task: strings.Clone(e.Task), splits: []string{split}, tr: e.TR}
			if r.length = cmp.Or(e.Frames, length); o.Dataset == dataset.TCIR {
				r.tr = stormSeconds
			}
			byKey[r.key], runs = r, append(runs, r)
		}
		r.clips++
		return nil
	})
	if o.Command != manifest.Convert {
		slices.SortFunc(runs, func(a, b *run) int { return strings.Compare(a.key, b.key) })
	}
	return runs, err
}
