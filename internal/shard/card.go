package shard

import "fmriprep-go/internal/manifest"

// CardName is the dataset card of an output.
const CardName = "README.md"

// Card returns the dataset card of an output.
func Card(_ Schema, m *manifest.Manifest) []byte { return []byte("# " + m.Dataset + " clips\n") }
