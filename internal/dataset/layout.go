package dataset

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// settleLayout tells the layout, and so the TR, from the run's members.
func (r *runReader) settleLayout(run *Run) {
	stated, _ := run.Fields.Get(TRField)
	tr, _ := stated.Float()
	switch {
	case r.has(miscMember):
		run.Layout = V1
	case r.has(maskMember):
		run.Layout = V2
	case r.Root.Dataset == Generic:
	case run.Arrays[0].DType == npy.Uint8:
		run.Layout = V1
	case tr > 0 || r.has("mean.npy"):
		run.Layout = V3
	default:
		run.Layout = V2
	}
	magnet, known := run.Fields.Get("mag")
	switch {
	case run.Layout == V3 || run.Layout == "" || r.Root.Dataset == Generic && tr > 0:
		run.TR = max(tr, 0)
	case run.Layout == V1 && magnet.Text == "3T":
		run.TR = 0.72
	case run.Layout == V2 || magnet.Text == "7T" || !known && r.Root.Dataset != HCP:
		run.TR = 1 // v2 was resampled, whatever its magnet
	default:
		run.TR = max(tr, 0)
	}
}

func (r *runReader) readMask(run *Run) (err error) {
	bold := run.BoldIndex()
	switch {
	case bold < 0:
		return nil
	case !r.Mask.IsZero():
		run.Mask = r.Mask
	case r.has(maskMember):
		run.Mask, err = r.ownMask()
	case run.Layout == V1:
		run.Mask = r.RootMask
	}
	if err != nil || run.Mask.IsZero() {
		return err
	}
	if shape := run.Arrays[bold].Shape; len(shape) != 2 || shape[1] != run.Mask.Count() {
		return fmt.Errorf("%s has the shape %v, and its width differs from the mask's %d pixels", Bold, shape, run.Mask.Count())
	}
	return nil
}

// knownMask is a decoded mask.npz with the checksum of its bytes.
type knownMask struct {
	mask.Mask
	sum uint64
}

// ownMask decodes mask.npz, once for all the runs that carry the same bytes.
// A damaged copy is never taken for a sound one that was read earlier.
func (r *runReader) ownMask() (mask.Mask, error) {
	member, err := r.member(maskMember)
	if err != nil {
		return mask.Mask{}, err
	}
	data, err := r.small(member)
	if err != nil {
		return mask.Mask{}, err
	}
	archive, err := npy.OpenArchive(bytes.NewReader(data), member.Size)
	if err != nil {
		return mask.Mask{}, inMember(member, err)
	}
	fingerprint, sum := archive.Fingerprint(), xxh3.Hash(data)
	_, _ = r.hash.WriteString(fingerprint)
	known, found := r.masks.Load(fingerprint)
	if !found || known.(knownMask).sum != sum {
		parsed, err := mask.Parse(data)
		if err != nil {
			return mask.Mask{}, inMember(member, err)
		}
		known, _ = r.masks.LoadOrStore(fingerprint, knownMask{parsed, sum})
	}
	return known.(knownMask).Mask, nil
}

// MaxUnGSRFrames is the longest run whose sums of squared codes fit 32 bits.
const MaxUnGSRFrames = 1 << 16

func (r *runReader) readMisc(run *Run) (err error) {
	if !r.Misc && !r.has(miscMember) {
		return nil
	}
	if bold := run.BoldIndex(); r.Misc && (bold < 0 || run.Arrays[bold].DType != npy.Uint8) {
		if bold >= 0 && r.has(miscMember) { // a v1 run, then, but a bad one
			return fmt.Errorf("--ungsr needs uint8 codes beside %s, and %s holds %s", miscMember, Bold, run.Arrays[bold].DType)
		}
		return unservedError{fmt.Errorf("--ungsr needs the uint8 signal and the %s that only the v1 layout has", miscMember)}
	}
	if r.Misc && run.Frames > MaxUnGSRFrames {
		return fmt.Errorf("--ungsr takes runs of up to %d frames, and it has %d", MaxUnGSRFrames, run.Frames)
	}
	run.Misc, err = r.member(miscMember)
	return err
}

func (r *runReader) readStats(run *Run) error {
	if !r.Stats {
		return nil
	}
	if run.Layout == V2 {
		return unservedError{errors.New("--run-stats needs a stored mean and std, and the v2 layout has none")}
	}
	for _, name := range []string{"mean", "std"} {
		stat := Stat{Name: name, InMisc: run.Layout == V1}
		header, err := r.statHeader(&stat)
		if err != nil {
			return err
		}
		if width := run.Arrays[max(run.BoldIndex(), 0)].Shape[1:]; run.BoldIndex() >= 0 && header.Items() != (npy.Header{Shape: width}).Items() {
			return fmt.Errorf("%s: %s has the shape %v, and a frame %v", stat.Member.Ext, name, header.Shape, width)
		}
		stat.DType, stat.Shape = header.DType, header.Shape
		run.Stats = append(run.Stats, stat)
	}
	return nil
}

func (r *runReader) statHeader(stat *Stat) (header npy.Header, err error) {
	ext := stat.Name + ".npy"
	if stat.InMisc {
		ext = miscMember
	}
	if stat.Member, err = r.member(ext); err != nil {
		return header, err
	}
	data := section(r.contents, stat.Member)
	if !stat.InMisc {
		header, err = npy.ReadHeader(data, data.Size())
		return header, inMember(stat.Member, err)
	}
	archive, err := npy.OpenArchive(data, data.Size())
	if err == nil {
		header, err = archive.Header(stat.Name)
	}
	return header, inMember(stat.Member, err)
}

func (r *runReader) readEvents(run *Run) (err error) {
	tr := run.TR
	if r.TR > 0 {
		tr = r.TR
	}
	switch {
	case r.Events == Ignored:
		return nil
	case r.EventTable != nil:
		if run.Events, run.EventRows, err = r.EventTable.Of(run.Key, tr); err != nil {
			return unservedError{err}
		}
	case r.has(eventsMember) || r.Events == Required && r.ownsEvents(run):
		err = r.readOwnEvents(run, tr)
	case r.Events == Required && r.Root.Dataset != Generic:
		return unservedError{fmt.Errorf("%s's %s layout has no events: give them with --events", r.Root.Dataset, run.Layout)}
	}
	if err != nil || r.Events != Required || len(run.Events) == 0 || tr > 0 {
		return err
	}
	err = errors.New("its TR is unknown, so its events cannot be placed: pass --tr")
	if r.Root.Dataset == Generic {
		return unservedError{err}
	}
	return fmt.Errorf("%s has neither a tr nor a mag of 3T or 7T: %w", metaMember, err)
}

func (r *runReader) ownsEvents(run *Run) bool {
	return (r.Root.Dataset == HCP || r.Root.Dataset == NSD) && run.Layout != V3
}

func (r *runReader) readOwnEvents(run *Run, tr float64) error {
	member, err := r.member(eventsMember)
	if err != nil {
		return err
	}
	text, err := r.text(member)
	if err != nil {
		return err
	}
	run.Events, err = r.EventReader.Parse(text, tr)
	return inMember(member, err)
}
