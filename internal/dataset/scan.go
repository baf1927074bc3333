package dataset

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"fmriprep-go/events"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/wds"
	"fmriprep-go/mask"
)

// Need says how much a Scanner cares for something that a run may lack.
type Need int

// The needs.
const (
	Ignored Need = iota
	IfPresent
	Required
)

// Scanner lists the runs of inputs, reading headers and metadata but no signal.
// It is safe for concurrent use.
type Scanner struct {
	Root *Root
	// Arrays are the members whose first axis is time.
	Arrays []string
	Events Need
	// EventTable, if not nil, replaces the runs' own events. It shares EventReader.
	EventTable  *events.Table
	EventReader events.Reader
	// TR, if positive, turns frame indexes into onsets in place of the run's own.
	TR float64
	// Misc requires misc.npz, and Stats a stored mean and std.
	Misc, Stats bool
	// Mask, if not zero, replaces every run's own. RootMask is that of v1 runs.
	Mask, RootMask mask.Mask

	masks sync.Map // decoded mask.npz members, by fingerprint
}

// Scan returns the catalog of the root's input at this position. Bad content in
// a run becomes one of its Faults; damage to the file itself is an error.
func (s *Scanner) Scan(input int, contents *Contents) (Catalog, error) {
	if s.Root.Dataset == TCIR {
		return scanStorms(input, contents)
	}
	samples, err := contents.Samples(s.Root.Keys)
	if err != nil {
		return Catalog{}, err
	}
	if len(samples) == 0 {
		return Catalog{}, fmt.Errorf("%s: the tar is empty: it holds no samples", contents.Input)
	}
	var catalog Catalog
	reader := runReader{Scanner: s, contents: contents, hash: xxh3.New()}
	for _, sample := range samples {
		reader.sample, reader.signal = sample, ""
		run := Run{Key: sample.Key, Input: input, Shard: contents.Input.Number}
		if s.Root.Dataset != Generic {
			run.Key = path.Base(run.Key)
		}
		if reader.isStray() {
			continue
		}
		err := reader.read(&run)
		_, unserved := errors.AsType[unservedError](err)
		switch {
		case err == nil:
			catalog.Runs = append(catalog.Runs, run)
		case unserved || IsIOError(err):
			return Catalog{}, fmt.Errorf("%s: %s: %w", contents.Input, run.Key, err)
		default:
			catalog.Faults = append(catalog.Faults, s.Root.Fault(&run, err.Error()))
		}
	}
	if len(catalog.Runs)+len(catalog.Faults) == 0 {
		return Catalog{}, fmt.Errorf("%s: no sample has %s; the first has %s", contents.Input, strings.Join(s.Arrays, " or "), extensions(samples[0]))
	}
	catalog.Hash = job.FormatHash(reader.hash.Sum64())
	return catalog, nil
}

func extensions(sample Sample) string {
	var names []string
	for _, member := range sample.Members[:min(len(sample.Members), 12)] {
		names = append(names, member.Ext)
	}
	return strings.Join(names, ", ")
}

// runReader reads the samples of one input in turn.
type runReader struct {
	*Scanner
	contents *Contents
	hash     *xxh3.Hasher
	sample   Sample
	signal   string // the member that holds the sample's signal, once its arrays are read
	buffer   []byte
}

// isStray reports whether the sample is some other file, such as a README.
func (r *runReader) isStray() bool {
	if slices.ContainsFunc(r.Arrays, r.has) || slices.ContainsFunc([]string{metaMember, eventsMember, miscMember, maskMember}, r.has) {
		return false
	}
	// Across trees, the very tree that holds the arrays may be the one with the gap.
	return len(r.sample.Lacking) == 0
}

func (r *runReader) read(run *Run) error {
	r.buffer = append(r.buffer[:0], r.sample.Key...)
	for _, member := range r.sample.Members {
		r.buffer = fmt.Appendf(r.buffer, " %s %d %d", member.Ext, member.Offset, member.Size)
	}
	_, _ = r.hash.Write(r.buffer)
	if len(r.sample.Lacking) > 0 {
		return fmt.Errorf("the sample is missing from %s", strings.Join(r.sample.Lacking, " and "))
	}
	for _, step := range []func(*Run) error{r.readArrays, r.readMeta, r.readMask, r.readMisc, r.readStats, r.readEvents} {
		if err := step(run); err != nil {
			return err
		}
	}
	return nil
}

func (r *runReader) has(ext string) bool { return len(r.sample.all(ext, r.Root.Keys)) > 0 }

// member finds a member. Where several trees have it, the signal's tree decides.
func (r *runReader) member(ext string) (wds.Member, error) {
	members := r.sample.all(ext, r.Root.Keys)
	if len(members) == 0 {
		return wds.Member{}, fmt.Errorf("%s is missing; the sample has %s", ext, extensions(r.sample))
	}
	for _, member := range members {
		if len(members) == 1 || strings.HasPrefix(r.signal, strings.TrimSuffix(member.Ext, ext)) {
			return member, nil
		}
	}
	return wds.Member{}, unservedError{fmt.Errorf("%s could be %s or %s", ext, members[0].Ext, members[1].Ext)}
}

func section(r io.ReaderAt, member wds.Member) *io.SectionReader {
	return io.NewSectionReader(r, member.Offset, member.Size)
}

func inMember(member wds.Member, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", member.Ext, err)
}

// small returns a whole member, which is valid until the next call.
func (r *runReader) small(member wds.Member) ([]byte, error) {
	if member.Size > MaxMetadataBytes {
		return nil, fmt.Errorf("%s has %d bytes, past the limit of %d", member.Ext, member.Size, MaxMetadataBytes)
	}
	r.buffer = append(r.buffer[:0], make([]byte, member.Size)...)
	return r.buffer, inMember(member, ReadFull(r.contents, r.buffer, member.Offset))
}

// text is small for a JSON member, which is part of the input's identity.
func (r *runReader) text(member wds.Member) ([]byte, error) {
	data, err := r.small(member)
	_, _ = r.hash.Write(data)
	return data, err
}

// MaxFrames is the most frames in a run, and MaxFrameBytes the largest frame.
const (
	MaxFrames     = 1 << 30
	MaxFrameBytes = 256 << 20
)

func (r *runReader) readArrays(run *Run) error {
	for i, name := range r.Arrays {
		member, err := r.member(name)
		if err != nil {
			return err
		}
		array := Array{Name: name, Member: member}
		if array.Header, err = npy.ReadHeader(section(r.contents, member), member.Size); err != nil {
			return inMember(member, err)
		}
		_, _ = fmt.Fprint(r.hash, array.DType, array.Shape, array.Fortran, array.BigEndian)
		array.DataOffset += member.Offset
		if err := r.checkShape(array); err != nil {
			return fmt.Errorf("%s has the shape %v, %w", member.Ext, array.Shape, err)
		}
		if i > 0 && array.Shape[0] != run.Frames {
			return fmt.Errorf("%s has %d frames and %s has %d", r.Arrays[0], run.Frames, name, array.Shape[0])
		}
		run.Frames, run.Arrays = array.Shape[0], append(run.Arrays, array)
	}
	r.signal = run.Arrays[max(run.BoldIndex(), 0)].Member.Ext
	return nil
}

func (r *runReader) checkShape(array Array) error {
	switch {
	case len(array.Shape) == 0:
		return errors.New("with no axis for time")
	case r.Root.Dataset != Generic && len(array.Shape) != 2:
		return errors.New("not (frames, pixels)")
	case array.FrameBytes() == 0:
		return errors.New("with nothing in a frame")
	case array.Shape[0] > MaxFrames || array.FrameBytes() < 0 || array.FrameBytes() > MaxFrameBytes:
		return fmt.Errorf("past the limit of %d frames of %d bytes", MaxFrames, MaxFrameBytes)
	}
	return nil
}
