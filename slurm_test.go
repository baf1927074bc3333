package main

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// cluster is a throwaway Slurm on loopback, and a folder to run commands in.
type cluster struct {
	folder string
	env    []string
}

func startCluster(t *testing.T) cluster {
	if _, err := os.Stat("/usr/sbin/slurmctld"); err != nil {
		t.Skip("Slurm is not installed: apt-get install slurm-wlm munge")
	}
	if os.Geteuid() != 0 {
		t.Skip("a local Slurm needs root")
	}
	home, err := os.MkdirTemp("/tmp", "slurm") // short, for a socket, and open to munge
	if err != nil {
		t.Fatal(err)
	}
	control := func(verb string) {
		script := exec.Command("scripts/local-slurm.sh", verb, home)
		script.Env = append(os.Environ(), "PORT=17817")
		if output, err := script.CombinedOutput(); err != nil {
			t.Fatalf("local-slurm.sh %s: %v\n%s", verb, err, output)
		}
	}
	t.Cleanup(func() {
		defer os.RemoveAll(home)
		control("stop")
	})
	control("start")
	return cluster{t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "SLURM_CONF=" + home + "/slurm.conf"}}
}

func (c cluster) command(line string) *exec.Cmd {
	shell := exec.Command("bash", "-euc", line)
	shell.Dir, shell.Env = c.folder, c.env
	return shell
}

// run checks a shell line's exit status, and that its output has the wanted texts.
func (c cluster) run(t *testing.T, status int, line string, wanted ...string) {
	t.Helper()
	shell := c.command(line)
	output, _ := shell.CombinedOutput()
	if got := shell.ProcessState.ExitCode(); got != status {
		t.Fatalf("%s: exit status %d, want %d\n%s", line, got, status, output)
	}
	checkMentions(t, string(output), wanted...)
}

func checkMentions(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in:\n%s", text, output)
		}
	}
}

// await repeats a shell line until it succeeds.
func (c cluster) await(t *testing.T, line string) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); c.command(line).Run() != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never succeeded: %s", line)
		}
	}
}

// checkSame compares two outputs, byte for byte.
func (c cluster) checkSame(t *testing.T, a, b string) {
	t.Helper()
	read := func(name string) map[string]string {
		tree, files := os.DirFS(filepath.Join(c.folder, name)), map[string]string{}
		err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(tree, path)
			files[path] = string(data)
			return err
		})
		if err != nil || len(files) < 3 {
			t.Fatalf("%s has %d files: %v", name, len(files), err)
		}
		return files
	}
	if !maps.Equal(read(a), read(b)) {
		t.Errorf("%s differs from %s", b, a)
	}
}

// gate prints a tar. While the file "blocked" exists, the task that wants the
// second tar tells its id and hangs.
const gate = `case $1 in *1.tar)
  if [ -e blocked ]; then echo "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" > stuck; sleep 300; fi
esac
cat "$1"`

func TestRealSlurm(t *testing.T) {
	c := startCluster(t)
	c.run(t, 0, "fmriprep-go demo --dataset hcp --out data")

	t.Run("bytes of a local run", func(t *testing.T) {
		const clips = "clips --dataset hcp --root data --ungsr --shard-size 4 --out "
		const submit = `fmriprep-go slurm --tasks 3 --sbatch='-c 2' --wait -- ` + clips + `"it's \$far"`
		c.run(t, 0, "fmriprep-go "+clips+"local")
		c.run(t, 0, submit, "Submitted jobs")
		c.checkSame(t, "local", "it's $far")
		c.run(t, 0, submit, "nothing was submitted")
	})

	t.Run("other commands", func(t *testing.T) {
		const submit = "fmriprep-go slurm --tasks 2 --wait -- "
		c.run(t, 0, "fmriprep-go demo --dataset tcir --out storms && mkdir trees && cp -r data/tars trees/a && cp -r data/tars trees/b")
		for name, command := range map[string]string{
			"convert": "convert --dataset tcir --root storms --crop 8 --out ",
			"join":    "join --root trees --keys a,b --out ",
		} {
			c.run(t, 0, "fmriprep-go "+command+name+"-here && "+submit+command+name+"-far")
			c.checkSame(t, name+"-here", name+"-far")
		}
		const stats = "stats --dataset hcp --root data --json "
		c.run(t, 0, "fmriprep-go "+stats+"--html here.html > here.json")
		c.run(t, 0, submit+stats+"--html far.html --work-dir partial > far.json")
		c.run(t, 0, "cmp here.json far.json && cmp here.html far.html")
	})

	t.Run("failed task", func(t *testing.T) {
		const submit = "fmriprep-go slurm --tasks 2 --wait -- clips --dataset hcp --root data --shards 0 --out mended "
		c.run(t, 1, submit+"--where sub=9", "stage failed", "sub is never 9", "add --overwrite")
		c.run(t, 0, submit+"--overwrite && fmriprep-go verify mended")
	})

	t.Run("cancelled task", func(t *testing.T) {
		const clips = "clips --dataset hcp --input 'pipe:sh gate.sh data/tars/hcp-flat_00000{0,1}.tar' --shard-size 4 --out "
		const submit = "fmriprep-go slurm --tasks 2 --wait -- " + clips + "resumed"
		if err := os.WriteFile(filepath.Join(c.folder, "gate.sh"), []byte(gate), 0o666); err != nil {
			t.Fatal(err)
		}
		c.run(t, 0, "fmriprep-go "+clips+"piped && touch blocked")
		var output strings.Builder
		first := c.command(submit)
		first.Stderr = &output
		if err := first.Start(); err != nil {
			t.Fatal(err)
		}
		c.await(t, "test -s stuck")
		c.run(t, 1, submit, "still queued or running")
		c.run(t, 0, "rm blocked && scancel $(cat stuck)")
		if err := first.Wait(); first.ProcessState.ExitCode() != 1 {
			t.Fatalf("--wait ended with %v after a cancelled task\n%s", err, &output)
		}
		checkMentions(t, output.String(), "resumed is unfinished", "task 1 of the ", "interrupted", "resumed-logs")
		c.run(t, 0, "fmriprep-go status resumed", "fmriprep-go slurm --tasks 2 --wait -- clips")
		c.run(t, 0, submit)
		c.checkSame(t, "piped", "resumed")
	})

	t.Run("example.sbatch", func(t *testing.T) {
		example, err := filepath.Abs("scripts/example.sbatch")
		if err != nil {
			t.Fatal(err)
		}
		c.env = append(c.env, "EXAMPLE="+example)
		c.run(t, 0, `cp "$EXAMPLE" . && echo '{dataset: hcp, root: data, shard-size: 4, out: own}' > job.yaml`)
		// Its comment says how to submit it.
		c.run(t, 0, `eval "$(sed -n 's/^#   //p' example.sbatch | sed s/tasks=32/tasks=2/)"`)
		c.await(t, `test -z "$(squeue --noheader)"`)
		c.run(t, 0, "fmriprep-go clips --config job.yaml --out here")
		c.checkSame(t, "here", "own")
	})
}
