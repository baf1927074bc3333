package shard

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
)

// cardHeader returns the YAML by which Hugging Face finds the shards and types their columns.
func cardHeader(schema Schema, m *manifest.Manifest) []byte {
	var files []*yaml.Node
	splits := filledSplits(m)
	for _, split := range splits {
		var paths []*yaml.Node
		for _, shard := range m.Splits[split].Shards {
			paths = append(paths, yamlText(shard.Path))
		}
		files = append(files, yamlMap("split", yamlText(hubSplit(split, splits))).with("path", yamlList(paths...)).Node)
	}
	config := yamlMap("config_name", yamlText("default")).
		with("description", yamlText("fingerprint "+fingerprint(m, splits...))).
		with("data_files", yamlList(files...))
	header := yamlMap("pretty_name", yamlText(m.Dataset+" clips")).with("configs", yamlList(config.Node))
	if m.Format == (Tar{}).Name() {
		header.with("dataset_info", yamlMap("features", tarFeatures(schema)).Node)
	}
	text, _ := yaml.Dump(header.Node, yaml.WithLineWidth(-1)) // only valid strings and numbers come here
	return text
}

// hubSplit returns a split's name for load_dataset, to which "all" is a keyword.
func hubSplit(split string, splits []string) string {
	if !strings.EqualFold(split, "all") {
		return split
	}
	if split == "all" && !slices.Contains(splits, "train") {
		return "train"
	}
	for slices.Contains(splits, split) {
		split += "_"
	}
	return split
}

// tarFeatures spares load_dataset from guessing the types by the first five
// clips, which fails where later clips have other fields.
func tarFeatures(schema Schema) *yaml.Node {
	var features, fields []*yaml.Node
	for _, array := range schema.Arrays {
		features = append(features, arrayFeature(array).yamlNamed(array.Name+".npy"))
	}
	for _, column := range schema.Columns {
		f := columnFeature(column)
		if column.Kind == field.Nested {
			f.dtype = "json"
		}
		fields = append(fields, f.yamlNamed(column.Name))
	}
	features = append(features, yamlMap("name", yamlText(metaMember)).with("struct", yamlList(fields...)).Node)
	switch schema.Target {
	case manifest.Class:
		features = append(features, targetFeature(schema).yamlNamed(classMember))
	case manifest.Value:
		features = append(features, targetFeature(schema).yamlNamed(valueMember))
	}
	text := feature{dtype: stringDType}
	return yamlList(append(features, text.yamlNamed("__key__"), text.yamlNamed("__url__"))...)
}

func (f feature) yamlNamed(name string) *yaml.Node {
	named := yamlMap("name", yamlText(name))
	named.Content = append(named.Content, f.yaml().Content...)
	return named.Node
}

// yaml returns f as a dataset card spells it. The first key tells its type.
func (f feature) yaml() mapping {
	switch {
	case f.classes != nil:
		names := &yaml.Node{Kind: yaml.MappingNode}
		for id, name := range f.classes {
			names.Content = append(names.Content, yamlText(strconv.Itoa(id)), yamlText(name))
		}
		return yamlMap("dtype", yamlMap("class_label", yamlMap("names", names).Node).Node)
	case f.isTensor():
		shape := yamlList()
		shape.Style = yaml.FlowStyle
		for _, length := range f.shape {
			shape.Content = append(shape.Content, yamlWord(strconv.Itoa(length)))
		}
		tensor := yamlMap("shape", shape).with("dtype", yamlWord(f.dtype))
		return yamlMap("dtype", yamlMap(fmt.Sprintf("array%d_d", len(f.shape)), tensor.Node).Node)
	case len(f.shape) > 0:
		return yamlMap("sequence", f.item().yaml().Node).with("length", yamlWord(strconv.Itoa(f.shape[0])))
	}
	return yamlMap("dtype", yamlWord(f.dtype))
}

// mapping is a YAML mapping that keeps its keys in the order given.
type mapping struct{ *yaml.Node }

func yamlMap(key string, value *yaml.Node) mapping {
	return mapping{&yaml.Node{Kind: yaml.MappingNode}}.with(key, value)
}

func (m mapping) with(key string, value *yaml.Node) mapping {
	m.Content = append(m.Content, yamlWord(key), value)
	return m
}

func yamlList(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// yamlWord is a number or a word of this program's own.
func yamlWord(word string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: word} }

// yamlText is quoted on one line, so that no version of YAML reads it as anything but a string.
func yamlText(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: validText(text)}
}
