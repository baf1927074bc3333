package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"
)

const (
	configFlag     = "config"
	maxConfigBytes = 16 << 20
)

// addConfigFlag adds --config, which is applied before the command runs. A jobCommand has it already.
func addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().String(configFlag, "", "read options from this YAML `FILE`, by their flags' names; flags win")
	_ = cmd.MarkFlagFilename(configFlag, "yaml", "yml") // the flag exists
}

// applyConfig sets each flag that the file of --config names and the command line does not.
func applyConfig(cmd *cobra.Command) error {
	flags := cmd.Flags()
	defer flags.Visit(forgetIfOff)
	if !flags.Changed(configFlag) {
		return nil
	}
	path := flags.Lookup(configFlag).Value.String()
	options, err := readConfig(path)
	if err != nil {
		return usagef("--config %s: %w", path, err)
	}
	var seen []string
	for pair := range slices.Chunk(options, 2) {
		key, value := pair[0], pair[1]
		if slices.Contains(seen, key.Value) {
			return usagef("%s, line %d: %q is given twice", path, key.Line, key.Value)
		}
		seen = append(seen, key.Value)
		if err := applyOption(cmd, key.Value, value); err != nil {
			return usagef("%s, line %d: %w", path, key.Line, err)
		}
	}
	return nil
}

// forgetIfOff lets a switch that was turned off, such as the file's jitter by
// --jitter=false, pass where turning it on has no meaning.
func forgetIfOff(flag *pflag.Flag) {
	if flag.Value.Type() == "bool" && flag.Value.String() == flag.DefValue {
		flag.Changed = false
	}
}

// readConfig returns the file's keys and values, alternating.
func readConfig(path string) ([]*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxConfigBytes}
	decoder := yaml.NewDecoder(limited)
	var document yaml.Node
	if err = decoder.Decode(&document); err == nil {
		if err = decoder.Decode(new(yaml.Node)); err == nil {
			return nil, errors.New("it holds several YAML documents")
		}
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("it has over %s", formatBytes(maxConfigBytes))
	case !errors.Is(err, io.EOF):
		return nil, err
	case len(document.Content) == 0 || isNull(document.Content[0]):
		return nil, nil
	case document.Content[0].Kind != yaml.MappingNode:
		return nil, errors.New("it must map names of flags to values, as in `seed: 1`")
	}
	return document.Content[0].Content, nil
}

func applyOption(cmd *cobra.Command, name string, value *yaml.Node) error {
	flags := cmd.Flags()
	flag := flags.Lookup(name)
	if flag == nil || name == configFlag || name == "help" {
		if meant := strings.ReplaceAll(strings.TrimLeft(name, "-"), "_", "-"); meant != name && flags.Lookup(meant) != nil {
			return fmt.Errorf("%s has no option %q; write %s", cmd.Name(), name, meant)
		}
		return fmt.Errorf("%s has no option %q", cmd.Name(), name)
	}
	texts, err := optionValues(flag, resolveAlias(value))
	if err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	if flag.Changed {
		return nil
	}
	for _, text := range texts {
		if err := flags.Set(name, text); err != nil {
			return err
		}
	}
	return nil
}

// optionValues returns what a flag would be given, once for each time.
func optionValues(flag *pflag.Flag, node *yaml.Node) ([]string, error) {
	var texts []string
	var err error
	if node.Kind == yaml.MappingNode {
		texts, err = namedValues(node)
	} else {
		texts, err = scalars(node)
	}
	if _, repeatable := flag.Value.(pflag.SliceValue); err != nil || repeatable || node.Kind == yaml.ScalarNode {
		return texts, err
	}
	// Some flags take one list with commas, such as --shards and --split-ratio.
	placeholder, _ := pflag.UnquoteUsage(flag)
	if flag.Value.Type() != "string" || strings.HasPrefix(placeholder, "DIR") || strings.HasPrefix(placeholder, "FILE") {
		return nil, errors.New("takes a single value")
	}
	return []string{strings.Join(texts, ",")}, nil
}

// namedValues turns {a: x, b: [y, z]} into a=x and b=y,z.
func namedValues(mapping *yaml.Node) ([]string, error) {
	var texts []string
	for pair := range slices.Chunk(mapping.Content, 2) {
		values, err := scalars(resolveAlias(pair[1]))
		if err != nil {
			return nil, err
		}
		texts = append(texts, resolveAlias(pair[0]).Value+"="+strings.Join(values, ","))
	}
	return texts, nil
}

// scalars returns a value, or a list's values, as they are spelled.
func scalars(node *yaml.Node) ([]string, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	texts := make([]string, len(items))
	for i, item := range items {
		switch item = resolveAlias(item); {
		case item.Kind != yaml.ScalarNode:
			return nil, errors.New("is nested too deeply; put quotes around text that starts with { or [")
		case isNull(item):
			return nil, errors.New("has no value")
		}
		texts[i] = item.Value
	}
	return texts, nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
