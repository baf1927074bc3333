package shard

import (
	"errors"
	"io"

	"fmriprep-go/internal/manifest"
)

// Read is to be written.
func (Tar) Read(*io.SectionReader, Schema, func(Clip, [][]byte) error) error {
	return errors.ErrUnsupported
}

// Extras is to be written.
func (Tar) Extras(Schema, *manifest.Manifest) (map[string][]byte, error) { return nil, nil }
