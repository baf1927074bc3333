package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// Input is a unit of the dataset: a tar, the like-named tars of parallel trees,
// or one of TCIR's three parts.
type Input struct {
	// Name is for messages and manifests: relative to the root, and free of secrets.
	Name string
	// Number is the last number in the file's name, or -1.
	Number int
	Parts  []Part
}

// Part is one file of an Input.
type Part struct {
	// Location is "" where a tree lacks the file.
	Location string
	Name     string
	fetch.Info
	Seekable bool
}

// IsStream reports whether the input must be copied to disk before it can be scanned.
func (in Input) IsStream() bool {
	return slices.ContainsFunc(in.Parts, func(p Part) bool { return p.Location != "" && !p.Seekable })
}

// Size returns the bytes of the input as stored, as far as they are known.
func (in Input) Size() (size int64) {
	for _, part := range in.Parts {
		size += max(part.Size, 0)
	}
	return size
}

// String names the input in errors. Unlike Name, it shows a pipe's command.
func (in Input) String() string {
	if part := in.Parts[0]; fetch.IsPipe(part.Location) {
		return fetch.Display(part.Location)
	}
	return in.Name
}

// networkWorkers is how many requests for small things are under way at once.
const networkWorkers = 8

// nameParts names every input and part, and returns the parts that have a location.
func (r *Root) nameParts() (parts []*Part) {
	seen := map[string]int{}
	for i := range r.Inputs {
		for j := range r.Inputs[i].Parts {
			part := &r.Inputs[i].Parts[j]
			if part.Location == "" {
				continue
			}
			part.Name = fetch.Rel(r.Location, part.Location)
			if seen[part.Name]++; seen[part.Name] > 1 { // URLs that differ only in their queries
				part.Name += fmt.Sprintf(" (%d)", seen[part.Name])
			}
			r.Inputs[i].Name = cmp.Or(r.Inputs[i].Name, part.Name)
			parts = append(parts, part)
		}
	}
	return parts
}

// statAll goes on past missing files, to name them together. Any other failure
// stops it, since each of a dead server's files would take all its retries.
func (r *Root) statAll(ctx context.Context, env job.Env) error {
	var missing sync.Map // errors, by part
	parts := r.nameParts()
	env.Workers = networkWorkers
	err := env.Each(ctx, parts, func(ctx context.Context, _ int, part *Part) (err error) {
		part.Info, err = fetch.Stat(ctx, part.Location)
		switch {
		case err == nil:
			part.Seekable, err = fetch.Seekable(part.Location)
			return err
		case !errors.Is(err, fs.ErrNotExist):
			return err
		case len(r.Keys) > 0 && !r.listed:
			*part = Part{}
		default:
			missing.Store(part, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var failures []error
	for _, part := range parts {
		if err, found := missing.Load(part); found {
			failures = append(failures, err.(error))
		}
	}
	for _, input := range r.Inputs {
		if !slices.ContainsFunc(input.Parts, func(p Part) bool { return p.Location != "" }) {
			failures = append(failures, fmt.Errorf("%s has no %s, and no such file in the other trees", fetch.Display(r.Location), input.Name))
		}
	}
	const mostNamed = 20
	if more := len(failures) - mostNamed; more > 0 {
		failures = append(failures[:mostNamed], fmt.Errorf("and %d more are missing", more))
	}
	return errors.Join(failures...)
}

// Identify adds the small files read so far and the inputs to a job's spec,
// with the hash of each input that has a catalog.
func (r *Root) Identify(spec *job.Spec, hash func(input int) string) {
	spec.Inputs = append(spec.Inputs, r.read...)
	for i, input := range r.Inputs {
		for _, part := range input.Parts {
			if part.Location == "" {
				continue
			}
			spec.Inputs = append(spec.Inputs, job.Input{Name: part.Name, Size: part.Size, Stamp: part.Stamp, Hash: hash(i)})
			spec.Unverifiable = spec.Unverifiable || part.Stamp == ""
			spec.OneShot = spec.OneShot || part.isOneShot()
		}
	}
}

// isOneShot reports whether the part is standard input, a FIFO or the like.
func (p Part) isOneShot() bool {
	if !fetch.IsLocal(p.Location) {
		return fetch.IsStdin(p.Location)
	}
	return p.Size < 0
}

// CheckUnchanged returns an error if a file that is read in place has changed since Locate.
func (r *Root) CheckUnchanged(ctx context.Context) error {
	for _, input := range r.Inputs {
		for _, part := range input.Parts {
			if !part.Seekable {
				continue
			}
			if now, err := fetch.Stat(ctx, part.Location); err != nil {
				return err
			} else if now != part.Info {
				return fmt.Errorf("%s changed while the job was reading it", part.Name)
			}
		}
	}
	return nil
}
