package convert

import (
	"context"
	"fmt"
	"io"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/shard"
	"fmriprep-go/tfrecord"
)

// recordsPrefix starts the names of the files, as the script that first made them did.
const recordsPrefix = "TCIR-ALL.tfrecord."

// records is the product of the convert command: a file for each split, with
// an Example for each storm.
type records struct {
	feed       *stormFeed
	shape      clipShape
	frameBytes int64
	splits     []recordFile
	readers    []*stormReader
}

type recordFile struct {
	sizes  []int64 // of each Example
	pieces []recordPiece
	bytes  int64
}

// recordPiece is some frames of a storm, with the text that stands before and after them.
type recordPiece struct {
	run           *dataset.Run
	frames        clips.Starts
	before, after []byte
}

func newRecords(j *Job) (r *records, err error) {
	r = &records{feed: j.feed.(*stormFeed), splits: make([]recordFile, len(dataset.StormSplits)), readers: make([]*stormReader, j.env.Workers)}
	if r.shape, err = r.feed.shape(j.runs, 1); err != nil {
		return nil, err
	}
	r.frameBytes = int64(r.shape.arrays[0].Bytes())
	for _, array := range r.shape.arrays {
		array.Shape[0] = -1 // storms differ in length
	}
	for _, run := range j.runs {
		if int64(run.Frames)*r.frameBytes > manifest.MaxClipBytes {
			return nil, fmt.Errorf("%s: the storm %s has %d frames, more than an Example of 2 GB holds", j.root.Inputs[run.Input], run.Key, run.Frames)
		}
		r.splits[run.Storm.Split(j.options.ValidFrom)].add(run, r.frameBytes)
	}
	for split, file := range r.splits {
		if len(file.sizes) == 0 {
			j.warn(fmt.Sprintf("the split %s is empty", dataset.StormSplits[split]))
		}
	}
	return r, nil
}

func (f *recordFile) add(run *dataset.Run, frameBytes int64) {
	var example tfrecord.Pieces
	example.Encode(tfrecord.Example{
		{Name: "seqlen", Ints: []int64{int64(run.Frames)}},
		{Name: "img", Stream: int64(run.Frames) * frameBytes},
		{Name: "intensity", Bytes: [][]byte{appendIntensities(nil, run, clips.Starts{Stride: 1, Count: run.Frames})}},
	})
	f.sizes, f.bytes = append(f.sizes, example.Size), f.bytes+example.Size+tfrecord.Overhead
	perPiece, opening := int(max(pieceBytes/frameBytes, 1)), len(f.pieces)
	for first := 0; first < run.Frames; first += perPiece {
		f.pieces = append(f.pieces, recordPiece{run: run, frames: clips.Starts{First: first, Stride: 1, Count: min(perPiece, run.Frames-first)}})
	}
	f.pieces[opening].before, f.pieces[len(f.pieces)-1].after = example.Literal[0], example.Literal[1]
}

func (r *records) outputs() []output {
	var outputs []output
	for split, file := range r.splits {
		outputs = append(outputs, output{
			path: recordsPrefix + dataset.StormSplits[split], bytes: file.bytes, pieces: max(len(file.pieces), 1),
			filter: func(w io.Writer) io.Writer { return tfrecord.NewStreamWriter(w, file.sizes) },
			produce: func(_ context.Context, sink shard.Sink, worker, piece int) error {
				if len(file.pieces) == 0 {
					return nil
				}
				return r.produce(sink, worker, file.pieces[piece])
			},
		})
	}
	return outputs
}

func (r *records) produce(sink shard.Sink, worker int, piece recordPiece) error {
	if r.readers[worker] == nil {
		r.readers[worker] = r.feed.newStormReader(r.shape)
	}
	if _, err := sink.Write(piece.before); err != nil {
		return err
	}
	if err := r.readers[worker].emitImages(sink, piece.run, piece.frames); err != nil {
		return err
	}
	_, err := sink.Write(piece.after)
	return err
}

func (r *records) describe() *manifest.Manifest {
	m := &manifest.Manifest{Format: "tfrecord", Arrays: describeArrays(r.shape), SplitBy: dataset.KeyField, Splits: map[string]*manifest.Split{}}
	for split, file := range r.splits {
		name, storms := dataset.StormSplits[split], len(file.sizes)
		m.Splits[name] = &manifest.Split{Clips: storms, Runs: storms, Shards: []manifest.Shard{
			{Path: recordsPrefix + name, Bytes: file.bytes, Clips: storms},
		}}
	}
	return m
}

func (*records) smallFiles(*manifest.Manifest) (map[string][]byte, error) { return nil, nil }
