package cmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/slurm"
)

// flagRule says that flags have a meaning only where a condition holds.
type flagRule struct {
	flags string // names, separated by spaces
	holds bool
	// unless completes "--FLAG has no meaning ", as in "without --mode event".
	unless string
}

// checkFlags returns a usage error for the first flag that was given, on the
// command line or in --config, against its rule.
func checkFlags(cmd *cobra.Command, rules []flagRule) error {
	for _, rule := range rules {
		for name := range strings.FieldsSeq(rule.flags) {
			if !rule.holds && cmd.Flags().Changed(name) {
				return usagef("--%s has no meaning %s", name, rule.unless)
			}
		}
	}
	return nil
}

// choice is a flag's value that must be one of a few words.
type choice struct {
	value   *string
	choices []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Set(text string) error {
	if !slices.Contains(c.choices, text) {
		return fmt.Errorf("choose from %s", strings.Join(c.choices, ", "))
	}
	*c.value = text
	return nil
}

// addChoiceFlag adds a flag that takes one of choices, which the help and the
// shell's completion list. initial may be "".
func addChoiceFlag(cmd *cobra.Command, value *string, name, initial string, choices []string, usage string) {
	*value = initial
	cmd.Flags().Var(choice{value, choices}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// workerCount is the value of --workers; 0 means not given.
type workerCount int

const maxWorkers = 4096

func (w *workerCount) String() string { return strconv.Itoa(int(*w)) }
func (w *workerCount) Type() string   { return "N" }

func (w *workerCount) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxWorkers {
		return fmt.Errorf("give a number from 1 to %d", maxWorkers)
	}
	*w = workerCount(n)
	return nil
}

func (w *workerCount) orGranted() int {
	if *w == 0 {
		return slurm.GrantedCPUs()
	}
	return int(*w)
}

// addWorkersFlag adds --workers, for withEnv. A jobCommand has it already.
func addWorkersFlag(cmd *cobra.Command, workers *workerCount) {
	cmd.Flags().Var(workers, "workers", "threads to use; never changes the result (default: the CPUs granted)")
}

// checkFolder returns a usage error unless a flag's value can name a folder to write in.
func checkFolder(flag, value string) error {
	switch {
	case value == "":
		return usagef("--%s is empty", flag)
	case !fetch.IsLocal(value) || strings.HasPrefix(value, "file://"):
		return usagef("--%s must be the path of a folder, not %s", flag, fetch.Display(value))
	}
	return nil
}
