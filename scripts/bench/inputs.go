//go:build linux

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
	"fmriprep-go/mask"
)

// inputFolder makes an input, and deletes those of the kind before.
func (b *bench) inputFolder(kind, size string) (string, error) {
	inputs := filepath.Join(b.folder, "in")
	if b.input != kind {
		if err := os.RemoveAll(inputs); err != nil {
			return "", err
		}
	}
	b.input = kind
	m := &maker{folder: filepath.Join(inputs, size), divisor: sizes[size], random: rand.New(rand.NewPCG(1, 2))}
	if _, err := os.Stat(m.folder); err == nil {
		return m.folder, nil
	}
	switch kind {
	case "v1", "gzip", "zstd":
		m.compression = kind
		m.flatMaps("v1", mask.Brain(144, 320), 4, 12)
	case "narrow":
		m.flatMaps("v1", mask.Brain(18, 36), 96/m.divisor, 12*m.divisor)
	case "v2", "v3":
		m.flatMaps(kind, mask.Brain(224, 560), 4, 3)
	case "video":
		m.videos()
	case "tcir":
		m.storms()
	case "weights":
		m.weights()
	case "output":
		out := m.folder
		m.folder += "-source"
		m.flatMaps("v1", mask.Brain(144, 320), 4, 12)
		args := []string{"clips", "--dataset", "hcp", "--ungsr", "--dtype", "float16", "--root", m.folder, "--out", out}
		return out, cmp.Or(m.err, b.execute(args, new(int64)), os.RemoveAll(m.folder))
	}
	return m.folder, m.err
}

// maker writes files until one fails.
type maker struct {
	folder      string
	divisor     int
	compression string
	random      *rand.Rand
	err         error
}

func (m *maker) create(name string, write func(io.Writer) error) {
	path := filepath.Join(m.folder, name)
	if m.err = cmp.Or(m.err, os.MkdirAll(filepath.Dir(path), 0o777)); m.err != nil {
		return
	}
	file, err := os.Create(path)
	if m.err = err; err == nil {
		m.err = errors.Join(write(file), file.Close())
	}
}

func (m *maker) file(name string, data []byte) {
	m.create(name, func(w io.Writer) error { _, err := w.Write(data); return err })
}

// tar writes samples, each a key and its members by extension.
func (m *maker) tar(name string, samples int, sample func(i int) (string, map[string][]byte)) {
	m.create(name, func(w io.Writer) (err error) {
		var packer io.WriteCloser
		switch m.compression {
		case "gzip":
			packer = gzip.NewWriter(w)
		case "zstd":
			packer, _ = zstd.NewWriter(w, zstd.WithWindowSize(1<<20)) // too short to find the repeats in the noise
		}
		if packer != nil {
			w = packer
			defer func() { err = errors.Join(err, packer.Close()) }()
		}
		archive := tar.NewWriter(w)
		for i := range samples {
			key, members := sample(i)
			for _, ext := range slices.Sorted(maps.Keys(members)) {
				_ = archive.WriteHeader(&tar.Header{Name: key + "." + ext, Size: int64(len(members[ext])), Mode: 0o644}) // Close reports any error
				_, _ = archive.Write(members[ext])
			}
		}
		return archive.Close()
	})
}

// noise returns normal values. They repeat after two million, since drawing all would be slow.
func (m *maker) noise(dtype npy.DType, mean, std float64, shape ...int) npy.Array {
	items := npy.Header{Shape: shape}.Items()
	values := make([]float64, min(items, 2_000_003))
	for i := range values {
		values[i] = mean + std*min(max(m.random.NormFloat64(), -2.49), 2.49)
	}
	pool := npy.FromFloat64s(dtype, []int{len(values)}, values).Data
	return npy.Array{DType: dtype, Shape: shape, Data: bytes.Repeat(pool, items/len(values)+1)[:items*dtype.Size()]}
}

func archive(arrays map[string]npy.Array) []byte {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for name, array := range arrays { // writing to memory cannot fail
		member, _ := w.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
		_, _ = member.Write(array.Encode())
	}
	_ = w.Close()
	return buffer.Bytes()
}

// flatMaps writes HCP in a layout. A small input has fewer runs or, failing that, shorter ones.
func (m *maker) flatMaps(layout string, brain mask.Mask, tars, runsPerTar int) {
	frames, width := 400, brain.Count()
	if runsPerTar%m.divisor == 0 {
		runsPerTar /= m.divisor
	} else {
		frames /= m.divisor
	}
	members := m.runMembers(layout, brain, frames)
	var lists [2]string
	for number := range tars {
		m.tar(fmt.Sprintf("tars/hcp-flat_%06d.tar", number), runsPerTar, func(i int) (string, map[string][]byte) {
			run := number*runsPerTar + i
			lists[min(run%10, 1)] += fmt.Sprintln(100000 + run)
			members["meta.json"] = fmt.Appendf(nil, `{"sub":"%d","mod":"tfMRI","task":"MOTOR","mag":"3T","dir":"LR","tr":1}`, 100000+run)
			return fmt.Sprintf("sub-%d_mod-tfMRI_task-MOTOR_mag-3T_dir-LR", 100000+run), members
		})
	}
	m.file("subjects_test.txt", []byte(lists[0]))
	m.file("subjects_train.txt", []byte(lists[1]))
	m.file("hcp-flat_mask.npy", brain.Encode())
	m.file("roi.npy", mask.New(brain.Height, brain.Width, pixelsWhere(brain, func(y, x int) bool { return (y/12+x/12)%2 == 0 })).Encode())
	var labels []float64
	for i, inside := range brain.Pixels() {
		if inside {
			labels = append(labels, float64(1+i/brain.Width*12/brain.Height*24+i%brain.Width*24/brain.Width))
		}
	}
	m.file("atlas.npy", npy.FromFloat64s(npy.Int32, []int{width}, labels).Encode())
}

func pixelsWhere(brain mask.Mask, chosen func(y, x int) bool) []bool {
	pixels := brain.Pixels()
	for i := range pixels {
		pixels[i] = chosen(i/brain.Width, i%brain.Width)
	}
	return pixels
}

func (m *maker) runMembers(layout string, brain mask.Mask, frames int) map[string][]byte {
	width := brain.Count()
	row := m.noise(npy.Float32, 100, 10, width)
	var trials []string
	for onset := 0; onset < frames*2/3; onset += 12 {
		trials = append(trials, fmt.Sprintf(`{"onset":%d.125,"duration":12.0,"trial_type":"%s"}`, onset, []string{"lf", "lh", "t"}[onset/12%3]))
	}
	events := []byte("[" + strings.Join(trials, ",") + "]")
	if layout == "v1" {
		misc := map[string]npy.Array{"mean": row, "std": row, "beta": row, "offset": row, "global_signal": m.noise(npy.Float32, 0, 1, frames)}
		return map[string][]byte{"bold.npy": m.noise(npy.Uint8, 127.5, 51, frames, width).Encode(), "events.json": events, "misc.npz": archive(misc)}
	}
	bold := m.noise(npy.Float16, 0, 1, frames, width).Encode()
	if layout == "v3" {
		return map[string][]byte{"bold.npy": bold, "mean.npy": row.Encode(), "std.npy": row.Encode()}
	}
	var rows, columns []float64
	for i, inside := range brain.Pixels() {
		if inside {
			rows, columns = append(rows, float64(i/brain.Width)), append(columns, float64(i%brain.Width))
		}
	}
	return map[string][]byte{"bold.npy": bytes.Replace(bold, []byte("False"), []byte("True "), 1), "events.json": events, "mask.npz": archive(map[string]npy.Array{
		"row": npy.FromFloat64s(npy.Int32, []int{width}, rows), "col": npy.FromFloat64s(npy.Int32, []int{width}, columns),
		"data": row, "shape": npy.FromFloat64s(npy.Int64, []int{2}, []float64{float64(brain.Height), float64(brain.Width)}),
	})}
}

func (m *maker) videos() {
	members := map[string][]byte{"rgb.npy": m.noise(npy.Uint8, 127.5, 51, 128, 3, 128, 128).Encode(), "t.npy": m.noise(npy.Float64, 0, 1, 128).Encode()}
	for _, camera := range []string{"left", "right"} {
		for number := range 4 {
			m.tar(fmt.Sprintf("%s/%d.tar", camera, number), 12/m.divisor, func(i int) (string, map[string][]byte) {
				return fmt.Sprintf("take%d-%d", number, i), members
			})
		}
	}
}

func (m *maker) storms() {
	for file, name := range tcir.Names {
		rows := []int{600, 300, 60}[file] / m.divisor
		table := []byte("ID,time,Vmax\n")
		for row := range rows {
			year := 2003 + row/60 + 5*file // the second file reaches into valid
			if file == 1 {
				year += 4
			}
			table = fmt.Appendf(table, "%d%02dL,%d06%02d%02d,50\n", year, file+1, year, 1+row%60/8, row%60%8*3)
		}
		m.file(name+".csv", table)
		m.file(name+".npy", m.noise(npy.Float32, 250, 25, rows, 201, 201, 4).Encode())
	}
}

func (m *maker) weights() {
	table := []byte("w\n")
	for range 2_400_000 / m.divisor {
		table = fmt.Appendf(table, "%.3f\n", m.random.Float64())
	}
	m.file("weights.csv", table)
}
