package slurm

import (
	"fmt"
	"regexp"
	"strings"
)

// valueless are the short options that another may follow in one word, as in -vH.
const valueless = "hHOQsvVW"

// A flag is an option of sbatch. Its short name may be "".
type flag struct{ long, short string }

var dependency = flag{"dependency", "d"}

// refused are the options that would break a chain.
var refused = []struct {
	reason string
	flags  []flag
}{
	{"the number of tasks sets the arrays", []flag{{"array", "a"}}},
	{"each job has its own script and working folder", []flag{{"wrap", ""}, {"chdir", "D"}}},
	{"the jobs are found by their name, user and cluster", []flag{{"job-name", "J"}, {"uid", ""}, {"clusters", "M"}}},
	{"each task appends to its own log", []flag{{"output", "o"}, {"error", "e"}, {"open-mode", ""}}},
	{"sbatch must return a job id at once", []flag{
		{"wait", "W"}, {"quiet", "Q"}, {"test-only", ""}, {"help", "h"}, {"usage", ""}, {"version", "V"},
	}},
}

var (
	spacedValue  = regexp.MustCompile(`(?s)^(--[\w-]+|-\w+)\s+(.*)`)
	bareName     = regexp.MustCompile(`^(--[\w-]+|-[A-Za-z])$`)
	optionStart  = regexp.MustCompile(`^--?[A-Za-z]`)
	secondOption = regexp.MustCompile(`\s--?[A-Za-z]`)
)

// CheckOptions reports the first of [Chain.Options] that is malformed or would break a chain.
func CheckOptions(options []string) error {
	_, err := parseOptions(options)
	return err
}

// parseOptions turns each option into one argument, with its value attached:
// sbatch would take a word by itself for the name of a script.
func parseOptions(options []string) ([]string, error) {
	var args []string
	for _, option := range options {
		option = strings.TrimSpace(option)
		switch last := len(args) - 1; {
		case optionStart.MatchString(option):
			if secondOption.MatchString(option) && !strings.HasPrefix(option, "--comment") {
				return nil, fmt.Errorf("%q holds several sbatch options: give each by itself", option)
			}
			if match := spacedValue.FindStringSubmatch(option); match != nil {
				option = attach(match[1], match[2])
			}
			args = append(args, option)
		case last >= 0 && bareName.MatchString(args[last]) && option != "":
			args[last] = attach(args[last], option)
		default:
			return nil, fmt.Errorf("%q is not an sbatch option such as --partition=NAME", option)
		}
	}
	for _, arg := range args {
		if err := checkAllowed(arg); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func attach(name, value string) string {
	if strings.HasPrefix(name, "--") {
		return name + "=" + value
	}
	return name + value
}

func checkAllowed(arg string) error {
	for _, group := range refused {
		for _, f := range group.flags {
			if f.setBy(arg) {
				return fmt.Errorf("sbatch's --%s cannot be used (%q): %s", f.long, arg, group.reason)
			}
		}
	}
	return nil
}

// setBy follows getopt: a long name may be abbreviated, and short ones run together.
func (f flag) setBy(arg string) bool {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, _, _ := strings.Cut(long, "=")
		return strings.HasPrefix(f.long, name)
	}
	rest := strings.TrimLeft(arg[1:], valueless)
	letters := arg[1:min(len(arg), len(arg)-len(rest)+1)]
	return f.short != "" && strings.Contains(letters, f.short)
}
