package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// setFlagHeadings divides a long list of flags in the help. headings maps the
// first flag of each part, in the order of their adding, to its title.
func setFlagHeadings(cmd *cobra.Command, headings map[string]string) {
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		var text strings.Builder
		fmt.Fprintf(&text, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		var titles []string
		var parts []*pflag.FlagSet
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if title, starts := headings[flag.Name]; starts || parts == nil {
				titles, parts = append(titles, title), append(parts, new(pflag.FlagSet))
			}
			parts[len(parts)-1].AddFlag(flag)
		})
		for i, part := range parts {
			fmt.Fprintf(&text, "\n%s:\n%s", titles[i], part.FlagUsages())
		}
		_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
		return err
	})
}
