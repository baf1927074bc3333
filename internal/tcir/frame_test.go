package tcir

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

func TestMomentsAreOfCleanedValues(t *testing.T) {
	m := Measure([]float32{1000, nan, -inf, 0.1})
	m.Add(Measure([]float32{1001, inf, -4, 0.1}))
	mean, std := m.MeanStd()
	if m.Count != 2 || mean != [4]float64{500, 0, -2, float64(float32(0.1))} || std != [4]float64{500, 0, 2, 0} {
		t.Errorf("got mean %v and std %v", mean, std)
	}
	if mean, std := (Moments{}).MeanStd(); mean != [4]float64{} || std != [4]float64{} {
		t.Errorf("no pixels give mean %v and std %v", mean, std)
	}
}

func TestConstantChannelHasNoDeviation(t *testing.T) {
	var m Moments
	frame := Measure(slices.Repeat([]float32{0.1, 273.15, 1e-3, 999.9}, 201*201))
	for range 60000 {
		m.Add(frame)
	}
	if _, std := m.MeanStd(); std != [4]float64{} {
		t.Errorf("got %v", std)
	}
}

func TestParseChannels(t *testing.T) {
	for want, names := range map[string][]string{"[0 1 2 3]": nil, "[3 0]": {"pmw", " Ir1"}} {
		if got, err := ParseChannels(names); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q: got %v, %v", names, got, err)
		}
	}
	for want, names := range map[string][]string{"WV is named twice": {"WV", "wv"}, `"IR": choose from IR1, WV, VIS, PMW`: {"IR"}} {
		_, err := ParseChannels(names)
		wantError(t, err, want)
	}
}

func TestShaperFollowsTheFormula(t *testing.T) {
	mean, std := [4]float64{268, 236, 0.3, 5}, [4]float64{27, 12, 0.6, 0}
	value := rapid.OneOf(rapid.Float32Range(-2000, 2000), rapid.SampledFrom([]float32{nan, inf, -inf, 1000}))
	rapid.Check(t, func(t *rapid.T) {
		height, width := rapid.IntRange(1, 6).Draw(t, "height"), rapid.IntRange(1, 6).Draw(t, "width")
		crop := rapid.IntRange(0, min(height, width)).Draw(t, "crop")
		channels := rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "order")[:rapid.IntRange(1, depth).Draw(t, "channels")]
		frame := rapid.SliceOfN(value, height*width*depth, height*width*depth).Draw(t, "frame")
		s, err := NewShaper(height, width, channels, crop, mean, std)
		if err != nil {
			t.Fatal(err)
		}
		shape := []int{height, width, len(channels)}
		if crop > 0 {
			shape[0], shape[1] = crop, crop
		}
		want := make([]float32, shape[0]*shape[1]*shape[2])
		for i := range want {
			pixel, c := i/len(channels), channels[i%len(channels)]
			x := frame[((pixel/shape[1]+(height-shape[0])/2)*width+pixel%shape[1]+(width-shape[1])/2)*depth+c]
			if valid := x <= 1000 && x > -inf; !valid {
				x = 0
			}
			if std[c] > 0 {
				want[i] = (x - float32(mean[c])) / float32(std[c])
			}
		}
		got := make([]float32, len(want))
		if len(got) == len(frame) {
			got = frame
		}
		if s.Apply(got, frame); fmt.Sprint(got) != fmt.Sprint(want) || !slices.Equal(s.Shape(), shape) {
			t.Fatalf("got %v of shape %v, want %v", got, s.Shape(), want)
		}
	})
}

func TestShaperRefusesWhatDoesNotFit(t *testing.T) {
	_, err := NewShaper(9, 12, []int{0}, 10, [4]float64{}, [4]float64{})
	wantError(t, err, "crop of 10 does not fit frames of 9x12")
	_, err = NewShaper(9, 9, []int{4}, 0, [4]float64{}, [4]float64{})
	wantError(t, err, "[4] is not a choice")
}

func BenchmarkShaper(b *testing.B) {
	for _, channels := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {0, 1, 3}, {0, 3}, {0}} {
		b.Run(fmt.Sprint(channels), func(b *testing.B) {
			s, err := NewShaper(201, 201, channels, 0, [4]float64{}, [4]float64{1, 1, 1, 1})
			if err != nil {
				b.Fatal(err)
			}
			frame, dst := make([]float32, 201*201*depth), make([]float32, 201*201*len(channels))
			b.SetBytes(int64(len(frame) * floatSize))
			for b.Loop() {
				s.Apply(dst, frame)
			}
		})
	}
}
