package fetch

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	hidden = "***"
	// secretValue is a shell word, or the rest of a quoted one.
	secretValue = `(?:"[^"]*"|'[^']*'|[^\s'"]+)`
)

var (
	hostAndPort = regexp.MustCompile(`^(\[[^\]]*\]|[^:]*)(:\d+)?$`)
	urlInText   = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://[^\s'"]*`)
	queryInText = regexp.MustCompile(`\?[^\s'"=]*=[^\s'"]*`)
	// secretInText's first group is what announces a secret.
	secretInText = regexp.MustCompile(`(?i)(` +
		`authorization['"]?\s*[:=]\s*(?:(?:bearer|basic|token)\\?\s+)?` +
		`|\bbearer\\?\s+` +
		`|(?:token|secret|password|(?:api|access)[_-]?key)[:=]\s*` +
		`|--[\w-]*(?:token|secret|password|key)\s+` +
		`|\s(?:-u\s*|--user[\s=]+)['"]?[^\s:'"]*:` +
		`)` + secretValue)
)

// Display returns a location as logs and errors may show it: a URL without
// credentials, query or fragment; a pipe's command quoted, with its secrets hidden.
func Display(location string) string {
	switch {
	case IsPipe(location):
		return pipePrefix + strconv.Quote(redact(location[len(pipePrefix):]))
	case IsStdin(location):
		return "standard input"
	}
	return Label(location)
}

// Label returns a location as a manifest may keep it: like [Display], but a
// pipe is only a hash of its command, and standard input is "-".
func Label(location string) string {
	switch {
	case IsPipe(location):
		sum := sha256.Sum256([]byte(location[len(pipePrefix):]))
		return fmt.Sprintf("%s%x", pipePrefix, sum[:8])
	case IsLocal(location) || IsStdin(location):
		return location
	case strings.HasPrefix(location, hubPrefix): // has no query: ? and # belong to the name
		return queryInText.ReplaceAllString(location, "")
	}
	return stripURL(location)
}

// stripURL removes credentials, query and fragment. It works on the text,
// since a URL that does not parse is shown in an error too.
func stripURL(address string) string {
	name, rest, _ := strings.Cut(address, "://")
	authority, _ := cutQuery(rest)
	authority, _, _ = strings.Cut(authority, "/")
	at := strings.LastIndexByte(authority, '@')
	if !hostAndPort.MatchString(authority[at+1:]) { // a password with a raw /, ? or #
		at = strings.LastIndexByte(rest, '@')
		if strings.Contains(rest[:at+1], "?") { // or a port such as $PORT, and an @ in the query
			return name + "://" + hidden
		}
	}
	rest, _ = cutQuery(rest[at+1:])
	return name + "://" + rest
}

// redact hides the secrets in a command, or in what a program or server said.
func redact(text string) string {
	text = urlInText.ReplaceAllStringFunc(text, stripURL)
	text = queryInText.ReplaceAllString(text, "")
	text = secretInText.ReplaceAllString(text, "${1}"+hidden)
	if token := hubToken(); token != "" {
		text = strings.ReplaceAll(text, token, hidden)
	}
	return text
}
