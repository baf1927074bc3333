package transform

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// hardRun has every pairing of a kind of column with a std and a beta.
func hardRun(frames int) run {
	random := rand.New(rand.NewPCG(3, uint64(frames)))
	columns := []func(t int) int{
		func(int) int { return 0 },
		func(int) int { return 255 },
		func(t int) int { return 255 - min(t, 1) },
		func(t int) int { return 200 + min(t, 1) },
		func(t int) int { return 253 + t%3 },
		func(int) int { return random.IntN(256) },
	}
	stds, betas := []float64{0, 1e-9, 1e-3, 80, 1e4}, []float64{0, 1e-12, 1e-6, -1, 50}
	width := len(columns) * len(stds) * len(betas)
	r := randomRun(random, npy.Uint8, frames, mask.New(1, width, slices.Repeat([]bool{true}, width)))
	for d := range width {
		r.regression.Std[d], r.regression.Beta[d] = stds[d%5], betas[d/5%5]
		for t := range frames {
			r.bold.Data[t*width+d] = byte(columns[d/25](t))
		}
	}
	return r
}

func TestUnGSRMatchesFloat64OnConstantAndNearlyConstantColumns(t *testing.T) {
	for _, frames := range []int{1, 2, 17, 284, 1200, 4800} {
		r := hardRun(frames)
		single := must(r.clip(Options{UnGSR: true}, 0))
		checkClose(t, single, slices.Concat(r.signal(true)...), 1e-4)
		half := must(r.clip(Options{UnGSR: true, DType: npy.Float16}, 0))
		if !slices.Equal(half.Data, npy.FromFloat64s(npy.Float16, single.Shape, must(single.Float64s())).Data) {
			t.Errorf("%d frames: float16 is not float32 rounded", frames)
		}
	}
}

func TestFitForgetsEarlierRuns(t *testing.T) {
	long, short := hardRun(300), hardRun(20)
	p, reused := must(New(Options{UnGSR: true}, npy.Uint8, long.bold.Shape[1:], long.pixels)), new(Fit)
	must(long.fit(p, reused))
	if !slices.Equal(must(short.fit(p, reused)).Bytes(), must(short.fit(p, new(Fit))).Bytes()) {
		t.Error("a reused Fit gives other coefficients than a new one")
	}
}

func TestUnGSRRefusesBadRegressions(t *testing.T) {
	for want, damage := range map[string]func(r *run){
		"global_signal": func(r *run) { r.regression.Signal[2] = math.NaN() },
		"at pixel 7":    func(r *run) { r.regression.Beta[7] = math.Inf(1) },
		"at pixel 8":    func(r *run) { r.regression.Offset[8] = math.NaN() },
		"too large":     func(r *run) { r.regression.Signal[0] = 1e60 },
	} {
		r := hardRun(5)
		damage(&r)
		if _, err := r.clip(Options{UnGSR: true}, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
