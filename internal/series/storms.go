package series

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/tfrecord"
)

// Storm is where the frames of one record of convert lie in its file.
type Storm struct {
	Offset int64
	Frames int
}

// StormKey names a record of convert, which has no ID of its own, by its split and position.
func StormKey(split string, position int) string { return fmt.Sprintf("%s[%d]", split, position) }

// StormFile is an open shard of convert. A storm can take 130 MB, so it is read in place, not by the record.
type StormFile struct {
	*os.File
	Storms []Storm
}

// OpenStorms finds the storms in a shard of the output in the folder out, and reads none of their frames.
func OpenStorms(out string, shard manifest.Shard, frameBytes int) (*StormFile, error) {
	if err := shard.CheckSize(out); err != nil {
		return nil, fmt.Errorf("%s: %w", out, err)
	}
	file, err := os.Open(filepath.Join(out, shard.Path))
	if err != nil {
		return nil, err
	}
	storms, err := findStorms(file, shard.Bytes, int64(frameBytes))
	if err == nil && len(storms) != shard.Clips {
		err = fmt.Errorf("it has %d storms, not %d", len(storms), shard.Clips)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return &StormFile{file, storms}, nil
}

func eachStorm(out string, shards []manifest.Shard, frameBytes int, split string, use func(Entry) error) error {
	for i, shard := range shards {
		file, err := OpenStorms(out, shard, frameBytes)
		if err != nil {
			return err
		}
		file.Close()
		for position, storm := range file.Storms {
			if err := use(Entry{Key: StormKey(split, position), Frames: storm.Frames, Shard: i, Position: position}); err != nil {
				return err
			}
		}
	}
	return nil
}

func findStorms(file io.ReaderAt, size, frameBytes int64) (storms []Storm, err error) {
	for at := int64(0); at < size; {
		storm, length, err := findStorm(io.NewSectionReader(file, at, size-at), frameBytes)
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", len(storms)+1, err)
		}
		storm.Offset += at
		storms, at = append(storms, storm), at+length
	}
	return storms, nil
}

// findStorm looks for the number of frames with which convert would have begun a record in the same way.
func findStorm(record *io.SectionReader, frameBytes int64) (storm Storm, length int64, err error) {
	const intensityBytes, mostFraming = 8, 256
	head := make([]byte, min(mostFraming, record.Size()))
	if err := dataset.ReadFull(record, head, 0); err != nil {
		return storm, 0, err
	}
	var payload int64
	if _, err := binary.Decode(head, binary.LittleEndian, &payload); err != nil || payload < 0 || payload > record.Size()-tfrecord.Overhead {
		return storm, 0, tfrecord.ErrCut
	}
	var pieces tfrecord.Pieces
	for frames := payload / (frameBytes + intensityBytes); frames > 0 && payload-frames*(frameBytes+intensityBytes) < mostFraming; frames-- {
		pieces.Encode(tfrecord.Example{
			{Name: "img", Stream: frames * frameBytes}, {Name: "intensity", Stream: frames * intensityBytes}, {Name: "seqlen", Ints: []int64{frames}},
		})
		if start := append(tfrecord.AppendHeader(nil, pieces.Size), pieces.Literal[0]...); bytes.HasPrefix(head, start) {
			return Storm{int64(len(start)), int(frames)}, payload + tfrecord.Overhead, nil
		}
	}
	return storm, 0, fmt.Errorf("%w, or is not a storm with frames of %d bytes", tfrecord.ErrCorrupt, frameBytes)
}
