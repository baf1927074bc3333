package mask_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/mask"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		height, width := rapid.IntRange(1, 9).Draw(t, "height"), rapid.IntRange(1, 9).Draw(t, "width")
		pixels := rapid.SliceOfN(rapid.Bool(), height*width, height*width).Draw(t, "pixels")
		m := mask.New(height, width, pixels)
		if !slices.Equal(m.Pixels(), pixels) || m.Count() != strings.Count(draw(m), "#") || m.IsZero() {
			t.Fatalf("got %v, count %d", m.Pixels(), m.Count())
		}
		if got, err := mask.Parse(m.Encode()); err != nil || got != m {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestZeroMask(t *testing.T) {
	var none mask.Mask
	if !none.IsZero() || none.Count() != 0 || len(none.Pixels()) != 0 {
		t.Error("the zero Mask is not empty")
	}
}

func TestShapeErrors(t *testing.T) {
	m := mask.Brain(4, 6)
	_, err := m.And(mask.Brain(6, 4))
	wantError(t, err, "4x6 and 6x4")
	_, err = m.Pad(8, 5)
	wantError(t, err, "4x6 mask to the smaller 8x5")
	_, err = m.Pad(1<<30, 1<<30)
	wantError(t, err, "limit")
}

func TestBrainIsMirrored(t *testing.T) {
	for _, width := range []int{160, 161} {
		for row := range slices.Chunk(mask.Brain(72, width).Pixels(), width) {
			mirrored := slices.Clone(row)
			if slices.Reverse(mirrored); !slices.Equal(row, mirrored) || row[width/2] {
				t.Fatalf("width %d: the hemispheres differ or touch", width)
			}
		}
	}
}
