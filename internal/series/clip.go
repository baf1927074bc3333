package series

import (
	"fmt"
	"image"
	"math"
	"slices"

	"fmriprep-go/internal/picture"
)

const (
	// stillFrames is how many frames of a flat map a still shows, and stillPanels how many panels of a storm.
	stillFrames, stillPanels = 4, 8
	movieFrames              = 48
	carpetFrames             = 256
	// mostValues bounds what is kept of a clip.
	mostValues = 1 << 22
)

// Clip is some frames of a clip or a run, to be drawn.
type Clip struct {
	Label string
	// Times says which frames they are.
	Times []int
	// Planes holds, for each channel, the stored values of those frames.
	Planes [][]float32
}

// NewClip returns a blank clip with room for the frames, out of so many, that a still or a movie shows.
func (l *Layout) NewClip(label string, frames int, movie bool) *Clip {
	shown := stillFrames
	switch {
	case l.Mask.IsZero():
		shown = carpetFrames
	case movie:
		shown = movieFrames
	case len(l.Channels) > 0:
		shown = max(stillPanels/len(l.Channels), 1)
	}
	shown = min(shown, max(mostValues/max(l.Width*l.Planes(), 1), 1))
	clip := &Clip{Label: label, Times: make([]int, min(shown, frames))}
	for i := range clip.Times {
		clip.Times[i] = i * (frames - 1) / max(len(clip.Times)-1, 1)
		if len(l.Channels) > 0 { // a storm is weakest at its ends
			clip.Times[i] = (2*i + 1) * frames / (2 * len(clip.Times))
		}
	}
	for range l.Planes() {
		clip.Planes = append(clip.Planes, make([]float32, len(clip.Times)*l.Width))
	}
	return clip
}

// Fill gives a clip its values. frame returns the stored frame t.
func (l *Layout) Fill(clip *Clip, frame func(t int) ([]byte, error)) error {
	var buffer []byte
	for i, t := range clip.Times {
		stored, err := frame(t)
		if err != nil {
			return err
		}
		for channel, plane := range clip.Planes {
			l.Widen(plane[i*l.Width:][:l.Width], l.Plane(&buffer, stored, channel))
		}
	}
	return nil
}

// ScaleOf returns a diverging scale that suits the decoded values of clips.
func (l *Layout) ScaleOf(clips []*Clip) picture.Scale {
	var planes [][]float32
	for _, clip := range clips {
		planes = append(planes, clip.Planes...)
	}
	low, high := picture.Range(planes...)
	return picture.Diverging(l.Decode(low), l.Decode(high))
}

// Still draws clips one below the other.
func (l *Layout) Still(title string, clips []*Clip, scale picture.Scale) *image.Paletted {
	grid := picture.Grid{Title: title, Scale: scale, Across: 1}
	for _, clip := range clips {
		cell := picture.Cell{Label: clip.Label}
		if l.Mask.IsZero() {
			grid.Across, cell.Panels = 2, []picture.Panel{l.carpet(clip, len(clip.Times))}
		}
		for i := 0; i < len(clip.Times) && !l.Mask.IsZero(); i++ {
			cell.Panels = append(cell.Panels, l.panels(clip, i)...)
		}
		grid.Cells = append(grid.Cells, cell)
	}
	return grid.Draw()
}

// Movie draws clips side by side, frame by frame. One that ends early keeps its last frame.
func (l *Layout) Movie(title string, clips []*Clip, scale picture.Scale) (frames []*image.Paletted) {
	const fewClips = 8
	longest := 0
	for _, clip := range clips {
		longest = max(longest, len(clip.Times))
	}
	steps := min(longest, movieFrames)
	for step := range steps {
		grid := picture.Grid{Title: title, Scale: scale, Across: 2}
		for _, clip := range clips {
			shown := min((step+1)*longest/steps, len(clip.Times))
			if l.Mask.IsZero() {
				grid.Cells = append(grid.Cells, picture.Cell{Label: clip.Label, Panels: []picture.Panel{l.carpet(clip, shown)}})
				continue
			}
			panels := l.panels(clip, shown-1)
			if len(panels) == 1 && len(clips) <= fewClips { // as wide as its label
				panels[0].Size = panels[0].Size.Mul(7).Div(4)
			}
			grid.Cells = append(grid.Cells, picture.Cell{Label: clip.Label, Panels: panels})
		}
		frames = append(frames, grid.Draw())
	}
	return frames
}

// panels returns one frame of a clip, by channel.
func (l *Layout) panels(clip *Clip, i int) (panels []picture.Panel) {
	for channel, plane := range clip.Planes {
		caption := fmt.Sprint("frame ", clip.Times[i])
		if len(l.Channels) > 0 {
			caption = l.Channels[channel] + ", " + caption
		}
		panels = append(panels, l.Map(caption, func(d int) float64 { return l.Decode(float64(plane[i*l.Width+d])) }))
	}
	return panels
}

// Map returns the panel that shows a value for each column at its place in the mask, which must not be zero.
func (l *Layout) Map(caption string, value func(column int) float64) picture.Panel {
	const mapWidth, stormWidth = 320, 160
	width, height := l.Mask.Width, l.Mask.Height
	columns, next := slices.Repeat([]int32{-1}, width*height), int32(0)
	for i, inside := range l.Mask.Pixels() {
		if inside {
			columns[i], next = next, next+1
		}
	}
	zoom := min(mapWidth/float64(width), stormWidth/float64(height))
	return picture.Panel{
		Caption: caption,
		Size:    image.Pt(int(math.Ceil(zoom*float64(width))), int(math.Ceil(zoom*float64(height)))),
		At: func(x, y float64) (float64, bool) {
			column := columns[int(y*float64(height))*width+int(x*float64(width))]
			if column < 0 {
				return 0, false
			}
			return value(int(column)), true
		},
	}
}

// carpet returns the first frames of a clip, with time across and columns down.
func (l *Layout) carpet(clip *Clip, shown int) picture.Panel {
	frames := len(clip.Times)
	return picture.Panel{
		Caption: fmt.Sprintf("frames 0 to %d across, %d %s down", clip.Times[frames-1], l.Width, l.Columns),
		Size:    image.Pt(560, min(max(l.Width, 200), 400)),
		At: func(x, y float64) (float64, bool) {
			t := int(x * float64(frames))
			return l.Decode(float64(clip.Planes[0][t*l.Width+int(y*float64(l.Width))])), t < shown
		},
	}
}
