package tcir

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
)

const (
	floatSize = 4

	// tileBudget is shared by a tile and its reader, but a tile may always take minTileBudget.
	tileBudget    = 44 << 20
	minTileBudget = 12 << 20
	// Tiles of small grains grow to smallTile bytes.
	smallTile = 1 << 20
	// minTileWidth keeps a write from being a few bytes.
	minTileWidth = 16
)

var tiles = sync.Pool{New: func() any { return new([]byte) }}

// Decode writes count rows from first, as plain float32 rows, at offset 0 of
// w, in pieces and in no set order. It takes at most 48 MB if chunks have up to
// 15 MB, and else 12 MiB beside two chunks. It stops when ctx ends.
func (m *Matrix) Decode(ctx context.Context, w io.WriterAt, first, count int) error {
	if first < 0 || count < 0 || count > m.Rows-first {
		return fmt.Errorf("%d rows from row %d are not in a matrix of %d", count, first, m.Rows)
	}
	if count == 0 {
		return nil
	}
	shape := m.tileShape(count, max(tileBudget-m.overhead, minTileBudget))
	d := decoder{Matrix: m, reader: m.newReader(), w: w, first: first, tile: tiles.Get().(*[]byte)}
	defer tiles.Put(d.tile)
	if size := shape[0] * shape[1] * shape[2] * m.pixelSize(); len(*d.tile) < size {
		*d.tile = make([]byte, size)
	}
	return d.run(ctx, count, shape)
}

// tileShape chooses the rows, lines and columns to read at once. A tile is made
// of whole grains, so that each is read once, and is as wide as budget allows,
// so that writes are long. Only if that cannot fit does it take fewer rows than a grain.
func (m *Matrix) tileShape(count, budget int) [3]int {
	pixels, small := budget/m.pixelSize(), min(smallTile, budget)/m.pixelSize()
	rows, lines := min(m.grain[0], count), m.grain[1]
	narrowest := (minTileWidth + m.grain[2] - 1) / m.grain[2] * m.grain[2]
	columns := fit(max(pixels/(rows*lines), narrowest), m.grain[2], m.Width)
	if rows*lines*columns > pixels {
		return [3]int{max(pixels/(lines*columns), 1), lines, columns}
	}
	if columns == m.Width {
		lines = fit(small/(rows*columns), lines, m.Height)
	}
	if columns == m.Width && lines == m.Height {
		rows = fit(small/(lines*columns), rows, count)
	}
	return [3]int{rows, lines, columns}
}

// fit returns whole if it fits in room, else the most grains that do, and at least one.
func fit(room, grain, whole int) int {
	if whole <= max(room, grain) {
		return whole
	}
	return max(room/grain, 1) * grain
}

// spans yields the start and length of the pieces of [from, to), which are cut at the multiples of step.
func spans(from, to, step int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from < to {
			n := min(step-from%step, to-from)
			if !yield(from, n) {
				return
			}
			from += n
		}
	}
}

type decoder struct {
	*Matrix
	reader boxReader
	w      io.WriterAt
	first  int
	tile   *[]byte
	floats []float32
}

func (d *decoder) run(ctx context.Context, count int, shape [3]int) error {
	for band, bandRows := range spans(d.first, d.first+count, fit(shape[0], d.grain[0], d.Rows)) {
		for y, lines := range spans(0, d.Height, shape[1]) {
			for x, columns := range spans(0, d.Width, shape[2]) {
				for row, rows := range spans(0, bandRows, shape[0]) {
					if err := d.move(ctx, []int{band + row, y, x, 0}, []int{rows, lines, columns, depth}); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// move reads one tile and writes each of its runs of adjacent pixels.
func (d *decoder) move(ctx context.Context, start, count []int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	rows, lines, columns := count[0], count[1], count[2]
	tile := (*d.tile)[:rows*lines*columns*d.pixelSize()]
	if err := d.reader.ReadBox(ctx, tile, start, count); err != nil {
		return err
	}
	if d.bigEndian {
		npy.SwapBytes(tile, d.dtype)
	}
	runLines := 1
	if columns == d.Width {
		runLines = lines
		if lines == d.Height {
			runLines *= rows
		}
	}
	line := 0
	for run := range slices.Chunk(tile, runLines*columns*d.pixelSize()) {
		row, y := start[0]-d.first+line/lines, start[1]+line%lines
		if err := d.write(run, int64((row*d.Height+y)*d.Width+start[2])*int64(depth*floatSize)); err != nil {
			return err
		}
		line += runLines
	}
	return nil
}

func (d *decoder) write(run []byte, offset int64) error {
	const batch = 64 << 10 // values
	for stored := range slices.Chunk(run, batch*d.dtype.Size()) {
		n, err := d.w.WriteAt(d.toFloat32(stored), offset)
		if err != nil {
			return err
		}
		offset += int64(n)
	}
	return nil
}

func (d *decoder) toFloat32(stored []byte) []byte {
	if d.dtype == npy.Float32 {
		return stored
	}
	count := len(stored) / d.dtype.Size()
	d.floats = slices.Grow(d.floats[:0], count)[:count]
	if d.dtype == npy.Float16 {
		kernel.FromHalf(d.floats, kernel.View[uint16](stored))
	} else {
		for i, x := range kernel.View[float64](stored) {
			d.floats[i] = float32(x)
		}
	}
	return kernel.Bytes(d.floats)
}
