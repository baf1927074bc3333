package shard

import (
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"fmriprep-go/internal/npy"
)

// hcpClips returns shuffled clips with the fields of HCP's.
func hcpClips(b *testing.B, shape []int, count int) (schema Schema, clips []Clip) {
	schema.Arrays = []Array{{"bold", npy.Uint8, shape}}
	random := rand.New(rand.NewPCG(1, 2))
	for id := range count {
		sub := strconv.Itoa(100000 + random.IntN(1000))
		clips = append(clips, Clip{ID: id, Fields: fieldsOf(b, `{"sub":"`+sub+`","mod":"tfMRI","task":"EMOTION","mag":"3T","dir":"LR","n_frames":176,`+
			`"key":"sub-`+sub+`_mod-tfMRI_task-EMOTION_mag-3T_dir-LR","start":`+strconv.Itoa(16*random.IntN(70))+`,"tr":0.72}`)})
		schema.Note(clips[id].Fields)
	}
	return schema, clips
}

func BenchmarkBatch(b *testing.B) {
	for _, format := range Formats {
		for _, width := range []int{400, 131072} {
			b.Run(format.Name()+"/"+strconv.Itoa(16*width), func(b *testing.B) {
				schema, clips := hcpClips(b, []int{16, width}, 131072/width)
				encoder, sink, values := format.NewEncoder(schema), new(bufferSink), valuesOf(schema, 0, 0)
				b.SetBytes(int64(len(clips) * len(values)))
				b.ReportAllocs()
				for b.Loop() {
					sink.data = sink.data[:0]
					_ = encoder.Batch(sink, clips, func(sink Sink, _, _ int) error {
						for piece := range slices.Chunk(values, 128<<10) {
							room, _ := sink.Next(len(piece))
							copy(room, piece)
						}
						return nil
					})
				}
			})
		}
	}
}

func BenchmarkIndex(b *testing.B) {
	schema, clips := hcpClips(b, []int{16, 400}, 30000)
	for _, format := range []Format{Tar{}, Arrow{}} {
		b.Run(format.Name(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				writer := NewIndexWriter(io.Discard, schema, format)
				for _, clip := range clips {
					_ = writer.Add("train/train-000000.tar", clip)
				}
				_ = writer.Close()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(clips)), "ns/clip")
		})
	}
}
