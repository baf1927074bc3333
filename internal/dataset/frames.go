package dataset

import (
	"io"
	"slices"

	"fmriprep-go/clips"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
)

// IsPlain reports whether the array's frames are byte ranges of its input.
func (a Array) IsPlain() bool { return !a.Fortran && !a.BigEndian }

const (
	// cacheBytes is what one core works on at a time: it fits the second-level cache.
	cacheBytes = 256 << 10
	// bandBytes bounds the columns that are turned at once. Wider bands mean fewer, longer writes.
	bandBytes = 16 << 20
)

// Straightener copies frames into C order and little-endian bytes, reusing its buffers.
type Straightener struct{ chunk, band []byte }

// Copy writes the covered frames of an array, end to end, to w at offset.
func (s *Straightener) Copy(w io.WriterAt, offset int64, contents io.ReaderAt, array Array, cover clips.Cover) error {
	frameBytes := int64(array.FrameBytes())
	switch {
	case array.Fortran && len(array.Shape) == 2 && array.DType.Size() <= 8:
		return s.transpose(w, offset, contents, array, cover)
	case array.Fortran: // the axes within a frame are reversed as well, or no kernel turns such items
		whole, err := npy.Read(section(contents, array.Member), array.Member.Size)
		for _, span := range cover {
			if err == nil {
				_, err = w.WriteAt(whole.Data[int64(span.First)*frameBytes:][:int64(span.Count)*frameBytes], offset+int64(span.Slot)*frameBytes)
			}
		}
		return inMember(array.Member, err)
	}
	for _, span := range cover {
		size := int64(span.Count) * frameBytes
		for done := int64(0); done < size; done += cacheBytes {
			if err := s.read(contents, array, int64(span.First)*frameBytes+done, int(min(cacheBytes, size-done))); err != nil {
				return err
			}
			if _, err := w.WriteAt(s.chunk, offset+int64(span.Slot)*frameBytes+done); err != nil {
				return err
			}
		}
	}
	return nil
}

// read fills s.chunk with little-endian values from this far into the array's data.
func (s *Straightener) read(contents io.ReaderAt, array Array, position int64, size int) error {
	s.chunk = slices.Grow(s.chunk[:0], size)[:size]
	err := ReadFull(contents, s.chunk, array.DataOffset+position)
	if array.BigEndian {
		npy.SwapBytes(s.chunk, array.DType)
	}
	return err
}

// transpose turns a Fortran-order array a band of columns at a time, so that
// it reads the input once and in order, and never holds a whole run.
func (s *Straightener) transpose(w io.WriterAt, offset int64, contents io.ReaderAt, array Array, cover clips.Cover) error {
	item, frames, width, kept := array.DType.Size(), array.Shape[0], array.Shape[1], cover.Frames()
	bands := (kept*width*item + bandBytes - 1) / bandBytes
	bandWidth := (width + bands - 1) / max(bands, 1)
	chunkWidth := max(cacheBytes/(frames*item), 1)
	if chunkWidth > 64 {
		chunkWidth -= chunkWidth % 64 // whole cache lines of the band
	}
	for first := 0; first < width && kept > 0; first += bandWidth {
		columns := min(bandWidth, width-first)
		s.band = slices.Grow(s.band[:0], kept*columns*item)[:kept*columns*item]
		for done := 0; done < columns; done += chunkWidth {
			count := min(chunkWidth, columns-done)
			if err := s.read(contents, array, int64(first+done)*int64(frames*item), count*frames*item); err != nil {
				return err
			}
			for _, span := range cover {
				kernel.Transpose(s.band[(span.Slot*columns+done)*item:], columns, s.chunk[span.First*item:], frames, count, span.Count, item)
			}
		}
		if err := writeRows(w, offset+int64(first*item), s.band, columns*item, width*item); err != nil {
			return err
		}
	}
	return nil
}

func writeRows(w io.WriterAt, offset int64, rows []byte, rowBytes, stride int) error {
	if rowBytes == stride {
		rowBytes = len(rows)
	}
	for row := range slices.Chunk(rows, rowBytes) {
		if _, err := w.WriteAt(row, offset); err != nil {
			return err
		}
		offset += int64(stride)
	}
	return nil
}
