package join

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
)

// What becomes of a sample that some tree lacks.
const (
	Fail = "fail"
	Skip = "skip"
	Keep = "keep"
)

// Options describe a join. Their JSON is what shapes its output, by flag name.
type Options struct {
	// Source names the trees by its Keys. Its Dataset is always generic.
	dataset.Source
	// Missing is Fail, Skip or Keep.
	Missing string `json:"missing"`
	// Include and Exclude are patterns of extensions; see matches.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Check returns the mistake in the options, if any. It does no I/O.
func (o Options) Check() error {
	_, err := o.settled()
	return err
}

// settled returns the options in their one spelling, or the mistake in them.
func (o Options) settled() (_ Options, err error) {
	o.Dataset = dataset.Generic
	if !slices.Contains([]string{Fail, Skip, Keep}, o.Missing) {
		return o, fmt.Errorf("--missing is %s, %s or %s, not %q", Fail, Skip, Keep, o.Missing)
	}
	if o.Keys, err = cleanKeys(o.Keys); err != nil {
		return o, err
	}
	if o.Include, err = cleanPatterns("--include", o.Include); err != nil {
		return o, err
	}
	o.Exclude, err = cleanPatterns("--exclude", o.Exclude)
	return o, err
}

func cleanKeys(given []string) ([]string, error) {
	if len(given) == 0 {
		return nil, errors.New("--keys is required: name the trees to join, as in --keys video,text")
	}
	keys := make([]string, len(given))
	byPrefix := map[string]string{}
	for i, key := range given {
		keys[i] = path.Clean(strings.TrimSpace(key))
		if keys[i] == "." || !filepath.IsLocal(keys[i]) {
			return nil, fmt.Errorf("--keys: %q is not the name of a folder within the root", key)
		}
		prefix := dataset.TreePrefix(keys[i])
		if other, taken := byPrefix[prefix]; taken {
			return nil, fmt.Errorf("--keys: the names of members would collide, since both %s and %s give ID.%sEXT", other, key, prefix)
		}
		byPrefix[prefix] = key
	}
	return keys, nil
}

// namesCanCollide reports whether members of two trees could get one name, as
// b.txt of the tree a and txt of the tree a.b do. Readers ignore letter case.
func (o Options) namesCanCollide() bool {
	prefix := func(key string) string { return strings.ToLower(dataset.TreePrefix(key)) }
	for _, key := range o.Keys {
		if slices.ContainsFunc(o.Keys, func(other string) bool { return other != key && strings.HasPrefix(prefix(other), prefix(key)) }) {
			return true
		}
	}
	return false
}

func cleanPatterns(flag string, given []string) ([]string, error) {
	var patterns []string
	for _, text := range given {
		pattern := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "."))
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("%s: %q is neither an extension nor a pattern such as 'video.*'", flag, text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// matches reports whether a pattern fits a joined extension, or what follows
// any of its dots: npy, bold.npy, fmri.bold.npy and fmri.* all fit fmri.bold.npy.
func matches(pattern, ext string) bool {
	for rest, more := strings.ToLower(ext), true; more; _, rest, more = strings.Cut(rest, ".") {
		if fits, _ := path.Match(pattern, rest); fits {
			return true
		}
	}
	return false
}
