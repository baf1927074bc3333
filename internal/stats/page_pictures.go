package stats

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"

	"fmriprep-go/internal/picture"
	"fmriprep-go/internal/series"
)

const pngType = "image/png"

func encodePNG(drawn image.Image) ([]byte, error) {
	var file bytes.Buffer
	err := png.Encode(&file, drawn)
	return file.Bytes(), err
}

func (p *page) addPictures(folder string) error {
	file, err := os.Open(filepath.Join(folder, picturesName))
	if err != nil {
		return err
	}
	defer file.Close()
	var shown pictures
	if err := gob.NewDecoder(file).Decode(&shown); err != nil {
		return fmt.Errorf("%s is damaged; pass --overwrite: %w", file.Name(), err)
	}
	l := &shown.Layout
	for channel := range shown.Mean {
		name := "each pixel"
		if len(l.Channels) > 0 {
			name = l.Channels[channel]
		}
		p.addMap(l, "Mean of "+name, shown.Mean[channel], picture.Diverging)
		p.addMap(l, "Std of "+name, shown.Std[channel], picture.Sequential)
	}
	if len(shown.Clips) == 0 {
		return nil
	}
	label := "value"
	if len(l.Channels) > 0 && !p.IsOutput() {
		label = "z-score within the channel"
		p.standardize(shown.Clips)
	}
	scale := l.ScaleOf(shown.Clips)
	scale.Label = label
	p.adder(&p.ClipFigures, pngType, "The first few")(encodePNG(l.Still("", shown.Clips, scale)))
	return nil
}

func (p *page) addMap(l *series.Layout, caption string, values []float32, scale func(low, high float64) picture.Scale) {
	panel := l.Map("", func(column int) float64 { return float64(values[column]) })
	panel.Size = panel.Size.Mul(3).Div(2)
	grid := picture.Grid{Cells: []picture.Cell{{Panels: []picture.Panel{panel}}}, Scale: scale(picture.Range(values))}
	p.adder(&p.Maps, pngType, caption)(encodePNG(grid.Draw()))
}

// standardize lets channels of different units share a scale.
func (p *page) standardize(clips []*series.Clip) {
	for _, clip := range clips {
		for channel, plane := range clip.Planes {
			v := p.Channels[channel]
			for i := range plane {
				plane[i] = (plane[i] - float32(v.Mean)) / float32(cmp.Or(v.Std, 1))
			}
		}
	}
}
