package mix

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxItems     = math.MaxInt32 // in all sources together
	maxEpochSize = 1 << 30
	maxEpochs    = 100_000 // in one output
)

// Options are the settings of the sample command, as the flags in their tags give them.
type Options struct {
	// Sources are NAME=PATH, and Fractions NAME=F.
	Sources   []string `json:"source"`
	Fractions []string `json:"fraction"`

	EpochSize  int   `json:"epoch-size"`
	Ranks      int   `json:"ranks"`
	Epochs     int   `json:"epochs"`
	FirstEpoch int   `json:"first-epoch"`
	Seed       int64 `json:"seed"`

	// Replacement is auto, always, or names of sources.
	Replacement    []string `json:"replacement"`
	BatchByDataset bool     `json:"batch-by-dataset"`
	BatchSize      int      `json:"batch-size"`

	// Each of these is COLUMN, for every source that has none of its own, or NAME=COLUMN.
	WeightColumn  []string `json:"weight-column,omitempty"`
	Balance       []string `json:"balance,omitempty"`
	GroupBy       []string `json:"group-by,omitempty"`
	BatchByLength []string `json:"batch-by-length,omitempty"`
}

// stepSize returns how many items all ranks take in one step.
func (o *Options) stepSize() int { return o.Ranks * o.BatchSize }

// resolve checks the options, and returns what they say of each source.
func (o *Options) resolve() ([]*source, error) {
	if err := o.checkSizes(); err != nil {
		return nil, err
	}
	sources, err := parseSources(o.Sources)
	if err != nil {
		return nil, err
	}
	return sources, cmp.Or(o.assignQuotas(sources), o.assignColumns(sources), o.assignReplacement(sources))
}

func (o *Options) checkSizes() error {
	for _, size := range []struct {
		flag               string
		value, least, most int
	}{
		{"epoch-size", o.EpochSize, 1, maxEpochSize},
		{"ranks", o.Ranks, 1, maxEpochSize},
		{"batch-size", o.BatchSize, 1, maxEpochSize},
		{"epochs", o.Epochs, 1, maxEpochs},
		{"first-epoch", o.FirstEpoch, 0, 1e9},
	} {
		if size.value < size.least || size.value > size.most {
			return fmt.Errorf("--%s is %d, but must be from %d to %d", size.flag, size.value, size.least, size.most)
		}
	}
	if step := o.stepSize(); o.EpochSize%step != 0 {
		return fmt.Errorf("--epoch-size %d must be a multiple of --ranks %d times --batch-size %d, such as %d",
			o.EpochSize, o.Ranks, o.BatchSize, (o.EpochSize/step+1)*step)
	}
	return nil
}

// sourceName is compiled on first use, since its Unicode classes would slow every start.
var sourceName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`) })

func parseSources(given []string) ([]*source, error) {
	if len(given) == 0 {
		return nil, errors.New("name at least one source with --source NAME=PATH")
	}
	var sources []*source
	for i, text := range given {
		name, location, _ := strings.Cut(text, "=")
		switch {
		case !sourceName().MatchString(name) || location == "": // the text may be a URL with a secret, so it is not shown
			return nil, fmt.Errorf("--source number %d must be NAME=PATH, with a NAME of letters, digits, dots, _ and -", i+1)
		case name == "auto" || name == "always":
			return nil, fmt.Errorf("--source cannot be named %s, which is a value of --replacement", name)
		case slices.ContainsFunc(sources, func(s *source) bool { return s.Name == name }):
			return nil, fmt.Errorf("--source %s is given twice", name)
		}
		sources = append(sources, &source{Name: name, location: location})
	}
	return sources, nil
}

func findSource(sources []*source, flag, name string) (int, error) {
	var names []string
	for i, s := range sources {
		if s.Name == name {
			return i, nil
		}
		names = append(names, s.Name)
	}
	return 0, fmt.Errorf("--%s names %q, but the sources are %s", flag, name, strings.Join(names, ", "))
}

// perSource returns a flag's value for each source, or "" where it has none.
func perSource(sources []*source, flag string, given []string) ([]string, error) {
	values := make([]string, len(sources))
	var common string
	for _, text := range given {
		place, value := &common, text
		if name, own, named := strings.Cut(text, "="); named {
			i, err := findSource(sources, flag, name)
			if err != nil {
				return nil, err
			}
			place, value = &values[i], own
		}
		switch {
		case value == "":
			return nil, fmt.Errorf("--%s %q has no value", flag, text)
		case *place != "":
			return nil, fmt.Errorf("--%s is both %s and %s for the same source", flag, *place, value)
		}
		*place = value
	}
	for i := range values {
		values[i] = cmp.Or(values[i], common)
	}
	return values, nil
}

func (o *Options) fractions(sources []*source) ([]*big.Rat, error) {
	if len(sources) == 1 && len(o.Fractions) == 0 {
		return []*big.Rat{big.NewRat(1, 1)}, nil
	}
	texts, err := perSource(sources, "fraction", o.Fractions)
	if err != nil {
		return nil, err
	}
	fractions := make([]*big.Rat, len(sources))
	for i, text := range texts {
		if text == "" {
			return nil, fmt.Errorf("source %s needs --fraction %[1]s=F; 0 leaves it out", sources[i].Name)
		}
		if fractions[i], err = parseFraction(text); err != nil {
			return nil, fmt.Errorf("--fraction of %s: %w", sources[i].Name, err)
		}
	}
	return fractions, nil
}

func (o *Options) assignQuotas(sources []*source) error {
	fractions, err := o.fractions(sources)
	if err != nil {
		return err
	}
	unit, units := 1, "draws"
	if o.BatchByDataset {
		unit, units = o.stepSize(), "steps"
	}
	shares, err := apportion(fractions, o.EpochSize/unit)
	if err != nil {
		return err
	}
	for i, s := range sources {
		if s.Quota = shares[i] * unit; s.Quota == 0 && fractions[i].Sign() > 0 {
			return fmt.Errorf("the --fraction of %s rounds to none of an epoch's %d %s; raise it or --epoch-size, or make it 0",
				s.Name, o.EpochSize/unit, units)
		}
	}
	return nil
}

func (o *Options) assignColumns(sources []*source) error {
	weights, err1 := perSource(sources, "weight-column", o.WeightColumn)
	classes, err2 := perSource(sources, "balance", o.Balance)
	groups, err3 := perSource(sources, "group-by", o.GroupBy)
	lengths, err4 := perSource(sources, "batch-by-length", o.BatchByLength)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return err
	}
	if len(o.BatchByLength) > 0 && !o.BatchByDataset {
		return errors.New("--batch-by-length needs --batch-by-dataset")
	}
	for i, s := range sources {
		s.columns = columns{weight: weights[i], class: classes[i], group: groups[i], length: lengths[i]}
		if weights[i] != "" && classes[i] != "" {
			return fmt.Errorf("source %s has both --weight-column and --balance; give each source one, as NAME=COLUMN", s.Name)
		}
		s.Replacement = classes[i] != ""
	}
	return nil
}

func (o *Options) assignReplacement(sources []*source) error {
	for _, name := range o.Replacement {
		switch name {
		case "auto":
		case "always":
			for _, s := range sources {
				s.Replacement = true
			}
		default:
			i, err := findSource(sources, "replacement", name)
			if err != nil {
				return fmt.Errorf("%w; it also takes auto and always", err)
			}
			sources[i].Replacement = true
		}
	}
	return nil
}
