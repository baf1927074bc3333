package slurm

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^(-[\w@%+:,./=-]*|[\w@%+:,./-]+)$`)

// Quote returns a command line from which a POSIX shell reads exactly these
// words. They may hold any byte but zero.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(word)
	}
	return strings.Join(quoted, " ")
}

// quoteWord gives printable UTF-8 in which every line after the first starts
// with a quote, so that none can end a here-document or be a directive to sbatch.
// (mvdan.cc/sh refuses newlines and stray bytes in POSIX mode.)
func quoteWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	var quoted strings.Builder
	for word != "" {
		r, size := utf8.DecodeRuneInString(word)
		switch {
		case r == '\'':
			quoted.WriteString(`'\''`)
		case r == '\n':
			quoted.WriteString("\n''")
		case r == utf8.RuneError || !unicode.IsPrint(r):
			for _, b := range []byte(word[:size]) {
				fmt.Fprintf(&quoted, `'"$(printf '\%03o')"'`, b)
			}
		default:
			quoted.WriteRune(r)
		}
		word = word[size:]
	}
	return "'" + quoted.String() + "'"
}
