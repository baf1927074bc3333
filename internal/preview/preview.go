// Package preview draws clips of an output.
package preview

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/gif"
	"image/png"
	"maps"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/series"
	"fmriprep-go/internal/shard"
)

// MaxCount is the most clips in a picture.
const MaxCount = 32

// Options choose the clips and the kind of picture. An empty list keeps all clips.
type Options struct {
	Splits, Classes, Keys []string
	Count                 int
	// Limit, if positive, makes the colour scale go from -Limit to Limit.
	Limit float64
	// Movie asks for a GIF in place of a PNG.
	Movie bool
}

// output is an output of clips or convert.
type output struct {
	*manifest.Manifest
	folder string
	layout series.Layout
}

// Draw returns the picture file of the output in the folder out, and the number of clips in it.
func Draw(ctx context.Context, env job.Env, out string, options Options) (file []byte, count int, err error) {
	o := output{folder: out}
	if o.Manifest, err = manifest.Read(out); err != nil {
		return nil, 0, err
	}
	if o.layout, err = series.OfOutput(out, o.Manifest); err != nil {
		return nil, 0, err
	}
	chosen, err := o.choose(ctx, options)
	if err != nil {
		return nil, 0, err
	}
	byShard := map[manifest.Shard][]*choice{}
	for _, c := range chosen {
		byShard[c.shard] = append(byShard[c.shard], c)
	}
	read := o.readClips
	if o.Command == manifest.Convert {
		read = o.readStorms
	}
	err = env.Each(ctx, slices.Collect(maps.Values(byShard)), func(ctx context.Context, _ int, wanted []*choice) error {
		return read(ctx, wanted, options.Movie)
	})
	if err != nil {
		return nil, 0, err
	}
	file, err = o.encode(chosen, options)
	return file, len(chosen), err
}

var errEnough = errors.New("enough clips")

// readClips reads a shard as far as the last clip that is wanted of it.
func (o *output) readClips(ctx context.Context, wanted []*choice, movie bool) error {
	position, left, size := 0, len(wanted), o.layout.FrameBytes
	err := shard.ReadOutput(o.folder, o.Manifest, wanted[0].shard, func(_ shard.Clip, arrays [][]byte) error {
		for _, c := range wanted {
			if c.position != position {
				continue
			}
			c.clip = o.layout.NewClip(c.label, len(arrays[0])/size, movie)
			if err := o.layout.Fill(c.clip, func(t int) ([]byte, error) { return arrays[0][t*size:][:size], nil }); err != nil {
				return err
			}
			if left--; left == 0 {
				return errEnough
			}
		}
		position++
		return ctx.Err()
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (o *output) readStorms(ctx context.Context, wanted []*choice, movie bool) error {
	file, err := series.OpenStorms(o.folder, wanted[0].shard, o.layout.FrameBytes)
	if err != nil {
		return err
	}
	defer file.Close()
	frame := make([]byte, o.layout.FrameBytes)
	for _, c := range wanted {
		storm := file.Storms[c.position]
		c.clip = o.layout.NewClip(c.label, storm.Frames, movie)
		err := o.layout.Fill(c.clip, func(t int) ([]byte, error) {
			return frame, errors.Join(dataset.ReadFull(file, frame, storm.Offset+int64(t)*int64(len(frame))), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *output) encode(chosen []*choice, options Options) ([]byte, error) {
	const hundredthsPerFrame = 20
	var clips []*series.Clip
	for _, c := range chosen {
		clips = append(clips, c.clip)
	}
	scale := o.layout.ScaleOf(clips) // it diverges
	if options.Limit > 0 {
		scale.Low, scale.High = -options.Limit, options.Limit
	}
	scale.Label = "value"
	signal := o.ArrayNames()[0]
	title := fmt.Sprintf("%s  ·  %s, %s", o.Dataset, signal, o.Arrays[signal].DType)
	if o.Target != nil {
		title += "  ·  target " + o.Target.Field
	}
	var file bytes.Buffer
	if !options.Movie {
		err := png.Encode(&file, o.layout.Still(title, clips, scale))
		return file.Bytes(), err
	}
	frames := o.layout.Movie(title, clips, scale)
	err := gif.EncodeAll(&file, &gif.GIF{Image: frames, Delay: slices.Repeat([]int{hundredthsPerFrame}, len(frames))})
	return file.Bytes(), err
}
