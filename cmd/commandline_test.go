package cmd

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/spf13/cobra"
	"pgregory.net/rapid"
)

type everyKindOfFlag struct {
	Text         string
	Array, Slice []string
	Switch       bool
	Number       float64
	Operands     []string
}

func (o *everyKindOfFlag) parse(t rapid.TB, args []string) *cobra.Command {
	cmd := &cobra.Command{Use: "test"}
	flags := cmd.Flags()
	flags.StringVar(&o.Text, "text", "", "")
	flags.StringArrayVar(&o.Array, "array", nil, "")
	flags.StringSliceVar(&o.Slice, "slice", nil, "")
	flags.BoolVar(&o.Switch, "switch", true, "")
	flags.Float64Var(&o.Number, "number", 0, "")
	addConfigFlag(cmd)
	if err := flags.Parse(args); err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	o.Operands = flags.Args()
	return cmd
}

// Slurm's tasks get their options in this way.
func TestCommandWordsParseBack(t *testing.T) {
	text := rapid.StringMatching(`[-a=, "'\[\]]{0,5}`)
	word := rapid.OneOf(
		rapid.Map(text, func(s string) string { return "--text=" + s }),
		rapid.Map(text, func(s string) string { return "--array=" + s }),
		rapid.SampledFrom([]string{
			"--slice=a,b", `--slice="a,b",c`, "--slice=[ a]", "--slice=", "--switch", "--switch=false",
			"--number=-0.1", "--number=2.8800000001", "--", "operand",
		}),
	)
	rapid.Check(t, func(t *rapid.T) {
		var given, again everyKindOfFlag
		words := commandWords(given.parse(t, rapid.SliceOf(word).Draw(t, "args")), verbatim)
		if again.parse(t, words[1:]); !reflect.DeepEqual(given, again) {
			t.Fatalf("%q gives %#v, want %#v", words, again, given)
		}
	})
}

func TestSecretsAreHidden(t *testing.T) {
	for value, want := range map[string]string{
		"sub!=1,2":                          "sub!=1,2",
		"what?a=b":                          "what?a=b",
		"https://u:pw@host/x.tar?sig=1":     "https://host/x.tar",
		"a=https://u:pw@host/x.csv?sig=1":   "a=https://host/x.csv",
		`pipe:cat "a b.tar"`:                `pipe:cat "a b.tar"`,
		"a=pipe:curl https://host/x?sig=12": "a=pipe:curl https://host/x",
	} {
		if got := forPeople(value); got != want {
			t.Errorf("forPeople(%q) = %q, want %q", value, got, want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("text: 01\narray: {a: &x [1, 2], b: *x}\nswitch: true\n")
	f.Add("slice: &loop [*loop]\n? [a]\n: b\n---\n")
	path := filepath.Join(f.TempDir(), "job.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		var options everyKindOfFlag
		err := applyConfig(options.parse(t, []string{"--config", path, "--number", "7"}))
		if options.Number != 7 {
			t.Errorf("the file replaced a flag: %v, %v", options.Number, err)
		}
	})
}
