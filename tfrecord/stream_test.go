package tfrecord

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestStreamWriterMatchesWriter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payloads := rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 1, 40)).Draw(t, "payloads")
		var want, got bytes.Buffer
		var sizes []int64
		for _, payload := range payloads {
			sizes = append(sizes, int64(len(payload)))
			if err := NewWriter(&want).Write(payload); err != nil {
				t.Fatal(err)
			}
		}
		stream := NewStreamWriter(&got, sizes)
		for piece := range slices.Chunk(slices.Concat(payloads...), rapid.IntRange(1, 100).Draw(t, "piece")) {
			if n, err := stream.Write(piece); n != len(piece) || err != nil {
				t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
			}
		}
		if _, err := stream.Write([]byte{0}); err == nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("got %x, want %x and an error for one more byte: %v", got.Bytes(), want.Bytes(), err)
		}
	})
}
