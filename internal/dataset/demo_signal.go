package dataset

import (
	"bytes"

	"fmriprep-go/clips"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// demoSignal makes slow waves, noise and a response to each trial. It uses
// whole numbers only, so that every CPU gives the same bytes.
type demoSignal struct {
	patterns [8][]int32 // each in [-64, 64], per pixel
	noise    []int32
}

func newDemoSignal(brain mask.Mask) *demoSignal {
	s := &demoSignal{}
	for i, inside := range brain.Pixels() {
		y, x := i/brain.Width, min(i%brain.Width, brain.Width-1-i%brain.Width)
		for k := 0; inside && k < len(s.patterns); k++ {
			s.patterns[k] = append(s.patterns[k], wave(x*(4+k)+y*(k%3)+40*k)*wave(y*(9-k/2)-x*(k%4)+70*k)/64)
		}
	}
	random := clips.NewRand(0, "demo", "noise")
	for range 4 * brain.Count() {
		s.noise = append(s.noise, int32(random.IntN(33)+random.IntN(33)+random.IntN(33)-48))
	}
	return s
}

// wave is close to 64*sin(2π*phase/256).
func wave(phase int) int32 {
	half := int32(phase & 127)
	return half * (128 - half) / 64 * int32(1-phase&128/64)
}

// run returns uint8 frames. responses gives the class of the trial that starts at a frame.
func (s *demoSignal) run(key string, frames int, responses map[int]int) npy.Array {
	random, width := clips.NewRand(0, "demo", key), len(s.patterns[0])
	first, second, phase := s.patterns[random.IntN(4)], s.patterns[4+random.IntN(4)], random.IntN(256)
	data := make([]byte, frames*width)
	response, since := first, frames
	for t := range frames {
		if class, starts := responses[t]; starts {
			response, since = s.patterns[class%len(s.patterns)], 0
		}
		a, b, c := wave(phase+9*t), wave(3*phase+14*t), 2*wave(min(24+6*since, 128))
		mixFrame(data[t*width:][:width], s.noise[random.IntN(3*width):], first, second, response, a, b, c)
		since++
	}
	return npy.Array{DType: npy.Uint8, Shape: []int{frames, width}, Data: data}
}

// mixFrame sets a frame to noise and three weighted patterns.
func mixFrame(frame []byte, noise, x, y, z []int32, a, b, c int32) {
	noise, x, y, z = noise[:len(frame)], x[:len(frame)], y[:len(frame)], z[:len(frame)] // spares the loop its bounds checks
	for d := range frame {
		frame[d] = byte(min(max(128+(a*x[d]+b*y[d]+c*z[d])/64+noise[d], 0), 255))
	}
}

func (s *demoSignal) misc(key string, frames int) map[string]npy.Array {
	random, width := clips.NewRand(0, "demo misc", key), len(s.patterns[0])
	fill := func(count int, hundredths func(i int) int) npy.Array {
		values := make([]float64, count)
		for i := range values {
			values[i] = float64(hundredths(i)) / 100
		}
		return npy.FromFloat64s(npy.Float32, []int{count}, values)
	}
	return map[string]npy.Array{
		"mean":          fill(width, func(int) int { return 0 }),
		"std":           fill(width, func(d int) int { return 8000 + 40*int(s.patterns[1][d]) }),
		"beta":          fill(width, func(d int) int { return 100 + int(s.patterns[2][d]) }),
		"offset":        fill(width, func(d int) int { return 1_000_000 + 2000*int(s.patterns[3][d]) }),
		"global_signal": fill(frames, func(t int) int { return 40*int(wave(11*t)) + random.IntN(1000) }),
	}
}

// fortranHalves encodes uint8 frames as the v2 layout stores them.
func fortranHalves(codes npy.Array) []byte {
	frames, width := codes.Shape[0], codes.Shape[1]
	turned, values, halves := make([]byte, len(codes.Data)), make([]float32, len(codes.Data)), make([]uint16, len(codes.Data))
	kernel.Transpose(turned, frames, codes.Data, width, frames, width, 1)
	kernel.Dequantize(values, turned, CodeZero, CodesPerUnit)
	kernel.ToHalf(halves, values)
	header := bytes.Replace(npy.AppendHeader(nil, npy.Float16, codes.Shape), []byte("False"), []byte("True "), 1)
	return append(header, kernel.Bytes(halves)...)
}
