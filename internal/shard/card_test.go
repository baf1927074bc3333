package shard

import (
	"encoding/json/v2"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"fmriprep-go/internal/manifest"
)

type header struct {
	Configs []struct {
		Description string
		DataFiles   []struct {
			Split string
			Path  []string
		} `yaml:"data_files"`
	}
	Info struct {
		Features []object
	} `yaml:"dataset_info"`
}

func parseCard(t rapid.TB, card []byte) (h header, body string) {
	text, body, _ := strings.Cut(strings.TrimPrefix(string(card), "---\n"), "\n---\n")
	if err := yaml.Load([]byte(text), &h); err != nil {
		t.Fatal(err)
	}
	return h, body
}

func TestCardListsSplitsByNamesThatLoadDatasetAccepts(t *testing.T) {
	schema, _ := example(t)
	for splits, want := range map[string]string{
		"all":            "train=all/all-000000.tar",
		"val 1":          "1=1/1-000000.tar val=val/val-000000.tar",
		"all all_ train": "all__=all/all-000000.tar all_=all_/all_-000000.tar train=train/train-000000.tar",
		"ALL":            "ALL_=ALL/ALL-000000.tar",
	} {
		h, _ := parseCard(t, Card(schema, describe(Tar{}, schema, 3, nil, strings.Fields(splits)...)))
		var got []string
		for _, files := range h.Configs[0].DataFiles {
			got = append(got, files.Split+"="+strings.Join(files.Path, ","))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the splits %s are listed as %s, want %s", splits, got, want)
		}
	}
}

func TestCardTellsCountsDecodingAndDrops(t *testing.T) {
	schema, _ := example(t)
	for name, line := range map[string]string{
		"tar":      `x = clip["bold.npy"].astype("float32") * 0.5 - 3`,
		"arrow":    `x = clip["bold"].astype("float32") * 0.5 - 3`,
		"tfrecord": `x = tf.cast(tf.reshape(tf.io.decode_raw(clip["bold"], tf.float16), (2, 3)), tf.float32) * 0.5 - 3`,
	} {
		format, _ := Find(name)
		m := describe(format, schema, 3, nil, "test", "train")
		m.Arrays["bold"] = manifest.Array{Scale: 0.5, Offset: -3}
		m.Dropped = map[string]int{"past_end_of_run": 7}
		_, body := parseCard(t, Card(schema, m))
		for _, want := range []string{
			line, m.CommandLine, "| train | 3 | 2 | 1 | 1 |", "| past_end_of_run | 7 |",
			"| bold | (2, 3) | float16 | `stored * 0.5 - 3` |", "| mean | (3,) | float32 | `stored` |",
		} {
			if !strings.Contains(body, want) || strings.Contains(body, "empty") {
				t.Errorf("the card lacks %s, or has the empty split:\n%s", want, body)
			}
		}
	}
}

func TestCardHeaderKeepsAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"no", "1_0", "a\n---\nb: c", "*x", "null"})).Draw(t, "text")
		schema, _ := example(t)
		schema.Classes = []string{text, text}
		h, _ := parseCard(t, Card(schema, describe(Tar{}, schema, 3, nil, "train")))
		want := object{"name": "target.cls", "dtype": object{"class_label": object{"names": object{"0": text, "1": text + " (1)"}}}}
		if got := h.Info.Features[3]; !reflect.DeepEqual(got, want) {
			t.Fatalf("the target is %q, want %q", got, want)
		}
	})
}

func TestCardBodyKeepsTextAsText(t *testing.T) {
	schema, _ := example(t)
	schema.Arrays[0].Name = "a|\"<b>\n# _c_"
	m := describe(Arrow{}, schema, 3, nil, "train")
	m.CommandLine = "fmriprep-go clips --where 'a=\n```\n'"
	_, body := parseCard(t, Card(schema, m))
	for _, want := range []string{`| a\|"\<b\> \# \_c\_ |`, `clip["a|\"<b>\n# _c_"]`, "````sh\n" + m.CommandLine + "\n````\n"} {
		if !strings.Contains(body, want) {
			t.Errorf("the card lacks %s:\n%s", want, body)
		}
	}
}

func TestExtras(t *testing.T) {
	schema, _ := example(t)
	schema.Columns = schema.Columns[:2]
	for name, want := range map[string]map[string]string{
		"tfrecord": {},
		"tar": {"val/shardindex.json": `{"__kind__":"wids-shard-index-v1",` +
			`"shardlist":[{"filesize":5,"nsamples":3,"url":"val-000000.tar"}],"wids_version":1}`},
		"arrow": {
			"dataset_dict.json": `{"splits":["val"]}`,
			"val/dataset_info.json": `{"features":{"bold":{"_type":"Array2D","dtype":"float16","shape":[2,3]},` +
				`"key":{"_type":"Value","dtype":"string"},"mean":{"_type":"Sequence","feature":{"_type":"Value","dtype":"float32"},"length":3},` +
				`"start":{"_type":"Value","dtype":"int64"},"target":{"_type":"ClassLabel","names":["fear","no","story"]}}}`,
			"val/state.json": `{"_data_files":[{"filename":"val-000000.arrow"}],"_fingerprint":"28a41179400a2102","_format_columns":null,` +
				`"_format_kwargs":{},"_format_type":null,"_output_all_columns":false,"_split":"val"}`,
		},
	} {
		format, _ := Find(name)
		files, err := format.Extras(schema, describe(format, schema, 3, []byte("shard"), "val"))
		if err != nil || len(files) != len(want) {
			t.Fatalf("%s has the extras %v (%v)", name, slices.Collect(maps.Keys(files)), err)
		}
		for file, text := range files {
			var content any
			if err := json.Unmarshal(text, &content); err != nil || compactJSON(content) != want[file] {
				t.Errorf("%s is %s (%v), want %s", file, compactJSON(content), err, want[file])
			}
		}
	}
}

func TestOtherShardsChangeTheKeyOfLoadDatasetsCache(t *testing.T) {
	schema, _ := example(t)
	a, _ := parseCard(t, Card(schema, describe(Tar{}, schema, 3, []byte("a"), "train")))
	b, _ := parseCard(t, Card(schema, describe(Tar{}, schema, 3, []byte("b"), "train")))
	if a.Configs[0].Description == b.Configs[0].Description {
		t.Errorf("both cards say %q", a.Configs[0].Description)
	}
}
