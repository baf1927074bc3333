package transform

import (
	"errors"
	"fmt"
	"math"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/kernel"
)

// UnGSR undoes global signal regression for one run and z-scores the result.
// The value of the code u at frame t and pixel d is a[d]*(u-m[d]) + b[d]*g[t].
type UnGSR struct {
	all        []float32 // the slices below, end to end
	a, m, b, g []float32
	// fixes are pairs of a pixel and what to add to it. A nearly constant pixel
	// has so large an a that rounding its m to float32 would show.
	fixes []float32
}

// Bytes returns the coefficients in the form that LoadUnGSR takes.
func (u *UnGSR) Bytes() []byte { return kernel.Bytes(u.all) }

// LoadUnGSR returns the coefficients, for a run of this many frames, that data holds.
func (p *Pipeline) LoadUnGSR(data []byte, frames int) UnGSR {
	all, n := kernel.View[float32](data), p.gsrWidth()
	return UnGSR{all: all, a: all[:n], m: all[n : 2*n], b: all[2*n : 3*n], g: all[3*n : 3*n+frames], fixes: all[3*n+frames:]}
}

// UnGSRBytes returns about how large a run's coefficients are.
func (p *Pipeline) UnGSRBytes(frames int) int { return 4 * (3*p.gsrWidth() + frames) }

// MostFixBytes returns by how much they can be larger than that.
func (p *Pipeline) MostFixBytes() int { return 8 * p.gsrWidth() }

// gsrWidth is the width at which un-GSR applies: before parcels, after a region.
func (p *Pipeline) gsrWidth() int {
	if p.Pools() {
		return p.width
	}
	return p.kept
}

func (u *UnGSR) apply(dst []float32, codes []byte, t int) {
	kernel.Affine(dst, codes, u.a, u.m, u.b, u.g[t])
	for i := 0; i < len(u.fixes); i += 2 {
		dst[math.Float32bits(u.fixes[i])] += u.fixes[i+1]
	}
}

// Fit gathers the sums over a whole run from which its UnGSR follows. It can be reused.
type Fit struct {
	regression   dataset.Regression
	signal       []int32 // centred, in multiples of unit, so that its sums are exact
	unit         float64
	seen         int
	sum, squares []uint32
	weighted     []int64
	result       []float32
}

var errTooLarge = errors.New("misc.npz has values too large for float32")

// Start begins a run of at most dataset.MaxUnGSRFrames frames.
func (f *Fit) Start(regression dataset.Regression) error {
	frames, width := len(regression.Signal), len(regression.Std)
	if !kernel.Finite64(regression.Signal) {
		return errors.New("misc.npz: global_signal has a non-finite value")
	}
	var mean, farthest float64
	for _, g := range regression.Signal {
		mean += g
	}
	mean /= float64(frames)
	for _, g := range regression.Signal {
		farthest = max(farthest, math.Abs(g-mean))
	}
	if farthest > math.MaxFloat32 {
		return errTooLarge
	}
	_, exponent := math.Frexp(farthest)
	f.regression, f.seen, f.signal, f.unit = regression, 0, f.signal[:0], math.Ldexp(1, exponent-kernel.WeightBits)
	for _, g := range regression.Signal {
		f.signal = append(f.signal, int32(math.Round(math.Ldexp(g-mean, kernel.WeightBits-exponent))))
	}
	f.sum, f.squares, f.weighted = zeros(f.sum, width), zeros(f.squares, width), zeros(f.weighted, width)
	return nil
}

func zeros[T any](reused []T, n int) []T { return append(reused[:0], make([]T, n)...) }

// Add takes the run's next stored frames.
func (f *Fit) Add(frames []byte) {
	count := len(frames) / len(f.sum)
	kernel.ColumnSums(f.sum, f.squares, f.weighted, frames, f.signal[f.seen:f.seen+count])
	f.seen += count
}

const (
	float32Epsilon = 1.0 / (1 << 23)
	// visibleError is where the rounding of m is made up for; the promise is 1e-4.
	visibleError = 1e-5
)

// Solve returns the coefficients for the pipeline, valid until the next Start.
// Products are rounded explicitly, since a fused multiply-add would give other bits.
func (f *Fit) Solve(p *Pipeline) (UnGSR, error) {
	frames, r := float64(f.seen), f.regression
	f.result = zeros(f.result, p.UnGSRBytes(f.seen)/4)
	u := p.LoadUnGSR(kernel.Bytes(f.result), f.seen)
	var signalSum, signalVariance float64 // the sum is zero but for rounding
	for t, units := range f.signal {
		g := float64(float64(units) * f.unit)
		u.g[t], signalSum, signalVariance = float32(g), signalSum+g, signalVariance+float64(g*g)/frames
	}
	perFrame, perPair := 1/frames, 1/(frames*frames)
	var fixes []float32
	place := -1
	for d := range f.sum {
		used := p.used == nil || p.used[d]
		if used || p.Pools() {
			place++
		}
		if !used {
			continue
		}
		sum := int64(f.sum[d])
		mean := float64(sum) / frames
		codeVariance := float64(int64(f.seen)*int64(f.squares[d])-sum*sum) * perPair
		covariance := (float64(float64(f.weighted[d])*f.unit) - float64(mean*signalSum)) * perFrame
		scale, beta := r.Std[d]*(1.0/dataset.CodesPerUnit), r.Beta[d]
		variance := float64(scale*scale*codeVariance) + float64(2*scale*beta*covariance) + float64(beta*beta*signalVariance)
		if !kernel.IsFinite(variance + r.Mean[d] + r.Offset[d]) {
			return u, fmt.Errorf("misc.npz has a non-finite or huge value at pixel %d", d)
		}
		if std := math.Sqrt(max(variance, 0)); std >= float32Epsilon {
			a := scale / std
			u.a[place], u.m[place], u.b[place] = float32(a), float32(mean), float32(beta/std)
			if fix := a * (float64(u.m[place]) - mean); math.Abs(fix) > visibleError {
				fixes = append(fixes, math.Float32frombits(uint32(place)), float32(fix))
			}
		}
	}
	if !kernel.Finite32(f.result) {
		return u, errTooLarge
	}
	f.result = append(f.result, fixes...)
	return p.LoadUnGSR(kernel.Bytes(f.result), f.seen), nil
}
