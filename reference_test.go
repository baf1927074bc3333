package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fmriprep-go/cmd"
)

const referenceIntro = "# Commands\n\n" +
	"This page is generated from the help: `go test . -run Reference -update`.\n\n" +
	"Results go to standard output; progress, warnings and errors go to standard error. " +
	"The exit status is 0 when done, 1 on failure, 2 for wrong usage, and 130 or 143 after SIGINT or SIGTERM. " +
	"`fmriprep-go completion bash|zsh|fish` prints a completion script, and `fmriprep-go --version` the version. " +
	"[config.md](config.md) describes `--config`.\n\n" +
	"| Command | Job |\n| --- | --- |\n"

func TestReferenceIsCurrent(t *testing.T) {
	const path = "docs/commands.md"
	want := []byte(reference(cmd.NewRoot()))
	if *update {
		if err := os.WriteFile(path, want, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if changes := diff.Diff(path, got, "help", want); changes != nil {
		t.Errorf("%s is stale; run go test . -run Reference -update\n%s", path, changes)
	}
}

func reference(root *cobra.Command) string {
	var contents, sections strings.Builder
	for _, group := range root.Groups() {
		for _, command := range root.Commands() {
			if command.GroupID != group.ID {
				continue
			}
			fmt.Fprintf(&contents, "| [%s](#%[1]s) | %s |\n", command.Name(), command.Short)
			command.DisableFlagsInUseLine = true
			fmt.Fprintf(&sections, "\n## %s\n\n```\n%s\n\n%s\n```\n\n```sh\n%s\n```\n\n| Flag | Default | Meaning |\n| --- | --- | --- |\n",
				command.Name(), command.UseLine(), command.Long, strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")[1:])
			command.Flags().VisitAll(func(flag *pflag.Flag) { sections.WriteString(flagRow(flag)) })
		}
	}
	return referenceIntro + contents.String() + sections.String()
}

func flagRow(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	placeholder, usage := pflag.UnquoteUsage(flag)
	initial := strings.Trim(flag.DefValue, "[]")
	if text, described, ok := strings.CutLast(usage, " (default: "); ok && strings.HasSuffix(described, ")") {
		usage, initial = text, strings.TrimSuffix(described, ")")
	} else if initial == "false" || initial == "0" { // as in the help
		initial = ""
	}
	cell := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "$", `\$`, "\n", " ").Replace
	name := strings.ReplaceAll(strings.TrimSpace(flag.Name+" "+placeholder), "|", `\|`)
	return fmt.Sprintf("| `--%s` | %s | %s |\n", name, cell(initial), cell(usage))
}
