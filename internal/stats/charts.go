package stats

import (
	"bytes"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	chartWidth, chartHeight = 400, 190
	barPitch                = 15
	// A chart has at most mostBars bars, whose names have at most mostLetters. The tables have them all.
	mostBars, mostLetters = 48, 28
)

// splitColours are Okabe and Ito's, which colour-blind readers can tell apart.
var splitColours = []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {86, 180, 233, 255}, {213, 94, 0, 255}}

func splitColour(split int) color.RGBA { return splitColours[split%len(splitColours)] }

func newChart(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	sans := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9.5}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans, sans
		axis.Color, axis.Tick.Color = color.Gray{Y: 130}, color.Gray{Y: 130}
		axis.Label.Padding, axis.Tick.Length, axis.Tick.Marker = 4, 4, plot.TickerFunc(plainTicks)
	}
	return p
}

// plainTicks labels the usual ticks without exponents or trailing zeros.
func plainTicks(low, high float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(low, high)
	for i, tick := range ticks {
		if value, err := strconv.ParseFloat(tick.Label, 64); err == nil && math.Abs(math.Log10(high-low)) < 10 {
			ticks[i].Label = humanize.Commaf(value)
		}
	}
	return ticks
}

func renderChart(p *plot.Plot, height vg.Length) ([]byte, error) {
	canvas := vgsvg.New(chartWidth, height)
	p.Draw(draw.Crop(draw.New(canvas), 2, -20, 2, -4))
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return svg.Bytes(), err
}

// bar is a name with an amount in each split.
type bar struct {
	name    string
	amounts []float64
}

// barChart stacks the splits of each bar, from the top down.
func barChart(unit string, bars []bar) ([]byte, error) {
	p := newChart(unit, "")
	var names []string
	for _, b := range slices.Backward(bars) {
		names = append(names, shorten(b.name))
	}
	var below *plotter.BarChart
	for split := range bars[0].amounts {
		var amounts plotter.Values
		for _, b := range slices.Backward(bars) {
			amounts = append(amounts, b.amounts[split])
		}
		layer, err := plotter.NewBarChart(amounts, barPitch-4)
		if err != nil {
			return nil, err
		}
		layer.Horizontal, layer.Color, layer.LineStyle.Width = true, splitColour(split), 0
		if below != nil {
			layer.StackOn(below)
		}
		p.Add(layer)
		below = layer
	}
	p.NominalY(names...)
	p.X.Min, p.X.Max = 0, max(p.X.Max, 1)
	return renderChart(p, vg.Length(barPitch*len(bars)+44))
}

// shorten fits a name on one line of an SVG file, which cannot hold control codes.
func shorten(name string) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, name))
	if len(letters) > mostLetters {
		return string(letters[:mostLetters-1]) + "…"
	}
	return string(letters)
}

// histogramChart draws equal bins from low to high.
func histogramChart(xLabel, yLabel string, low, high float64, heights []float64) ([]byte, error) {
	p, width := newChart(xLabel, yLabel), (high-low)/float64(len(heights))
	bins := &plotter.Histogram{Width: width, FillColor: color.RGBA{R: 90, G: 110, B: 135, A: 255}}
	bins.Color, bins.LineStyle.Width = color.White, 0.4
	for i, height := range heights {
		bins.Bins = append(bins.Bins, plotter.HistogramBin{Min: low + float64(i)*width, Max: low + float64(i+1)*width, Weight: height})
	}
	p.Add(bins)
	return renderChart(p, chartHeight)
}

func valueChart(v *Values) ([]byte, error) {
	var percents []float64
	for _, share := range v.Histogram.Shares {
		percents = append(percents, 100*share)
	}
	return histogramChart("decoded value", "% of values", v.Histogram.Low, v.Histogram.High, percents)
}

func lengthChart(lengths []Length) ([]byte, error) {
	low, span := lengths[0].Frames, lengths[len(lengths)-1].Frames-lengths[0].Frames+1
	width := int(math.Ceil(float64(span) / 48))
	counts := make([]float64, (span+width-1)/width)
	for _, length := range lengths {
		counts[(length.Frames-low)/width] += float64(length.Count)
	}
	return histogramChart("frames", "runs", float64(low)-0.5, float64(low+len(counts)*width)-0.5, counts)
}
