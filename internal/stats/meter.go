package stats

import (
	"bytes"
	"slices"

	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/series"
)

const (
	// A tile of so many frames and columns is widened and measured within the first-level cache.
	tileFrames, tileColumns = 16, 384
	// blockBytes bounds the frames that are read at once.
	blockBytes = 4 << 20
)

// meter measures one run or clip at a time, and reuses its buffers.
type meter struct {
	layout *series.Layout
	pile   *pile
	frames int
	// clip, if not nil, is given the frames that it has room for.
	clip *series.Clip
	// clipQuota is how many clips a pile keeps.
	clipQuota int
	// hasFill says that values above TCIR's ceiling are missing.
	hasFill  bool
	channels []channel

	block, plane []byte
	narrow       []float32
	wide, unused []float64
}

// channel is the state of one channel of the current run.
type channel struct {
	summary
	moved []float32
	// last is the frame before the next block.
	last []byte
}

func sized[T any](buffer *[]T, length int) []T {
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer
}

// begin starts a run of so many frames. The first few of a pile are kept to be shown.
func (m *meter) begin(l *series.Layout, p *pile, frames int, label func() string) {
	m.layout, m.pile, m.frames, m.clip = l, p, frames, nil
	if len(p.Clips) < m.clipQuota && frames > 0 && l.Width > 0 && l.Width <= maxMapPixels {
		m.clip = l.NewClip(label(), frames, false)
		p.Clips = append(p.Clips, m.clip)
	}
	for i := range sized(&m.channels, l.Planes()) {
		m.channels[i].summary = summary{}
		clear(sized(&m.channels[i].moved, l.Width))
		p.Planes[i].Frames += int64(frames)
	}
}

// end returns the summary of each channel.
func (m *meter) end() []summary {
	found := make([]summary, len(m.channels))
	for i := range m.channels {
		c := &m.channels[i]
		if m.frames > 1 {
			c.Moved, _ = kernel.Sums(c.moved, 0)
			for _, distance := range kernel.View[uint32](kernel.Bytes(c.moved)) {
				c.MostConstant += int((distance - 1) >> 31) // no distance is negative
			}
			c.Constant, c.Pixels = int64(c.MostConstant), int64(len(c.moved))
		}
		found[i] = c.summary
	}
	return found
}

// measureRows measures a run in C order. read returns so many of its frames from the first.
func (m *meter) measureRows(read func(first, count int) ([]byte, error)) error {
	if m.layout.Width == 0 {
		return nil
	}
	size := m.layout.Width * m.layout.DType.Size()
	// Narrow frames come in taller blocks, which are read with fewer calls.
	step := max(min(blockBytes/m.layout.FrameBytes, tileFrames*max(tileColumns/m.layout.Width, 1)), 1)
	for first := 0; first < m.frames; first += step {
		count := min(step, m.frames-first)
		frames, err := read(first, count)
		if err != nil {
			return err
		}
		for i := range m.channels {
			c, rows := &m.channels[i], m.layout.Plane(&m.plane, frames, i)
			if len(m.layout.Channels) > 0 {
				m.inspectStorm(c, rows, size)
			}
			before := c.last
			if first == 0 {
				before = rows[:size]
			}
			m.measureBlock(i, place{frame: first, frames: count, columns: m.layout.Width}, before, rows)
			if first+count < m.frames {
				c.last = append(c.last[:0], rows[len(rows)-size:]...)
			}
		}
	}
	return nil
}

// maxTurnedFrames is the longest run that measureColumns takes.
const maxTurnedFrames = 1 << 14

// measureColumns measures a run in Fortran order. read returns so many of its columns from the first.
// They are turned within the cache, so the run is read once, in order, and never held whole.
func (m *meter) measureColumns(read func(first, count int) ([]byte, error)) error {
	const readBytes, band = 256 << 10, 32
	item := m.layout.DType.Size()
	columnBytes := m.frames * item
	step := max(readBytes/max(columnBytes, 1)/band, 1) * band
	for first := 0; first < m.layout.Width && m.frames > 0; first += step {
		columns, err := read(first, min(step, m.layout.Width-first))
		if err != nil {
			return err
		}
		at := place{column: first, frames: m.frames}
		for some := range slices.Chunk(columns, band*columnBytes) {
			at.columns = len(some) / columnBytes
			rows := sized(&m.plane, len(some))
			kernel.Transpose(rows, at.columns, some, m.frames, at.columns, m.frames, item)
			m.measureBlock(0, at, rows[:at.columns*item], rows)
			at.column += at.columns
		}
	}
	return nil
}

// place is a rectangle of a run's values.
type place struct{ frame, frames, column, columns int }

// measureBlock measures the stored rows at a place. before is the row above them, or at frame 0 their first.
func (m *meter) measureBlock(channel int, block place, before, rows []byte) {
	if m.layout.Coded {
		m.channels[channel].Saturated += int64(bytes.Count(rows, []byte{0}) + bytes.Count(rows, []byte{255}))
	}
	item := m.layout.DType.Size()
	for done := 0; done < block.columns; done += tileColumns {
		at := block
		at.column, at.columns = block.column+done, min(tileColumns, block.columns-done)
		source := tileSource{at, before[done*item:], rows[done*item:], block.columns * item, item}
		if !m.layout.FitsFloat32() {
			values := sized(&m.wide, (at.frames+1)*at.columns)
			source.each(func(offset int, stored []byte) { copy(values[offset:], m.layout.Float64s(stored)) })
			measureCarefully(m, channel, at, values)
			continue
		}
		values := sized(&m.narrow, (at.frames+1)*at.columns)
		source.each(func(offset int, stored []byte) { m.layout.Widen(values[offset:][:len(stored)/item], stored) })
		if !m.layout.DType.IsFloat() || kernel.Finite32(values) {
			m.measureFinite(channel, at, values)
		} else {
			measureCarefully(m, channel, at, values)
		}
	}
}

// tileSource is the stored values of a tile, whose rows are stride bytes apart.
type tileSource struct {
	place
	before, rows []byte
	stride, item int
}

// each gives the tile in pieces, with the number of values before each. The row above the tile comes first.
func (s *tileSource) each(use func(offset int, stored []byte)) {
	size := s.columns * s.item
	use(0, s.before[:size])
	if size == s.stride {
		use(s.columns, s.rows)
		return
	}
	for t := range s.frames {
		use((t+1)*s.columns, s.rows[t*s.stride:][:size])
	}
}
