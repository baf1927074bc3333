package slurm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const awkward = "it's \"$HOME\" `id` \\n\r\nEND\n#SBATCH -H\n\xff\x81\x88 é€\n"

// fakeSbatch numbers its calls from 1 and records each in FAKE/N.args, .sh and .env.
const fakeSbatch = `echo >>"$FAKE/calls"; n=$(($(wc -l <"$FAKE/calls")))
printf '%s\0' "$@" >"$FAKE/$n.args"; cat >"$FAKE/$n.sh"; env >"$FAKE/$n.env"
eval "${FAULT:-}"
echo "A site's banner"; echo "$n;cluster"`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fake puts shell scripts first on PATH, and returns their folder, which they know as $FAKE.
func fake(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for name, script := range scripts {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	t.Setenv("FAKE", dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func fakeCluster(t *testing.T) string {
	return fake(t, map[string]string{"sbatch": fakeSbatch, "scancel": `printf %s "$*" >"$FAKE/cancelled"`})
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

func splitWords(text string) []string {
	words := strings.Split(text, "\x00")
	return words[:len(words)-1]
}

func testChain(dir string, options ...string) Chain {
	command := []string{"printf", `%s\0`, TaskIndex, awkward, ""}
	return Chain{Name: "a,b", Dir: dir, LogDir: "100%j", Options: options,
		Steps: []Step{{"scan", 3, command}, {"plan", 1, command}, {"write", 2, command}}}
}

func TestSubmit(t *testing.T) {
	records, dir := fakeCluster(t), filepath.Join(t.TempDir(), "it's $far")
	t.Setenv("SLURM_ARRAY_TASK_ID", "7")
	t.Setenv("SBATCH_ARRAY_INX", "0-9")
	ids, err := testChain(dir, "-c 4", "--depend=afterok:9", "--comment="+awkward+".").Submit(t.Context())
	if err != nil || !slices.Equal(ids, []string{"1", "2", "3"}) {
		t.Fatalf("got %q, %v", ids, err)
	}
	name, chdir, logs, comment := "--job-name=a%2Cb", "--chdir="+dir, "--output="+dir+"/100%%j/", "--comment="+awkward+"."
	for id, want := range map[string][]string{
		"1": {name, chdir, logs + "scan-%A_%a.log", "--array=0-2", "-c4", "--depend=afterok:9", comment},
		"2": {"--dependency=afterany:1", name, chdir, logs + "plan-%j.log", "-c4", comment},
		"3": {"--dependency=afterany:2", name, chdir, logs + "write-%A_%a.log", "--array=0-1", "-c4", comment},
	} {
		want = slices.Concat([]string{"--parsable", "--open-mode=append"}, want)
		if got := splitWords(read(records, id+".args")); !slices.Equal(got, want) {
			t.Errorf("job %s:\n got %q\nwant %q", id, got, want)
		}
		if env := read(records, id+".env"); strings.Contains(env, "SLURM_ARRAY") || strings.Contains(env, "SBATCH_ARRAY") {
			t.Errorf("job %s inherits an array", id)
		}
	}
	for id, index := range map[string]string{"1": "7", "2": "0"} {
		got := splitWords(string(must(exec.Command("sh", filepath.Join(records, id+".sh")).Output())))
		if !slices.Equal(got, []string{index, awkward, ""}) {
			t.Errorf("job %s runs with %q", id, got)
		}
	}
	if _, err := os.Stat(dir + "/100%j"); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(records + "/cancelled"); err == nil {
		t.Error("a whole chain was cancelled")
	}
}

func TestUnfinishedChainIsCancelled(t *testing.T) {
	for fault, want := range map[string]string{
		`echo "sbatch: error: QOS limit" >&2; exit 1`:      "QOS limit",
		`echo Invalid job array specification >&2; exit 1`: "use fewer tasks",
		`echo maybe; exit 0`:                               "no job id: maybe",
	} {
		records := fakeCluster(t)
		t.Setenv("FAULT", "if [ $n = 3 ]; then "+fault+"; fi")
		_, err := testChain(t.TempDir()).Submit(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || read(records, "cancelled") != "2 1" {
			t.Errorf("got %v, want %q and jobs 2 and 1 cancelled", err, want)
		}
	}
}

func TestInterruptedChainIsCancelled(t *testing.T) {
	records := fakeCluster(t)
	must(0, exec.Command("mkfifo", records+"/stuck").Run())
	t.Setenv("FAULT", `if [ $n = 2 ]; then : >"$FAKE/stuck"; exec sleep 600; fi`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { read(records, "stuck"); cancel() }()
	if _, err := testChain(t.TempDir()).Submit(ctx); !errors.Is(err, context.Canceled) || read(records, "cancelled") != "1" {
		t.Errorf("got %v, want job 1 cancelled", err)
	}
}

func TestWithoutSlurm(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, submitErr := testChain(t.TempDir()).Submit(t.Context())
	for name, err := range map[string]error{"sbatch": submitErr, "squeue": Wait(t.Context(), "a", nil)} {
		if !errors.Is(err, exec.ErrNotFound) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOptions(t *testing.T) {
	got, err := parseOptions([]string{"--time 1:00", "-p", "aWe", "--mem", "4G", "-vH", "--wait-all-nodes=1", "--comment=a -b", "--exclusive", "-A  x "})
	if want := []string{"--time=1:00", "-paWe", "--mem=4G", "-vH", "--wait-all-nodes=1", "--comment=a -b", "--exclusive", "-Ax"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for option, want := range map[string]string{
		"--array=0-3": "--array", "--arr 1": "--array", "-a1": "--array", "-vW": "--wait", "--wrap=x": "--wrap", "-J x": "--job-name",
		"--test-only": "--test-only", "-M other": "--clusters", "-c 4 --wait": "several", "job.sh": "not an sbatch option",
		"--": "not an sbatch option", "": "not an sbatch option", "--qos=\x00": "zero byte",
	} {
		if err := testChain("", option).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", option, err, want)
		}
	}
}

func TestScriptOfABadChainFails(t *testing.T) {
	fakeCluster(t)
	chain := testChain(t.TempDir())
	chain.Steps[1].Tasks = 0
	out, err := exec.Command("sh", "-c", chain.Script()).CombinedOutput()
	if err == nil || !strings.Contains(string(out), `step "plan" needs`) {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestBackslashInLogDir(t *testing.T) {
	if got := (Chain{LogDir: `/a\b%j`}).logPattern(Step{Name: "scan", Tasks: 2}); got != `/a\\b%j/scan.log` {
		t.Errorf("got %q", got)
	}
}

func TestQuote(t *testing.T) {
	if got := Quote("A=b", "--out=/a/b.c", "a b", "~", ""); got != `'A=b' --out=/a/b.c 'a b' '~' ''` {
		t.Errorf("got %s", got)
	}
	piece := rapid.OneOf(
		rapid.StringMatching("[ -~\n\r\té€]{0,3}"),
		rapid.Map(rapid.ByteMin(1), func(b byte) string { return string([]byte{b}) }))
	word := rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 5).Draw(t, "words")
		out, err := exec.Command("sh", "-c", `printf '%s\0' `+Quote(words...)).Output()
		if got := splitWords(string(out)); err != nil || !slices.Equal(got, words) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
