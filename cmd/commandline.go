package cmd

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/slurm"
)

// commandWords returns a parsed command as arguments: flagWords, then its operands.
func commandWords(cmd *cobra.Command, show func(string) string, omitted ...string) []string {
	words := flagWords(cmd, show, omitted...)
	if cmd.ArgsLenAtDash() >= 0 {
		words = append(words, "--")
	}
	for _, operand := range cmd.Flags().Args() {
		words = append(words, show(operand))
	}
	return words
}

// flagWords returns a parsed command's name, and its flags but those omitted, by
// name. Options from --config are among them. Every value passes through show.
//
// A flag's value must be a pflag.SliceValue, or have a String that its Set accepts.
func flagWords(cmd *cobra.Command, show func(string) string, omitted ...string) []string {
	var given []*pflag.Flag
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != configFlag && !slices.Contains(omitted, flag.Name) {
			given = append(given, flag)
		}
	})
	slices.SortFunc(given, func(a, b *pflag.Flag) int { return strings.Compare(a.Name, b.Name) })
	words := []string{cmd.Name()}
	for _, flag := range given {
		for _, value := range flagValues(flag) {
			switch name := "--" + flag.Name; {
			case flag.NoOptDefVal != "" && value == flag.NoOptDefVal:
				words = append(words, name)
			case flag.NoOptDefVal != "" || len(value) > 1 && value[0] == '-':
				words = append(words, name+"="+show(value))
			default:
				words = append(words, name, show(value))
			}
		}
	}
	return words
}

// flagValues returns what to give a flag, once for each time, to set it as it is.
func flagValues(flag *pflag.Flag) []string {
	text := flag.Value.String()
	if strings.HasSuffix(flag.Value.Type(), "Slice") { // "[a,b]", quoted as CSV
		return []string{text[1 : len(text)-1]}
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{text}
}

// verbatim shows a value with its secrets, for a command that is to be run.
func verbatim(value string) string { return value }

// forManifest shows a value as a published output may hold it.
func forManifest(value string) string {
	name, location := cutLocation(value)
	return name + fetch.Label(location)
}

// forPeople hides a value's secrets. One that has none can still be run.
func forPeople(value string) string {
	name, location := cutLocation(value)
	if !fetch.IsPipe(location) {
		return name + fetch.Label(location)
	}
	scheme, quoted, _ := strings.Cut(fetch.Display(location), ":")
	command, _ := strconv.Unquote(quoted) // Display quoted it
	return name + scheme + ":" + command
}

// cutLocation parts "NAME=" from a URL or pipe that follows it.
func cutLocation(value string) (name, location string) {
	if name, rest, ok := strings.Cut(value, "="); ok && fetch.IsLocal(name) && !fetch.IsLocal(rest) {
		return name + "=", rest
	}
	return "", value
}

// shellCommand returns a line that runs this program with words, from any folder.
func shellCommand(words []string) string {
	line := slurm.Quote(append([]string{os.Args[0]}, words...)...)
	if folder, err := os.Getwd(); err == nil { // without one, only absolute paths work anyway
		line = slurm.Quote("cd", folder) + " && " + line
	}
	return line
}
