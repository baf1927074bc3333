package convert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
)

// clipShards is the product of the clips command.
type clipShards struct {
	job    *Job
	plan   *plan.Plan
	meta   *plan.Meta
	shape  clipShape
	format shard.Format
	schema shard.Schema
	// clipBytes is what a clip takes in a tar, and so at most about that in any format.
	clipBytes int64
	workers   []*clipWorker
}

// clipWorker is one goroutine's buffers.
type clipWorker struct {
	reader  clipReader
	encoder shard.Encoder
	planned []plan.Clip
	batch   []shard.Clip
}

func newClipShards(j *Job, bad map[string]bool) (c *clipShards, err error) {
	c = &clipShards{job: j, workers: make([]*clipWorker, j.env.Workers)}
	if c.format, err = shard.Find(j.options.Format); err != nil {
		return nil, err
	}
	if c.plan, err = j.selector.Select(j.runs, bad, j.warn); err != nil {
		return nil, err
	}
	if c.shape, err = j.feed.shape(c.plan.Runs, j.options.Frames); err != nil {
		return nil, err
	}
	if err := c.settleSchema(); err != nil {
		return nil, err
	}
	if earlier, ok := j.product.(*clipShards); ok { // the paths that it reserved must still do
		c.clipBytes = earlier.clipBytes
	}
	if err := c.plan.Deal(c.clipBytes); err != nil {
		return nil, err
	}
	for _, split := range c.plan.Splits {
		if len(split.Shards) == 0 {
			j.warn(fmt.Sprintf("the split %s is empty", split.Name))
		}
	}
	return c, nil
}

func (c *clipShards) settleSchema() error {
	c.schema = shard.Schema{Arrays: c.shape.arrays, Target: c.plan.TargetType}
	_, c.schema.Classes = c.plan.Classes()
	reserved := c.schema.Reserved()
	for _, added := range c.shape.added {
		reserved = append(reserved, added.Name)
	}
	taken := []string{dataset.KeyField, plan.StartField, dataset.TRField}
	if c.format.Name() == (shard.Tar{}).Name() { // its arrays are not columns
		taken = nil
	}
	if c.schema.Target != "" {
		taken = append(taken, shard.TargetColumn)
	}
	for _, array := range c.schema.Arrays {
		if slices.Contains(taken, array.Name) {
			return fmt.Errorf("a clip would have two things named %s", array.Name)
		}
		if array.Bytes() > manifest.MaxClipBytes {
			return fmt.Errorf("a clip's %s of the shape %v is past the limit of %d bytes: lower --frames", array.Name, array.Shape, manifest.MaxClipBytes)
		}
		taken = append(taken, array.Name)
	}
	c.meta = c.plan.NewMeta(reserved)
	var sample shard.Clip
	tar := shard.NewTarEncoder(c.schema)
	for clip := range c.plan.Samples {
		sample.Fields = append(c.meta.Fields(sample.Fields, clip), c.shape.added...)
		if c.schema.Note(sample.Fields); len(c.schema.Columns) > dataset.MaxFields {
			return fmt.Errorf("the runs and events have more than the limit of %d different fields", dataset.MaxFields)
		}
		if c.clipBytes == 0 {
			c.clipBytes, _ = tar.Measure(sample)
		}
	}
	return c.format.Check(c.schema)
}

func (c *clipShards) shardPath(split string, number int) string {
	return fmt.Sprintf("%s/%[1]s-%06d.%s", split, number, c.format.Name())
}

// outputs lists the indexes, and then the shards by size, so that tasks get even shares.
func (c *clipShards) outputs() []output {
	var indexes, shards []output
	for _, split := range c.plan.Splits {
		if len(split.Shards) > 0 {
			indexes = append(indexes, c.indexOutput(split))
		}
		for number, ids := range split.Shards {
			shards = append(shards, c.shardOutput(c.shardPath(split.Name, number), ids))
		}
	}
	slices.SortStableFunc(shards, func(a, b output) int { return cmp.Compare(b.bytes, a.bytes) })
	return append(indexes, shards...)
}

func (c *clipShards) shardOutput(path string, ids []uint32) output {
	perPiece := int(max(pieceBytes/c.clipBytes, 1))
	pieces := (len(ids) + perPiece - 1) / perPiece
	produce := func(_ context.Context, sink shard.Sink, worker, piece int) error {
		w := c.worker(worker)
		if piece == 0 {
			if err := w.encoder.Begin(sink); err != nil {
				return err
			}
		}
		if err := c.load(w, ids[piece*perPiece:min((piece+1)*perPiece, len(ids))]); err != nil {
			return err
		}
		err := w.encoder.Batch(sink, w.batch, func(sink shard.Sink, clip, array int) error { return w.reader.fill(sink, w.planned[clip], array) })
		if err != nil || piece < pieces-1 {
			return err
		}
		return w.encoder.End(sink)
	}
	return output{path: path, bytes: c.shardBytes(ids), pieces: pieces, produce: produce}
}

func (c *clipShards) shardBytes(ids []uint32) int64 { return int64(len(ids))*c.clipBytes + 1024 }

func (c *clipShards) indexOutput(split plan.Split) output {
	const rowBytes, rowEffort, rowsAtOnce = 20, 2000, 256
	produce := func(ctx context.Context, sink shard.Sink, worker, _ int) error {
		w, index := c.worker(worker), shard.NewIndexWriter(sink, c.schema, c.format)
		for number, ids := range split.Shards {
			path := c.shardPath(split.Name, number)
			for ids := range slices.Chunk(ids, rowsAtOnce) {
				if err := cmp.Or(ctx.Err(), c.load(w, ids)); err != nil {
					return err
				}
				for _, clip := range w.batch {
					if err := index.Add(path, clip); err != nil {
						return err
					}
				}
			}
		}
		return index.Close()
	}
	rows := int64(c.plan.Tally.Splits[split.Name].Clips)
	return output{path: manifest.IndexPath(split.Name), bytes: rowBytes * rows, effort: rowEffort * rows, pieces: 1, produce: produce}
}

func (c *clipShards) worker(number int) *clipWorker {
	if c.workers[number] == nil {
		c.workers[number] = &clipWorker{reader: c.job.feed.newReader(c.shape), encoder: c.format.NewEncoder(c.schema)}
	}
	return c.workers[number]
}

// load makes these clips the worker's batch.
func (c *clipShards) load(w *clipWorker, ids []uint32) (err error) {
	w.planned, w.batch = w.planned[:0], slices.Grow(w.batch[:0], len(ids))[:len(ids)]
	for i, id := range ids {
		planned, clip := c.plan.Clip(id), &w.batch[i]
		w.planned, clip.ID = append(w.planned, planned), int(id)
		clip.Class, clip.Value = c.plan.TargetOf(planned)
		if clip.Fields, err = w.reader.annotate(c.meta.Fields(clip.Fields, planned), planned); err != nil {
			return err
		}
	}
	return nil
}

func (c *clipShards) describe() *manifest.Manifest {
	m := &manifest.Manifest{Format: c.format.Name(), Arrays: describeArrays(c.shape), Parcels: c.shape.parcels, Tally: *c.plan.Tally}
	if !c.shape.mask.IsZero() {
		m.Mask = manifest.MaskName
	}
	if c.plan.Target != "" {
		m.Target = &manifest.Target{Field: c.plan.Target, Type: c.plan.TargetType, ByImage: c.plan.ByImage()}
		if c.schema.Classes != nil {
			m.Target.ClassMap = classMapName(c.plan.Target)
		}
	}
	for _, split := range c.plan.Splits {
		shards := make([]manifest.Shard, len(split.Shards))
		for number, ids := range split.Shards {
			shards[number] = manifest.Shard{Path: c.shardPath(split.Name, number), Bytes: c.shardBytes(ids), Clips: len(ids)}
		}
		m.Splits[split.Name].Shards = shards
	}
	return m
}

func (c *clipShards) smallFiles(m *manifest.Manifest) (map[string][]byte, error) {
	extras, err := c.format.Extras(c.schema, m)
	files := map[string][]byte{shard.CardName: shard.Card(c.schema, m)}
	maps.Copy(files, extras)
	if m.Mask != "" {
		files[m.Mask] = c.shape.mask.Encode()
	}
	if classes, _ := c.plan.Classes(); c.schema.Classes != nil {
		files[m.Target.ClassMap] = classes.Encode()
	}
	if slices.ContainsFunc(c.plan.Splits, func(split plan.Split) bool { return len(split.Subjects) > 0 }) {
		for _, split := range c.plan.Splits {
			files[dataset.SubjectList(split.Name)] = lines(split.Subjects)
		}
	}
	return files, err
}

func lines(texts []string) []byte {
	if len(texts) == 0 {
		return nil
	}
	return []byte(strings.Join(texts, "\n") + "\n")
}
