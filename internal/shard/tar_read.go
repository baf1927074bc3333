package shard

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/wds"
)

// Read lists the tar's samples, and then reads each with one call.
func (Tar) Read(shard *io.SectionReader, schema Schema, use func(Clip, [][]byte) error) error {
	samples, err := wds.Scan(shard, shard.Size())
	if err != nil {
		return err
	}
	r := tarReader{TarEncoder: NewTarEncoder(schema), arrays: make([][]byte, len(schema.Arrays))}
	for _, sample := range samples {
		clip, err := r.read(shard, sample)
		if err != nil {
			return fmt.Errorf("sample %.200q: %w", sample.Key, err)
		}
		if err := use(clip, r.arrays); err != nil {
			return err
		}
	}
	return nil
}

type tarReader struct {
	*TarEncoder // knows the headers to expect
	arrays      [][]byte

	sample wds.Sample
	start  int64  // of the sample in the tar
	data   []byte // from there to the end of its last member
}

func (r *tarReader) read(shard io.ReaderAt, sample wds.Sample) (clip Clip, err error) {
	if err := r.load(shard, sample); err != nil {
		return clip, err
	}
	for i, array := range r.schema.Arrays {
		if r.arrays[i], err = r.values(array, r.headers[i]); err != nil {
			return clip, err
		}
	}
	meta, err := r.content(metaMember)
	if err != nil {
		return clip, err
	}
	if clip.Fields, err = field.ParseObject(meta); err != nil {
		return clip, fmt.Errorf("%s: %w", metaMember, err)
	}
	return clip, r.readTarget(&clip)
}

func (r *tarReader) load(shard io.ReaderAt, sample wds.Sample) error {
	start, end := int64(math.MaxInt64), int64(0)
	for _, member := range sample.Members {
		start, end = min(start, member.Offset), max(end, member.Offset+member.Size)
	}
	size := int(max(end-start, 0))
	r.sample, r.start, r.data = sample, start, slices.Grow(r.data[:0], size)[:size]
	_, err := shard.ReadAt(r.data, start)
	return err
}

func (r *tarReader) content(ext string) ([]byte, error) {
	i := slices.IndexFunc(r.sample.Members, func(member wds.Member) bool { return member.Ext == ext })
	if i < 0 {
		return nil, fmt.Errorf("%s is missing", ext)
	}
	member := r.sample.Members[i]
	return r.data[member.Offset-r.start:][:member.Size], nil
}

// values returns the values of an array's member, which must start with this header.
func (r *tarReader) values(array Array, header []byte) ([]byte, error) {
	content, err := r.content(array.Name + ".npy")
	if err != nil {
		return nil, err
	}
	if values, ok := bytes.CutPrefix(content, header); ok && len(values) == array.Bytes() {
		return values, nil
	}
	found, err := npy.ReadHeader(bytes.NewReader(content), int64(len(content)))
	if err == nil {
		err = array.check(found.DType, found.Shape)
	}
	if err == nil {
		err = fmt.Errorf("its header or its size of %d bytes is not what fmriprep-go writes", len(content))
	}
	return nil, fmt.Errorf("%s.npy: %w", array.Name, err)
}

func (r *tarReader) readTarget(clip *Clip) error {
	switch r.schema.Target {
	case manifest.Class:
		text, err := r.content(classMember)
		if err != nil {
			return err
		}
		if clip.Class, err = strconv.Atoi(string(text)); err != nil {
			return fmt.Errorf("%s holds %.40q, not a class id", classMember, text)
		}
	case manifest.Value:
		value, err := r.values(Array{Name: TargetColumn, DType: npy.Float32}, r.scalar)
		if err != nil {
			return err
		}
		clip.Value = math.Float32frombits(binary.LittleEndian.Uint32(value))
	}
	return nil
}
