package series

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/picture"
	"fmriprep-go/mask"
	"fmriprep-go/tfrecord"
)

const testFrameBytes = 16

// stormRecords returns storms of these lengths, each filled with the byte of its length.
func stormRecords(lengths ...int) []byte {
	var file bytes.Buffer
	for _, frames := range lengths {
		_ = tfrecord.NewWriter(&file).Write(tfrecord.Example{
			{Name: "seqlen", Ints: []int64{int64(frames)}},
			{Name: "img", Bytes: [][]byte{bytes.Repeat([]byte{byte(frames)}, frames*testFrameBytes)}},
			{Name: "intensity", Bytes: [][]byte{make([]byte, 8*frames)}},
		}.Append(nil))
	}
	return file.Bytes()
}

func TestFindStorms(t *testing.T) {
	lengths := []int{1, 7, 8, 200}
	file := stormRecords(lengths...)
	storms, err := findStorms(bytes.NewReader(file), int64(len(file)), testFrameBytes)
	if err != nil || len(storms) != len(lengths) {
		t.Fatalf("got %v, %v", storms, err)
	}
	for i, storm := range storms {
		if want := bytes.Repeat([]byte{byte(lengths[i])}, lengths[i]*testFrameBytes); storm.Frames != lengths[i] || !bytes.HasPrefix(file[storm.Offset:], want) {
			t.Errorf("storm %d is %+v", i, storm)
		}
	}
	if _, err := findStorms(bytes.NewReader(file), int64(len(file)-1), testFrameBytes); err == nil {
		t.Error("a cut file gives no error")
	}
}

func FuzzFindStorms(f *testing.F) {
	f.Add(stormRecords(2, 9))
	f.Fuzz(func(t *testing.T, file []byte) {
		storms, _ := findStorms(bytes.NewReader(file), int64(len(file)), testFrameBytes)
		for _, storm := range storms {
			if storm.Frames < 1 || storm.Offset+int64(storm.Frames)*testFrameBytes > int64(len(file)) {
				t.Fatalf("%+v lies outside %d bytes", storm, len(file))
			}
		}
	})
}

func TestPlanesOfStorms(t *testing.T) {
	l := newLayout(npy.Float32, []int{1, 2, 3}, []string{"a", "b", "c"}, mask.Mask{})
	frames := kernel.Bytes([]float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
	if got := kernel.View[float32](l.Plane(new([]byte), frames, 2)); !slices.Equal(got, []float32{2, 5, 8, 11}) {
		t.Errorf("got %v", got)
	}
}

func TestMapPutsValuesAtTheirPixels(t *testing.T) {
	l := newLayout(npy.Float32, []int{3}, nil, mask.New(2, 2, []bool{true, false, true, true}))
	values := []float64{-1, 1, math.NaN()}
	panel := l.Map("", func(column int) float64 { return values[column] })
	drawn := picture.Grid{Cells: []picture.Cell{{Panels: []picture.Panel{panel}}}, Scale: picture.Diverging(-1, 1)}.Draw()
	for quarter, want := range map[image.Point]string{{1, 1}: "blue", {3, 1}: "white", {1, 3}: "red", {3, 3}: "green"} {
		c := color.RGBAModel.Convert(drawn.At(quarter.X*panel.Size.X/4, quarter.Y*panel.Size.Y/4)).(color.RGBA)
		is := map[string]bool{"red": c.R > max(c.G, c.B), "green": c.G > max(c.R, c.B), "blue": c.B > max(c.R, c.G), "white": min(c.R, c.G, c.B) == 255}
		if !is[want] {
			t.Errorf("the quarter %v is %v, want %s", quarter, c, want)
		}
	}
}
