package job

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// FormatVersion is the version of the output layout that this build writes.
const FormatVersion = 1

// Spec is a job's identity: two jobs whose specs agree write the same bytes.
// The Runner fills in FormatVersion, Version and CommandLine.
type Spec struct {
	FormatVersion int    `json:"format_version"`
	Version       string `json:"version"`
	Command       string `json:"command"`
	// CommandLine is for people to read; it holds no secret and is not compared.
	CommandLine string `json:"command_line"`
	// Options holds the settings that shape the output, by flag name.
	Options map[string]jsontext.Value `json:"options"`
	Inputs  []Input                   `json:"inputs"`

	// Late names options that may change until the job has made its plan.
	Late []string `json:"-"`
	// Unverifiable says that an input, such as a pipe, could have changed unnoticed.
	Unverifiable bool `json:"-"`
	// OneShot says that an input can be read only once, so the job cannot resume.
	OneShot bool `json:"-"`
}

// Input identifies a file that a job reads.
type Input struct {
	Name string `json:"name"`
	// Size is -1 where it is unknown.
	Size int64 `json:"size"`
	// Stamp is a modification time or an ETag.
	Stamp string `json:"stamp,omitzero"`
	// Hash covers a small file's content, or a large one's headers and metadata.
	// It is empty until the file has been read.
	Hash string `json:"hash,omitzero"`
}

// NewSpec returns the spec of a command whose options marshal to a JSON object.
func NewSpec(command string, options any, inputs []Input) (Spec, error) {
	spec := Spec{Command: command, Inputs: inputs}
	data, err := json.Marshal(options, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return spec, err
	}
	err = json.Unmarshal(data, &spec.Options)
	return spec, err
}

// Hash returns the checksum of data as manifests spell it.
func Hash(data []byte) string { return FormatHash(xxh3.Hash(data)) }

// FormatHash spells a 64-bit XXH3 sum as manifests do.
func FormatHash(sum uint64) string { return fmt.Sprintf("%016x", sum) }

// differences lists, for people, how s departs from the earlier spec.
func (s Spec) differences(earlier Spec, ignored []string) []string {
	if s.Command != earlier.Command {
		return []string{fmt.Sprintf("the command was %s, now %s", earlier.Command, s.Command)}
	}
	var found []string
	names := maps.Clone(earlier.Options)
	if names == nil {
		names = map[string]jsontext.Value{}
	}
	maps.Copy(names, s.Options)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		was, now := describeOption(earlier.Options[name]), describeOption(s.Options[name])
		if was != now && !slices.Contains(ignored, name) {
			found = append(found, fmt.Sprintf("--%s was %s, now %s", name, was, now))
		}
	}
	return append(found, inputDifferences(earlier.Inputs, s.Inputs)...)
}

func describeOption(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Compact() // an absent option is not valid JSON, and stays empty
	return cmp.Or(string(value), "not set")
}

func inputDifferences(earlier, current []Input) []string {
	remaining := make(map[string]Input, len(earlier))
	for _, input := range earlier {
		remaining[validText(input.Name)] = input
	}
	var found []string
	for _, now := range current {
		was, known := remaining[validText(now.Name)]
		delete(remaining, validText(now.Name))
		switch {
		case !known:
			found = append(found, now.Name+" is a new input")
		case was.Size != now.Size:
			found = append(found, fmt.Sprintf("%s had %d bytes, now %d", now.Name, was.Size, now.Size))
		case was.Hash != now.Hash && was.Hash != "" && now.Hash != "":
			found = append(found, now.Name+" has other content")
		case was.Stamp != now.Stamp:
			found = append(found, now.Name+" has another modification time or ETag")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(remaining)) {
		found = append(found, name+" is no longer an input")
	}
	sameName := func(a, b Input) bool { return validText(a.Name) == validText(b.Name) }
	if len(found) == 0 && !slices.EqualFunc(earlier, current, sameName) {
		found = append(found, "the inputs are in another order")
	}
	return found
}

// validText returns a name as it reads back from JSON.
func validText(name string) string { return string([]rune(name)) }

// conflict is the refusal to touch an output that another job made.
func conflict(out string, differences []string) error {
	const most = 8
	if extra := len(differences) - most; extra > 0 {
		differences = append(differences[:most:most], fmt.Sprintf("and %d more", extra))
	}
	return fmt.Errorf("%s holds the output of another job:\n  %s\nchoose another --out, or pass --overwrite to replace it",
		out, strings.Join(differences, "\n  "))
}
