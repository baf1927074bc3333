package transform

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// combination returns the n-th of the 144 sets of steps, with random masks and labels.
func combination(n int, random *rand.Rand, pixels mask.Mask) Options {
	choose := func(choices int) int { choice := n % choices; n /= choices; return choice }
	o := Options{DType: npy.Float32, UnGSR: choose(2) == 1, Normalize: []string{"", PerFrame, PerClip}[choose(3)], Clamp: 1.25 * float64(choose(2))}
	if choose(2) == 1 {
		o.ROI = randomMask(random, pixels.Height, pixels.Width)
	}
	if choose(2) == 1 {
		o.PadHeight, o.PadWidth = pixels.Height+random.IntN(4), pixels.Width+random.IntN(4)
	}
	switch choose(3) {
	case 1:
		o.Image = true
	case 2:
		labels := fill(pixels.Height*pixels.Width, func(int) float64 { return float64(3*random.IntN(6) - 3) })
		copy(labels, []float64{12, 3, 6})
		o.Atlas = new(npy.FromFloat64s(npy.Int16, []int{pixels.Height, pixels.Width}, labels))
	}
	return o
}

func TestEveryCombinationMatchesFloat64(t *testing.T) {
	for _, dtype := range []npy.DType{npy.Uint8, npy.Float16, npy.Float32, npy.Float64, npy.Int16} {
		for n := range 3 * 144 {
			random := rand.New(rand.NewPCG(1, uint64(n)))
			pixels := randomMask(random, 1+random.IntN(9), 3+random.IntN(20))
			r, options, first := randomRun(random, dtype, 8+random.IntN(20), pixels), combination(n, random, pixels), random.IntN(8)
			options.UnGSR = options.UnGSR && dtype == npy.Uint8
			single := must(r.clip(options, first))
			want, gain := r.naive(options, first)
			checkClose(t, single, want, 1e-4*gain)

			options.DType = npy.Float16
			rounded := npy.FromFloat64s(npy.Float16, single.Shape, must(single.Float64s()))
			if half := must(r.clip(options, first)); !slices.Equal(half.Data, rounded.Data) {
				t.Fatalf("%s, combination %d: float16 is not float32 rounded", dtype, n)
			}
		}
	}
}

func TestDType(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pixels := randomMask(random, 4, 6)
	for _, c := range []struct {
		options      Options
		source, want npy.DType
	}{
		{Options{}, npy.Uint8, npy.Uint8},
		{Options{ROI: pixels, PadHeight: 8, PadWidth: 8, KeepDType: true}, npy.Uint8, npy.Uint8},
		{Options{Image: true}, npy.Uint8, npy.Float32},
		{Options{UnGSR: true}, npy.Uint8, npy.Float32},
		{Options{Clamp: 1, Image: true, KeepDType: true}, npy.Float16, npy.Float16},
		{Options{Image: true}, npy.Int16, npy.Int16},
		{Options{Normalize: PerFrame}, npy.Int16, npy.Float32},
	} {
		r := randomRun(random, c.source, 4, pixels)
		got := must(r.clip(c.options, 0))
		if got.DType != c.want || c.want == npy.Uint8 && !slices.Equal(got.Data, r.bold.Data) {
			t.Errorf("%+v on %s: got %s, want %s with any codes unchanged", c.options, c.source, got.DType, c.want)
		}
	}
	if scale, offset := Decoding(npy.Uint8); offset != -2.5 || 255*scale != 5 {
		t.Errorf("codes decode by %v and %v", scale, offset)
	}
}

func TestNewRefuses(t *testing.T) {
	pixels := mask.New(2, 2, []bool{true, true, true, false})
	atlas := func(labels ...float64) *npy.Array {
		return new(npy.FromFloat64s(npy.Float32, []int{len(labels)}, labels))
	}
	for want, options := range map[string]Options{
		"--dtype source":      {Image: true, KeepDType: true},
		"shares no pixel":     {ROI: mask.New(2, 2, []bool{false, false, false, true})},
		"--roi: ":             {ROI: mask.New(1, 1, []bool{true})},
		"--pad: ":             {PadHeight: 1, PadWidth: 9},
		"fits neither":        {Atlas: atlas(1, 2)},
		"--parcellate: ":      {Atlas: atlas(1, 2, 0.5)},
		"label other than 0":  {Atlas: atlas(0, 0, 0)},
		"at least two":        {Atlas: atlas(1, 1, 0), Normalize: PerFrame},
		"parcels are not pix": {Atlas: atlas(1, 2, 3), Image: true},
	} {
		if _, err := New(options, npy.Uint8, []int{3}, pixels); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := New(Options{Image: true}, npy.Float16, []int{3}, mask.Mask{}); err == nil || !strings.Contains(err.Error(), "pass --mask") {
		t.Errorf("an image without a mask: %v", err)
	}
	if _, err := New(Options{Clamp: 1}, npy.Float16, []int{3, 3}, mask.Mask{}); err == nil || !strings.Contains(err.Error(), "one axis") {
		t.Errorf("clamping frames with two axes: %v", err)
	}
}

func TestOnlyNonFiniteValuesThatReachTheOutputAreFaults(t *testing.T) {
	pixels, left := mask.New(1, 3, []bool{true, true, true}), mask.New(1, 3, []bool{true, true, false})
	atlas := func(last float64) *npy.Array { return new(npy.FromFloat64s(npy.Int8, []int{3}, []float64{1, 1, last})) }
	for _, c := range []struct {
		last    float64
		options Options
		want    error
	}{
		{math.NaN(), Options{}, ErrNonFinite},
		{math.Inf(1), Options{Clamp: 3}, ErrNonFinite},
		{math.Inf(-1), Options{Atlas: atlas(1)}, ErrNonFinite},
		{math.NaN(), Options{Atlas: atlas(0)}, nil},
		{math.NaN(), Options{ROI: left, Normalize: PerClip}, nil},
		{70_000, Options{DType: npy.Float16}, ErrOverflow},
		{70_000, Options{DType: npy.Float16, Clamp: 3}, nil},
	} {
		r := run{bold: npy.FromFloat64s(npy.Float32, []int{1, 3}, []float64{1, 2, c.last}), pixels: pixels}
		if _, err := r.clip(c.options, 0); !errors.Is(err, c.want) {
			t.Errorf("%v under %+v: got %v, want %v", c.last, c.options, err, c.want)
		}
	}
}
