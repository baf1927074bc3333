package shard

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/internal/manifest"
)

// snippet returns Python that loads the first array and the target of one clip.
func snippet(schema Schema, m *manifest.Manifest, splits []string) string {
	split := splits[0]
	if slices.Contains(splits, "train") {
		split = "train"
	}
	array := schema.Arrays[0]
	var code recipe
	switch m.Format {
	case Arrow{}.Name():
		code = arrowRecipe(array, split)
	case TFRecord{}.Name():
		code = tfrecordRecipe(schema, split)
	default:
		code = tarRecipe(schema, split)
	}
	if arithmetic := decoding(m.Arrays[array.Name]); arithmetic != "" {
		code.signal = fmt.Sprintf(code.toFloat, code.signal) + arithmetic
	}
	lines, shown := []string{code.setup, "for clip in clips:", "    x = " + code.signal}, "x.shape"
	if schema.Target != "" {
		lines, shown = append(lines, "    y = clip["+pythonText(code.target)+"]"), "x.shape, y"
	}
	return strings.Join(append(lines, "    print("+shown+")", "    break"), "\n")
}

// recipe is a format's part of the snippet.
type recipe struct {
	// setup defines clips, and signal is an expression of clip.
	setup, signal string
	// toFloat wraps an expression, and target is a key of clip.
	toFloat, target string
}

const numpyToFloat = `%s.astype("float32")`

func shardList(split, extension string) string {
	return fmt.Sprintf("shards = sorted(glob.glob(%s))\n", pythonText(split+"/*."+extension))
}

func tarRecipe(schema Schema, split string) recipe {
	target := classMember
	if schema.Target == manifest.Value {
		target = valueMember
	}
	return recipe{
		setup: "import glob\nimport webdataset as wds\n\n" + shardList(split, Tar{}.Name()) +
			"clips = wds.WebDataset(shards, shardshuffle=len(shards)).decode()",
		// webdataset lowers the case of members' names.
		signal:  "clip[" + pythonText(strings.ToLower(schema.Arrays[0].Name)+".npy") + "]",
		toFloat: numpyToFloat, target: target,
	}
}

func arrowRecipe(array Array, split string) recipe {
	return recipe{
		setup:   "import datasets\n\nclips = datasets.load_from_disk(\".\")[" + pythonText(split) + "].with_format(\"numpy\")",
		signal:  "clip[" + pythonText(array.Name) + "]",
		toFloat: numpyToFloat, target: TargetColumn,
	}
}

func tfrecordRecipe(schema Schema, split string) recipe {
	array := schema.Arrays[0]
	entry := func(name, dtype string) string {
		return fmt.Sprintf("    %s: tf.io.FixedLenFeature([], tf.%s),\n", pythonText(name), dtype)
	}
	features := entry(array.Name, stringDType)
	if schema.Target != "" {
		features += entry(TargetColumn, targetFeature(schema).dtype)
	}
	return recipe{
		setup: "import glob\nimport tensorflow as tf\n\nfeatures = {\n" + features + "}\n" + shardList(split, TFRecord{}.Name()) +
			"clips = tf.data.TFRecordDataset(shards).map(lambda record: tf.io.parse_single_example(record, features))",
		signal:  fmt.Sprintf("tf.reshape(tf.io.decode_raw(clip[%s], tf.%s), %s)", pythonText(array.Name), array.DType, pythonTuple(array.Shape)),
		toFloat: "tf.cast(%s, tf.float32)", target: TargetColumn,
	}
}

// pythonText returns a string literal: Python reads every escape that Go writes.
func pythonText(text string) string { return strconv.Quote(text) }

func pythonTuple(shape []int) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return strings.NewReplacer("[", "(", " ", ", ", "]", ")").Replace(fmt.Sprint(shape))
}
