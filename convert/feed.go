package convert

import (
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/google/renameio/v2"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/transform"
	"fmriprep-go/mask"
)

// feed supplies the frames of one kind of dataset.
type feed interface {
	// keep stages what the job needs of a stream, and returns its bad runs.
	keep(ctx context.Context, store *job.Store, s spool) ([]dataset.Fault, error)
	// kept reports whether what keep made is still whole.
	kept(store *job.Store, input int) bool
	// shape returns what the clips of these runs look like.
	shape(runs []*dataset.Run, frames int) (clipShape, error)
	// work returns the number of prepare's units, and estimates the bytes that
	// they have yet to stage. Without a store, nothing is staged so far.
	work(store *job.Store) (units int, bytes int64)
	// prepare does the store's share of those units.
	prepare(ctx context.Context, store *job.Store) error
	// load reads the receipts of prepare, and returns the bad runs that it found.
	load(store *job.Store) ([]dataset.Fault, error)
	// describe adds what the manifest says of the feed's values.
	describe(m *manifest.Manifest)
	// newReader may be called after load.
	newReader(shape clipShape) clipReader
}

// spool is a scanned stream, whose copy is deleted unless the feed commits it.
type spool struct {
	input    int
	file     *renameio.PendingFile
	contents *dataset.Contents
	catalog  *dataset.Catalog
}

// clipShape is what all clips of a feed have in common.
type clipShape struct {
	arrays []shard.Array
	// coded are the positions of the arrays that hold v1's codes if they are uint8.
	coded   []int
	mask    mask.Mask
	parcels []int64
	// added has an example of each field that the reader's annotate adds.
	added field.Fields
}

// clipReader reads clips on one goroutine.
type clipReader interface {
	// annotate appends the fields that come from the clip's values.
	annotate(fields field.Fields, clip plan.Clip) (field.Fields, error)
	// fill gives the sink the values of one of the clip's arrays.
	fill(sink shard.Sink, clip plan.Clip, array int) error
}

// readAt makes every failure an I/O error, which is never taken for bad content.
func readAt(r io.ReaderAt, p []byte, offset int64) error {
	err := dataset.ReadFull(r, p, offset)
	if err != nil && !dataset.IsIOError(err) {
		return &fs.PathError{Op: "read", Path: "staged data", Err: err}
	}
	return err
}

func describeArrays(shape clipShape) map[string]manifest.Array {
	arrays := map[string]manifest.Array{}
	for position, array := range shape.arrays {
		described := manifest.Array{Position: position, Shape: array.Shape, DType: array.DType, Scale: 1}
		if slices.Contains(shape.coded, position) {
			described.Scale, described.Offset = transform.Decoding(array.DType)
		}
		arrays[array.Name] = described
	}
	return arrays
}
