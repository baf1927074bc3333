package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
	"fmriprep-go/internal/wds"
)

// The arrays of a storm.
const (
	StormImage     = "img.npy"
	StormIntensity = "intensity.npy"
)

// Storm is what a TCIR run has in place of members.
type Storm struct {
	Year int
	// Test says that it comes from the third file.
	Test bool
	Rows []StormRow
}

// StormRow is one frame of a storm.
type StormRow struct {
	// Input and Row say where the frame is.
	Input, Row int
	Hour       int64
	Vmax       float64
	Fields     field.Fields
}

// StormSplits are TCIR's splits, in the order that Storm.Split counts them.
var StormSplits = []string{"train", "valid", "test"}

// Split returns the storm's position in StormSplits.
func (s *Storm) Split(validFrom int) int {
	switch {
	case s.Test:
		return 2
	case s.Year >= validFrom:
		return 1
	}
	return 0
}

// GapBefore reports whether a frame does not follow the one before it by 3 hours.
func (s *Storm) GapBefore(frame int) bool {
	return frame > 0 && s.Rows[frame].Hour-s.Rows[frame-1].Hour != 3
}

// Matrix says where the frames of a TCIR input are.
type Matrix struct {
	Rows, Height, Width int
	// Offset is where plain rows start in the contents, or -1 if they must be decoded.
	Offset int64
	// BandRows is the number of rows that are best decoded together.
	BandRows int
	// File is the .h5 or .npy within the contents.
	File wds.Member
}

// FrameBytes returns the size of a plain row.
func (m *Matrix) FrameBytes() int { return m.Height * m.Width * len(tcir.Channels) * 4 }

// Open returns the decoder of the matrix.
func (m *Matrix) Open(contents io.ReaderAt) (*tcir.Matrix, error) {
	if m.File.Ext == "npy" {
		return tcir.OpenNPY(section(contents, m.File), m.File.Size)
	}
	return tcir.OpenH5(section(contents, m.File), m.File.Size)
}

// findStorms takes each part in the quickest form that the root has.
func (r *Root) findStorms(ctx context.Context) error {
	forms := [][]string{{".h5"}, {".npy", ".csv"}, {".h5.tar.gz"}}
	if !fetch.IsLocal(r.Location) {
		slices.Reverse(forms)
	}
	for _, name := range tcir.Names {
		locations, err := r.findForm(ctx, name, forms)
		if err != nil {
			return err
		}
		r.add(locations...)
	}
	return nil
}

func (r *Root) findForm(ctx context.Context, name string, forms [][]string) ([]string, error) {
	for _, form := range forms {
		var locations []string
		for _, suffix := range form {
			location, err := r.Find(ctx, name+suffix)
			if err != nil {
				return nil, err
			}
			locations = append(locations, location)
		}
		if !slices.Contains(locations, "") {
			return locations, nil
		}
	}
	return nil, fmt.Errorf("%s has no %[2]s.h5, no %[2]s.h5.tar.gz, and no %[2]s.npy with its .csv", fetch.Display(r.Location), name)
}

func scanStorms(input int, contents *Contents) (Catalog, error) {
	matrix, info, err := readStormFile(contents)
	if err != nil {
		return Catalog{}, err
	}
	catalog := Catalog{Matrix: matrix}
	hash := xxh3.New()
	_, _ = fmt.Fprint(hash, *matrix)
	for _, storm := range info.Storms {
		frames := len(storm.Rows)
		run := Run{Key: storm.ID, Input: input, Shard: -1, Frames: frames, Storm: &Storm{Year: storm.Year, Test: input == len(tcir.Names)-1}}
		run.Fields = field.Fields{{Name: "ID", Value: field.OfString(storm.ID)}, {Name: "year", Value: field.OfInt(int64(storm.Year))}}
		run.Arrays = []Array{{Name: StormImage, DType: npy.Float32, Shape: []int{frames, matrix.Height, matrix.Width, len(tcir.Channels)}}}
		for i, row := range storm.Rows {
			run.Storm.Rows = append(run.Storm.Rows, StormRow{Input: input, Row: row, Hour: storm.Hours[i], Vmax: storm.Vmax[i], Fields: storm.Fields[i]})
			_, _ = hash.Write(storm.Fields[i].AppendJSON(fmt.Append(nil, storm.ID, row)))
		}
		catalog.Runs = append(catalog.Runs, run)
	}
	catalog.Hash = job.FormatHash(hash.Sum64())
	return catalog, nil
}

// maxInfoBytes is the size limit of a TCIR table; the largest real one has 3 MB.
const maxInfoBytes = 256 << 20

func readStormFile(contents *Contents) (*Matrix, tcir.Info, error) {
	var info tcir.Info
	file, err := findMatrix(contents)
	if err != nil {
		return nil, info, err
	}
	matrix := &Matrix{File: file}
	opened, err := matrix.Open(contents)
	if err == nil && len(contents.parts) == 1 {
		info, err = tcir.ReadInfoH5(section(contents, file), file.Size)
	} else if err == nil {
		if info, err = readStormTable(contents); err != nil {
			return nil, info, err
		}
	}
	if err == nil {
		err = info.Check(opened)
	}
	if err != nil {
		return nil, info, fmt.Errorf("%s: %w", contents.Input, err)
	}
	matrix.Rows, matrix.Height, matrix.Width, matrix.BandRows, matrix.Offset = opened.Rows, opened.Height, opened.Width, opened.BandRows, opened.Offset
	if matrix.Offset >= 0 {
		matrix.Offset += file.Offset
	}
	return matrix, info, nil
}

func readStormTable(contents *Contents) (tcir.Info, error) {
	name, table := contents.Input.Parts[1].Name, contents.parts[1]
	if table.Size() > maxInfoBytes {
		return tcir.Info{}, fmt.Errorf("%s has %d bytes, past the limit of %d", name, table.Size(), maxInfoBytes)
	}
	data := make([]byte, table.Size())
	if err := ReadFull(table, data, 0); err != nil {
		return tcir.Info{}, err
	}
	info, err := tcir.ReadInfoTable(name, data)
	if err != nil {
		return info, fmt.Errorf("%s: %w", name, err)
	}
	return info, nil
}

// findMatrix returns the first part of the contents, or the .h5 that is packed in it.
func findMatrix(contents *Contents) (wds.Member, error) {
	name := fetch.Base(contents.Input.Parts[0].Location)
	if !tarName.MatchString(name) {
		return wds.Member{Ext: strings.TrimPrefix(path.Ext(name), "."), Size: contents.parts[0].Size()}, nil
	}
	samples, err := contents.Samples(nil)
	if err != nil {
		return wds.Member{}, err
	}
	var found []wds.Member
	for _, sample := range samples {
		if member, ok := sample.Member("h5"); ok {
			found = append(found, member)
		}
	}
	if len(found) != 1 {
		return wds.Member{}, fmt.Errorf("%s holds %d .h5 files, not one", contents.Input, len(found))
	}
	return found[0], nil
}

// mergeStorms joins the rows of a storm that spans the first two files.
func (r *Root) mergeStorms(runs []*Run) ([]*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("the TCIR files hold no frames")
	}
	var merged []*Run
	places := map[string]int{}
	for _, run := range runs {
		if shape, first := run.Arrays[0].Shape[1:], runs[0].Arrays[0].Shape[1:]; !slices.Equal(shape, first) {
			return nil, fmt.Errorf("%s has frames of the shape %v, and %s of %v", r.Inputs[run.Input], shape, r.Inputs[runs[0].Input], first)
		}
		place, seen := places[run.Key]
		if !seen {
			places[run.Key] = len(merged)
			merged = append(merged, run)
			continue
		}
		whole := *merged[place]
		if run.Storm.Test {
			return nil, fmt.Errorf("the storm %s is in both %s and %s, and so would be in two splits", run.Key, r.Inputs[whole.Input], r.Inputs[run.Input])
		}
		whole.Storm = &Storm{Year: run.Storm.Year, Rows: slices.Concat(whole.Storm.Rows, run.Storm.Rows)}
		whole.Frames += run.Frames
		whole.Arrays = slices.Clone(whole.Arrays)
		whole.Arrays[0].Shape = append([]int{whole.Frames}, whole.Arrays[0].Shape[1:]...)
		merged[place] = &whole
	}
	return merged, nil
}
