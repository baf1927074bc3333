package shard

import (
	"encoding/json/v2"
	"fmt"
	"path"

	"github.com/apache/arrow-go/v18/arrow"

	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
)

// Arrow is a Hugging Face DatasetDict on disk. A shard is an Arrow IPC stream
// with a record batch for each Batch: the arrays, the target, then the fields.
type Arrow struct{}

// Name returns "arrow".
func (Arrow) Name() string { return "arrow" }

// Check refuses complex arrays, for which Arrow has no type.
func (a Arrow) Check(schema Schema) error {
	for _, array := range schema.Arrays {
		if arrowTypes[string(array.DType)] == nil {
			return fmt.Errorf("--format arrow cannot hold %s.npy: Arrow has no type for %s", array.Name, array.DType)
		}
	}
	return schema.checkNames(a.Name(), schema.targetNames()...)
}

// Extras returns the files that load_from_disk reads.
func (Arrow) Extras(schema Schema, m *manifest.Manifest) (map[string][]byte, error) {
	splits, info := filledSplits(m), datasetInfo(arrowFeatures(schema))
	files := map[string]any{"dataset_dict.json": object{"splits": splits}}
	for _, split := range splits {
		var list []any
		for _, shard := range m.Splits[split].Shards {
			list = append(list, object{"filename": path.Base(shard.Path)})
		}
		files[path.Join(split, "dataset_info.json")] = info
		files[path.Join(split, "state.json")] = object{
			"_data_files": list, "_fingerprint": fingerprint(m, split), "_split": split,
			"_format_columns": nil, "_format_kwargs": object{}, "_format_type": nil, "_output_all_columns": false,
		}
	}
	return marshalEach(files)
}

var arrowTypes = map[string]arrow.DataType{
	"uint8": arrow.PrimitiveTypes.Uint8, "uint16": arrow.PrimitiveTypes.Uint16,
	"uint32": arrow.PrimitiveTypes.Uint32, "uint64": arrow.PrimitiveTypes.Uint64,
	"int8": arrow.PrimitiveTypes.Int8, "int16": arrow.PrimitiveTypes.Int16,
	"int32": arrow.PrimitiveTypes.Int32, "int64": arrow.PrimitiveTypes.Int64,
	"float16": arrow.FixedWidthTypes.Float16, "float32": arrow.PrimitiveTypes.Float32, "float64": arrow.PrimitiveTypes.Float64,
	"bool": arrow.FixedWidthTypes.Boolean, stringDType: arrow.BinaryTypes.String,
}

func arrowFeatures(schema Schema) []feature {
	var features []feature
	for _, array := range schema.Arrays {
		if array.DType == npy.Bool {
			array.DType = npy.Uint8 // Arrow would pack bools into bits
		}
		features = append(features, arrayFeature(array))
	}
	if schema.Target != "" {
		features = append(features, targetFeature(schema))
	}
	for _, column := range schema.Columns {
		features = append(features, columnFeature(column))
	}
	return features
}

// arrowSchema carries the features too, so that datasets can open a shard alone.
func arrowSchema(features []feature) *arrow.Schema {
	fields := make([]arrow.Field, len(features))
	for i, f := range features {
		fields[i] = arrow.Field{Name: validText(f.name), Type: f.arrowType(), Nullable: true}
		if f.isTensor() {
			fields[i].Metadata = arrow.NewMetadata(
				[]string{"ARROW:extension:name", "ARROW:extension:metadata"},
				[]string{fmt.Sprintf("datasets.features.features.Array%dDExtensionType", len(f.shape)), compactJSON([]any{f.shape, f.dtype})})
		}
	}
	return arrow.NewSchema(fields, new(arrow.NewMetadata([]string{"huggingface"}, []string{compactJSON(object{"info": datasetInfo(features)})})))
}

func (f feature) arrowType() arrow.DataType {
	switch {
	case f.isTensor():
		nested := arrowTypes[f.dtype]
		for range f.shape {
			nested = arrow.ListOf(nested)
		}
		return nested
	case len(f.shape) > 0:
		return arrow.FixedSizeListOf(int32(f.shape[0]), f.item().arrowType())
	}
	return arrowTypes[f.dtype]
}

func compactJSON(v any) string {
	text, _ := json.Marshal(v, json.Deterministic(true)) // only valid strings and numbers come here
	return string(text)
}
