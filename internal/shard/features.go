package shard

import (
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
)

// object is a JSON or YAML object.
type object = map[string]any

// feature is a column as Hugging Face's datasets describes it.
type feature struct {
	name  string
	dtype string
	// shape is that of an array, and classes are those of a ClassLabel.
	shape   []int
	classes []string
	// inList marks the item of a list.
	inList bool
}

const stringDType = "string"

func arrayFeature(a Array) feature {
	return feature{name: a.Name, dtype: string(a.DType), shape: a.Shape}
}

func columnFeature(c Column) feature {
	dtypes := map[field.Kind]npy.DType{field.Bool: npy.Bool, field.Int: npy.Int64, field.Float: npy.Float64}
	if dtype, ok := dtypes[c.Kind]; ok {
		return feature{name: c.Name, dtype: string(dtype)}
	}
	return feature{name: c.Name, dtype: stringDType}
}

func targetFeature(schema Schema) feature {
	if schema.Target == manifest.Value {
		return feature{name: TargetColumn, dtype: string(npy.Float32)}
	}
	f := feature{name: TargetColumn, dtype: string(npy.Int64)}
	// A ClassLabel refuses equal names.
	taken := make(map[string]bool, len(schema.Classes))
	for id, name := range schema.Classes {
		for name = validText(name); taken[name]; {
			name += " (" + strconv.Itoa(id) + ")"
		}
		taken[name] = true
		f.classes = append(f.classes, name)
	}
	return f
}

// isTensor reports whether f is one of Array2D to Array5D. Arrays of other ranks are lists of fixed length.
func (f feature) isTensor() bool { return !f.inList && len(f.shape) >= 2 && len(f.shape) <= 5 }

// item returns the feature of what a list holds.
func (f feature) item() feature { return feature{dtype: f.dtype, shape: f.shape[1:], inList: true} }

// json returns f as dataset_info.json spells it.
func (f feature) json() object {
	switch {
	case f.classes != nil:
		return object{"_type": "ClassLabel", "names": f.classes}
	case f.isTensor():
		return object{"_type": fmt.Sprintf("Array%dD", len(f.shape)), "dtype": f.dtype, "shape": f.shape}
	case len(f.shape) > 0:
		return object{"_type": "Sequence", "feature": f.item().json(), "length": f.shape[0]}
	}
	return object{"_type": "Value", "dtype": f.dtype}
}

// datasetInfo returns the content of dataset_info.json.
func datasetInfo(features []feature) object {
	byName := object{}
	for _, f := range features {
		byName[f.name] = f.json()
	}
	return object{"features": byName}
}

// fingerprint changes with the content of these splits. datasets keys its
// caches by it, and would otherwise serve an output that has been replaced.
func fingerprint(m *manifest.Manifest, splits ...string) string {
	var sums []byte
	for _, split := range splits {
		for _, shard := range m.Splits[split].Shards {
			sums = append(sums, shard.XXH3...)
		}
	}
	return job.FormatHash(xxh3.Hash(sums))
}
