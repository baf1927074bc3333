package tcir

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
)

// The demo is drawn in integers, so that its bytes are the same on every CPU.
const (
	demoSide   = 48
	frameHours = 3
	unit       = 1024 // stands for 1, and for a full turn
)

type demoStorm struct {
	basin, letter string
	year, frames  int
	peak          int // knots
	lon, lat      int // tenths of a degree
	gapAt         int // the frame after a gap in time, or 0
}

var demoStorms = [len(Names)][]demoStorm{
	{
		{"ATLN", "L", 2008, 36, 125, -420, 140, 0},
		{"WPAC", "W", 2011, 40, 150, 1480, 110, 20},
		{"EPAC", "E", 2013, 24, 70, -1050, 130, 0},
		{"ATLN", "L", 2015, 32, 115, -550, 170, 0},
	},
	{
		{"SH", "S", 2010, 28, 95, 850, -120, 0},
		{"IO", "I", 2014, 20, 55, 900, 100, 0},
		{"CPAC", "C", 2016, 24, 85, -1500, 150, 0},
	},
	{
		{"ATLN", "L", 2017, 36, 140, -350, 160, 0},
		{"WPAC", "W", 2017, 24, 75, 1400, 180, 0},
	},
}

// WriteDemo writes a small synthetic dataset into dir, as the three pairs NAME.npy and NAME.csv.
func WriteDemo(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for i, name := range Names {
		matrix, info := demoFiles(demoStorms[i])
		if err := os.WriteFile(filepath.Join(dir, name+".npy"), matrix, 0o666); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".csv"), info, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func demoFiles(storms []demoStorm) (matrix, info []byte) {
	frames := 0
	for _, s := range storms {
		frames += s.frames
	}
	frame := make([]float32, demoSide*demoSide*depth)
	matrix = npy.AppendHeader(make([]byte, 0, (frames+1)*len(frame)*floatSize), npy.Float32, []int{frames, demoSide, demoSide, depth})
	info = []byte("data_set,ID,lon,lat,time,Vmax,R35_4qAVG,MSLP\n")
	for number, s := range storms {
		for i := range s.frames {
			step := i
			if s.gapAt > 0 && i >= s.gapAt {
				step += 4
			}
			when := time.Date(s.year, time.August, 1+7*number, step*frameHours, 0, 0, 0, time.UTC)
			vmax := 25 + (s.peak-25)*4*i*(s.frames-i)/(s.frames*s.frames)
			s.draw(frame, step, vmax, when.Hour() < 6 || when.Hour() > 18)
			matrix = append(matrix, kernel.Bytes(frame)...)
			info = fmt.Appendf(info, "%s,%d%02d%s,%.1f,%.1f,%s,%d.0,%d.0,%d.0\n", s.basin, s.year, number+1, s.letter,
				float64(s.lon-6*step)/10, float64(s.lat+s.lat*step/50)/10, when.Format(timeLayout), vmax, max(2*(vmax-34), 0), 1022-vmax*2/3)
		}
	}
	return matrix, info
}

// draw paints two spiral arms around a dense core, with an eye if the storm is strong.
func (s demoStorm) draw(frame []float32, step, vmax int, night bool) {
	for p := range demoSide * demoSide {
		x, y := 2*(p%demoSide)+1-demoSide, 2*(p/demoSide)+1-demoSide
		if s.lat < 0 {
			y = -y
		}
		radius := int(math.Sqrt(float64((x*x + y*y) * unit * unit / (demoSide * demoSide)))) // unit at the edge
		arms := wave(2*(angle(x, y)+60*step+s.year*300) + 2*radius)
		core := clamp(unit - radius*300/(vmax+40) + unit/2)
		cloud := max(core, arms*clamp(unit+vmax*4-radius)/unit) * (vmax + 100) / 250
		if vmax >= 64 {
			cloud = cloud * clamp(radius*9-unit/3) / unit
		}
		cloud += int(uint32(p+step*7919+s.year) * uint32(p*p+1) * 2654435761 >> 27) // grain
		pixel := frame[p*depth:][:depth]
		pixel[0] = float32(298*unit-100*cloud) / unit
		pixel[1] = float32(250*unit-50*cloud) / unit
		pixel[2] = float32(unit/16+cloud*7/8) / unit
		pixel[3] = float32(max(cloud-unit/2, 0)*arms/50) / unit
		if night {
			pixel[2] = math.Float32frombits(0x7fc00000) // NaN
		}
	}
}

// angle approximates the direction of a point other than the origin, in [0, unit].
func angle(x, y int) int {
	quarter := y * (unit / 4) / (max(x, -x) + max(y, -y))
	if x < 0 {
		return unit/2 - quarter
	}
	return (unit + quarter) % unit
}

// wave rises smoothly from 0 to unit and falls again, once in each unit of phase.
func wave(phase int) int {
	t := 2 * min(phase%unit, unit-phase%unit)
	return t * t * (3*unit - 2*t) / (unit * unit)
}

func clamp(n int) int { return min(max(n, 0), unit) }
