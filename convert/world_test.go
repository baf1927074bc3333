package convert

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/wds"
	"fmriprep-go/mask"
)

// The kinds of generated dataset, beside the three layouts.
const (
	mixedV1 = "v1, in either order"
	several = "several arrays"
	trees   = "several arrays in two trees"
)

const height, width = 6, 9

// world is a generated dataset, whose values are known.
type world struct {
	kind        string
	inside, roi []bool // by pixel
	atlas       []float64
	runs        []*recording
}

// recording is a run. Its values are as stored, and float16 holds them all.
type recording struct {
	key    string
	bold   [][]float64
	misc   map[string][]float64
	onsets []float64
	video  []float64 // (frames, 2, 3)
	times  []float64
}

func newWorld(kind string, seed uint64, runs int) *world {
	random, w := rand.New(rand.NewPCG(seed, 1)), &world{kind: kind}
	draw := func(count int, low, high float64) (values []float64) {
		for range count {
			values = append(values, low+(high-low)*float64(random.IntN(256))/256)
		}
		return values
	}
	columns := 0
	for pixel := range height * width {
		w.inside, w.roi = append(w.inside, pixel < 9 || random.IntN(5) > 0), append(w.roi, pixel < 9 || random.IntN(2) > 0)
		if w.atlas = append(w.atlas, float64(pixel%7*10)); w.inside[pixel] {
			columns++
		}
	}
	for n := range runs {
		frames := 14 + random.IntN(20)
		r := &recording{key: fmt.Sprintf("sub-%d_run-%d", n%3, n), onsets: append(draw(2, 0, 32), 1), video: draw(frames*6, 0, 1024)}
		r.misc = map[string][]float64{
			"mean": draw(columns, 0, 1024), "std": draw(columns, 1, 5), "beta": draw(columns, -1, 1), "offset": draw(columns, -4, 4), "global_signal": draw(frames, 8, 12),
		}
		r.misc["std"][3], r.misc["beta"][3] = 0, 0 // a pixel with no signal
		for frame := range frames {
			low, high := -4.0, 4.0
			if w.isV1() {
				low, high = 0, 256
			}
			r.bold, r.times = append(r.bold, draw(columns, low, high)), append(r.times, float64(1000*n+frame*frame))
		}
		w.runs = append(w.runs, r)
	}
	return w
}

func (w *world) isV1() bool { return w.kind == dataset.V1 || w.kind == mixedV1 }

func (w *world) isGeneric() bool { return w.kind == several || w.kind == trees }

func (w *world) dtype() npy.DType {
	switch {
	case w.isV1():
		return npy.Uint8
	case w.isGeneric():
		return npy.Float32
	}
	return npy.Float16
}

// encode returns a .npy file. An odd style is in Fortran order, and styles 2 and 3 are big-endian.
func encode(style int, dtype npy.DType, values []float64, shape ...int) []byte {
	stored := slices.Clone(values)
	for item := 0; style%2 == 1 && item < len(values); item++ {
		place, rest := 0, item
		for _, length := range slices.Backward(shape) {
			place, rest = place*length+rest%length, rest/length
		}
		stored[place] = values[item]
	}
	data, order := npy.FromFloat64s(dtype, shape, stored).Data, "<"
	if style%4 >= 2 {
		npy.SwapBytes(data, dtype)
		order = ">"
	}
	header := fmt.Sprintf("{'descr': '%s%c%d', 'fortran_order': %s, 'shape': (%s,), }\n",
		order, dtype[0], dtype.Size(), []string{"False", "True"}[style%2], strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", "))
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(header))), []byte(header), data)
}

func npz(members files) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})).Write(members[name]))
	}
	must(0, archive.Close())
	return buffer.Bytes()
}

func (w *world) sparseMask() []byte {
	var rows, columns, ones []float64
	for pixel, inside := range w.inside {
		if inside {
			rows, columns, ones = append(rows, float64(pixel/width)), append(columns, float64(pixel%width)), append(ones, 1)
		}
	}
	return npz(files{
		"row": encode(0, npy.Int32, rows, len(rows)), "col": encode(0, npy.Int32, columns, len(rows)),
		"data": encode(0, npy.Uint8, ones, len(rows)), "shape": encode(0, npy.Int64, []float64{height, width}, 2),
	})
}

// members returns the n-th run as its layout stores it. Every second tar has only plain arrays, except in v2.
func (w *world) members(n int) files {
	r, style := w.runs[n], []int{0, 0, 1, 2, 0, 0, 3, 0}[n%8]
	if forced, found := map[string]int{dataset.V1: 0, dataset.V2: 1}[w.kind]; found {
		style = forced
	}
	var trials []string
	for _, onset := range r.onsets {
		trials = append(trials, fmt.Sprintf(`{"onset":%g}`, onset))
	}
	frames, columns := len(r.bold), len(r.bold[0])
	sample := files{
		"bold.npy": encode(style, w.dtype(), slices.Concat(r.bold...), frames, columns), "meta.json": []byte(`{"mag":"7T","tr":1}`),
		"events.json": []byte("[" + strings.Join(trials, ",") + "]"),
	}
	stats := files{}
	for name, values := range r.misc {
		stats[name] = encode(style, []npy.DType{npy.Float16, npy.Float32, npy.Float64}[n%3], values, len(values))
	}
	switch {
	case w.isV1():
		sample["misc.npz"] = npz(stats)
	case w.kind == dataset.V2:
		sample["mask.npz"] = w.sparseMask()
	default:
		sample["mean.npy"], sample["std.npy"] = stats["mean"], stats["std"]
		sample["video.npy"], sample["t.npy"] = encode(style, npy.Int16, r.video, frames, 2, 3), encode(style, npy.Int64, r.times, frames)
	}
	return sample
}

func (f files) appendSample(tar []byte, key string) []byte {
	for _, ext := range slices.Sorted(maps.Keys(f)) {
		size := int64(len(f[ext]))
		tar = slices.Concat(wds.AppendHeader(tar, key+"."+ext, size), f[ext], make([]byte, wds.Padding(size)))
	}
	return tar
}

func endTar(tar []byte) []byte { return append(tar, make([]byte, wds.EndSize)...) }

// tars returns the dataset's tars, with two runs in each.
func (w *world) tars() files {
	tars := files{}
	for n, r := range w.runs {
		name, sample := fmt.Sprintf("hcp-flat_%06d.tar", n/2), w.members(n)
		if w.kind == trees { // the trees list their samples in opposite orders
			tars["b/"+name] = append(files{"video.npy": sample["video.npy"]}.appendSample(nil, r.key), tars["b/"+name]...)
			delete(sample, "video.npy")
			name = "a/" + name
		}
		tars[name] = sample.appendSample(tars[name], r.key)
	}
	for name, tar := range tars {
		tars[name] = endTar(tar)
	}
	return tars
}

// write puts the dataset into the folder's "in", and returns the options that read it.
func (w *world) write(folder string, o Options) Options {
	o.Dataset, o.Root, o.Mask = dataset.HCP, w.tars().write(filepath.Join(folder, "in")), filepath.Join(folder, "mask.npy")
	files{
		"mask.npy": mask.New(height, width, w.inside).Encode(), "roi.npy": mask.New(height, width, w.roi).Encode(),
		"atlas.npy": encode(0, npy.Int32, w.atlas, height, width),
	}.write(folder)
	for _, name := range []*string{&o.ROI, &o.Parcellate} {
		if *name != "" {
			*name = filepath.Join(folder, *name)
		}
	}
	switch w.kind {
	case dataset.V2:
		o.Mask = ""
	case trees:
		o.Keys = []string{"a", "b"}
		fallthrough
	case several:
		o.Dataset, o.Arrays, o.TimeArray = dataset.Generic, []string{"video.npy", dataset.Bold, "t.npy"}, "t.npy"
	}
	return clipOptions(o)
}
