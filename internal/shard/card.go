package shard

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"fmriprep-go/internal/manifest"
)

// CardName is the dataset card of an output.
const CardName = "README.md"

// Card returns the dataset card of an output. Call it once the shards have their checksums.
func Card(schema Schema, m *manifest.Manifest) []byte {
	var c card
	c.printf("---\n%s---\n\n# %s clips\n\n", cardHeader(schema, m), markdownText(m.Dataset))
	c.printf("Made by fmriprep-go %s with this command. `manifest.json` has the options, inputs and checksums.\n", markdownText(m.Version))
	c.code("sh", m.CommandLine)
	c.splits(m)
	c.arrays(schema, m)
	c.drops(m)
	if splits := filledSplits(m); len(splits) > 0 {
		c.printf("\n## Loading\n\nRun this in the folder that holds this file.\n")
		c.code("python", snippet(schema, m, splits))
	}
	return c.Bytes()
}

type card struct{ bytes.Buffer }

func (c *card) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *card) splits(m *manifest.Manifest) {
	c.table("Splits", "Split", "Clips", "Runs", "Subjects", "Shards")
	splits := filledSplits(m)
	for _, name := range splits {
		split := m.Splits[name]
		c.row(name, split.Clips, split.Runs, split.Subjects, len(split.Shards))
	}
	if m.SplitBy == "" {
		c.printf("\nNothing is held out.\n")
	} else {
		c.printf("\nNo value of the field %s is in two splits.\n", markdownText(m.SplitBy))
	}
	for _, overlap := range m.Shared {
		c.printf("The splits %s and %s share %d subjects and %d frames.\n",
			markdownText(overlap.Splits[0]), markdownText(overlap.Splits[1]), overlap.Subjects, overlap.Frames)
	}
	for _, name := range splits {
		if alias := hubSplit(name, splits); alias != name && m.Format != (TFRecord{}).Name() {
			c.printf("`load_dataset` calls the split `%s` `%s`.\n", name, alias)
		}
	}
}

func (c *card) arrays(schema Schema, m *manifest.Manifest) {
	c.table("Each clip", "Array", "Shape", "Stored as", "Value")
	for _, array := range schema.Arrays {
		c.row(array.Name, pythonTuple(array.Shape), array.DType, verbatim("`stored"+decoding(m.Arrays[array.Name])+"`"))
	}
	if len(m.Channels) > 0 {
		c.printf("\nThe channels are %s, normalised by `mean` and `std` in `manifest.json`.\n", markdownText(strings.Join(m.Channels, ", ")))
	}
	if m.Mask != "" {
		c.printf("\n%s marks the pixels that hold data.\n", markdownText(m.Mask))
	}
	switch target := m.Target; {
	case target == nil:
	case target.ClassMap != "":
		c.printf("\nThe target is the class of the field %s, by the ids in %s.\n", markdownText(target.Field), markdownText(target.ClassMap))
	default:
		c.printf("\nThe target is the field %s itself.\n", markdownText(target.Field))
	}
	names := make([]string, len(schema.Columns))
	for i, column := range schema.Columns {
		names[i] = markdownText(column.Name)
	}
	c.printf("\nFields: %s. Each split's `index.parquet` lists them for every clip.\n", strings.Join(names, ", "))
}

func (c *card) drops(m *manifest.Manifest) {
	if len(m.Dropped) == 0 {
		c.printf("\nNo clip was dropped.\n")
	} else {
		c.table("Dropped clips", "Reason", "Clips")
		for _, reason := range slices.Sorted(maps.Keys(m.Dropped)) {
			c.row(reason, m.Dropped[reason])
		}
	}
	if len(m.Skipped) > 0 {
		c.printf("\nRuns left out for bad content: %d. `manifest.json` names them.\n", len(m.Skipped))
	}
}

func (c *card) table(title string, heads ...string) {
	c.printf("\n## %s\n\n| %s |\n|%s\n", title, strings.Join(heads, " | "), strings.Repeat(" --- |", len(heads)))
}

// verbatim is Markdown that needs no escaping.
type verbatim string

func (c *card) row(cells ...any) {
	for _, cell := range cells {
		if text, ok := cell.(string); ok {
			cell = markdownText(text)
		}
		c.printf("| %v ", cell)
	}
	c.printf("|\n")
}

// code writes a block whose fence is longer than any run of backticks inside.
func (c *card) code(language, text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	c.printf("\n%s%s\n%s\n%s\n", fence, language, validText(text), fence)
}

// markup matches what Markdown could read as syntax within a line. An underscore inside a word is none.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&$#:@]|\\b_+|_+\\b")

// markdownText returns Markdown that shows text as it is, on one line.
func markdownText(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	return markup.ReplaceAllStringFunc(text, func(run string) string { return `\` + strings.Join(strings.Split(run, ""), `\`) })
}

// decoding returns the arithmetic that turns a stored value into its meaning, such as " * 0.5 - 3".
func decoding(array manifest.Array) (text string) {
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	if array.Scale != 1 {
		text = " * " + number(array.Scale)
	}
	switch {
	case array.Offset > 0:
		text += " + " + number(array.Offset)
	case array.Offset < 0:
		text += " - " + number(-array.Offset)
	}
	return text
}
