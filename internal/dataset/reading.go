package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fmriprep-go/events"
	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
	"fmriprep-go/mask"
)

// MaxFileBytes is the size limit of a table, list, mask or class map.
const MaxFileBytes = 1 << 30

// File is a small file that shapes a job. The zero File is an absent one.
type File struct {
	// Name is for errors.
	Name string
	Data []byte
}

// FileLabel returns a small file's location as a job's options record it. Its
// content is compared, so its folder need not be.
func FileLabel(location string) string {
	if fetch.IsPipe(location) || location == "" {
		return fetch.Label(location)
	}
	return cmp.Or(fetch.Base(location), fetch.Label(location))
}

// Read returns the file that a flag names, and makes it part of the dataset's
// identity. An empty location gives the zero File.
func (r *Root) Read(ctx context.Context, flag, location string) (File, error) {
	if location == "" {
		return File{}, nil
	}
	file, err := r.readAs(ctx, flag+" "+FileLabel(location), location)
	if err != nil {
		return file, fmt.Errorf("%s: %w", flag, err)
	}
	return file, nil
}

// ReadOwn is Read for the root's own file of this name, which it need not have.
func (r *Root) ReadOwn(ctx context.Context, name string) (File, error) {
	location, err := r.Find(ctx, name)
	if err != nil || location == "" {
		return File{}, err
	}
	return r.readAs(ctx, name, location)
}

func (r *Root) readAs(ctx context.Context, name, location string) (File, error) {
	data, err := fetch.ReadFile(ctx, location, MaxFileBytes)
	for slices.ContainsFunc(r.read, func(earlier job.Input) bool { return earlier.Name == name }) {
		name += " again" // like-named lists from two folders
	}
	r.read = append(r.read, job.Input{Name: name, Size: int64(len(data)), Hash: job.Hash(data)})
	return File{fetch.Display(location), data}, err
}

// Parse decodes a file, naming it in any error. An absent one gives the zero T.
func (f File) Parse[T any](parse func([]byte) (T, error)) (result T, err error) {
	if f.Name == "" {
		return result, nil
	}
	if result, err = parse(f.Data); err != nil {
		err = fmt.Errorf("%s: %w", f.Name, err)
	}
	return result, err
}

// Reading says how runs are read. Events and Mask are locations.
type Reading struct {
	// Arrays are the members whose first axis is time; none means bold.npy.
	Arrays []string `json:"arrays,omitempty"`
	Events string   `json:"events,omitzero"`
	Mask   string   `json:"mask,omitzero"`
	// TR, if positive, replaces the runs' own.
	TR float64 `json:"tr,omitzero"`
}

// NewScanner returns a scanner of the root that ignores events, misc.npz and
// stored statistics until the caller asks for them.
func (r *Root) NewScanner(ctx context.Context, reading Reading) (*Scanner, error) {
	s := &Scanner{Root: r, Arrays: reading.Arrays, TR: reading.TR}
	if len(s.Arrays) == 0 {
		s.Arrays = []string{Bold}
	}
	file, err := r.Read(ctx, "--events", reading.Events)
	if err == nil && file.Name != "" {
		s.EventTable, err = events.NewTable(file.Name, file.Data, &s.EventReader)
	}
	if err != nil {
		return nil, err
	}
	into := &s.Mask
	if reading.Mask == "" && (r.Dataset == HCP || r.Dataset == NSD) {
		into = &s.RootMask
		file, err = r.ReadOwn(ctx, r.Dataset+"-flat_mask.npy")
	} else {
		file, err = r.Read(ctx, "--mask", reading.Mask)
	}
	if err == nil {
		*into, err = file.Parse(mask.Parse)
	}
	return s, err
}
