package fetch

import (
	"fmt"
	"regexp"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxExpansions    = 1_000_000
	maxExpandedBytes = 512 << 20
)

// shellSyntax is what no brace expansion in a command may span. That keeps
// ${A:-x,y}, { a, b; }, JSON and awk's programs as they were typed.
var shellSyntax = regexp.MustCompile("\\$\\{[^}]*\\}|[\\s'\"`$;|&()<>]")

// expandBraces expands {a,b} and {00..99} as Bash does, but also within quotes.
func expandBraces(pattern string) ([]string, error) {
	var word syntax.Word
	start := 0
	if IsPipe(pattern) {
		for _, span := range shellSyntax.FindAllStringIndex(pattern, -1) {
			word.Parts = append(word.Parts, splitBraces(pattern[start:span[0]])...)
			word.Parts = append(word.Parts, &syntax.Lit{Value: pattern[span[0]:span[1]]})
			start = span[1]
		}
	}
	word.Parts = append(word.Parts, splitBraces(pattern[start:])...)

	var names []string
	size := 0
	for expanded, err := range expand.BracesSeq(nil, &word) {
		if err != nil || len(names) == maxExpansions || size > maxExpandedBytes {
			return nil, fmt.Errorf("the braces expand past the limit of %d names or %d MiB", maxExpansions, maxExpandedBytes>>20)
		}
		name := expanded.Lit()
		names, size = append(names, name), size+len(name)
	}
	return names, nil
}

func splitBraces(text string) []syntax.WordPart {
	word := syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	syntax.SplitBraces(&word)
	return word.Parts
}
