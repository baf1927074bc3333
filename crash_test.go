package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"fmriprep-go/internal/job"
)

var (
	kills     = flag.Int("kills", 15, "how many runs TestCrashes kills")
	crashSeed = flag.Uint64("crash-seed", 1, "the seed of TestCrashes and TestFailedWrites")
)

// crashJobs each read the demo of their dataset, from the folder "in".
var crashJobs = []struct{ name, dataset, flags string }{
	{"copied", "hcp", "clips --shards 1,2 --shard-size 8"},
	{"staged", "hcp", "clips --shards 1,2 --shard-size 8 --ungsr --parcellate in/atlas.npy --format arrow"},
	{"transposed", "ukbb", "clips --num-shards 5 --split-ratio train=0.5,test=0.5 --format tfrecord"},
	{"piped", "hcp", "clips --input 'pipe:cat in/tars/hcp-flat_00000{1,2}.tar' --shard-size 8 --mode event --target trial_type --ungsr --dtype float16"},
	{"storms", "tcir", "convert"},
}

// victim is a job whose clean output is known.
type victim struct {
	*testing.T
	*rand.Rand
	folder, line string
	clean        map[string]uint64
	// lasts is how long the clean run took. It only spreads the kills.
	lasts time.Duration
}

func eachVictim(t *testing.T, test func(v *victim)) {
	for i, crashJob := range crashJobs {
		t.Run(crashJob.name, func(t *testing.T) {
			t.Parallel()
			v := &victim{T: t, Rand: rand.New(rand.NewPCG(*crashSeed, uint64(i))), folder: t.TempDir()}
			v.line = "exec fmriprep-go " + crashJob.flags + " --dataset " + crashJob.dataset + " --root in --out out"
			v.expect(v.start("fmriprep-go demo --out in --dataset "+crashJob.dataset), 0)
			began := time.Now()
			v.expect(v.start(v.line), 0)
			v.lasts, v.clean = time.Since(began), v.checksums()
			test(v)
		})
	}
}

func (v *victim) check(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func (v *victim) start(line string) *exec.Cmd {
	v.Log(line)
	cmd := exec.CommandContext(v.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stderr = v.folder, new(bytes.Buffer)
	v.check(cmd.Start())
	return cmd
}

// startAnyhow starts the job with any of the flags that may change between its runs.
func (v *victim) startAnyhow() *exec.Cmd {
	return v.start(fmt.Sprint(v.line, " --workers ", 1+v.IntN(4), []string{"", "", " --work-dir work/a", " --work-dir work/b"}[v.IntN(4)]))
}

// expect waits for a run, and returns its exit status: -1 if a signal ended it.
func (v *victim) expect(cmd *exec.Cmd, statuses ...int) int {
	v.Helper()
	err := cmd.Wait()
	if !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
		v.Fatalf("got %v, want an exit status of %v\n%s", err, statuses, cmd.Stderr)
	}
	return cmd.ProcessState.ExitCode()
}

// checksums covers the files of the output that have their final names.
func (v *victim) checksums() map[string]uint64 {
	sums, tree := map[string]uint64{}, os.DirFS(v.folder)
	v.check(fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == "in" || path == "work" || path == "out/"+job.StateFolder:
			return fs.SkipDir
		case err != nil || entry.IsDir():
			return err
		}
		data, err := fs.ReadFile(tree, path)
		sums[path] = xxh3.Hash(data)
		return err
	}))
	return sums
}

// checkWhole checks that no file shows before it is right.
func (v *victim) checkWhole() {
	sums := v.checksums()
	for path, sum := range sums {
		if sum != v.clean[path] {
			v.Fatalf("%s differs from the clean run's", path)
		}
	}
	if _, complete := sums["out/"+job.ManifestName]; complete && len(sums) < len(v.clean) {
		v.Fatalf("there is a manifest, and only %d of %d files", len(sums), len(v.clean))
	}
}

// shards returns the shards that have appeared so far.
func (v *victim) shards() map[string]fs.FileInfo {
	shards := map[string]fs.FileInfo{}
	for path := range v.clean {
		if info, err := os.Stat(filepath.Join(v.folder, path)); err == nil && isShard.MatchString(path) {
			shards[path] = info
		}
	}
	return shards
}

var isShard = regexp.MustCompile(`-\d{6}\.|\.tfrecord\.`)

// wait returns at any moment of a run or, as often, once a few more shards have appeared.
func (v *victim) wait() {
	if v.IntN(2) == 0 {
		time.Sleep(time.Duration(v.Float64() * float64(v.lasts)))
		return
	}
	wanted := len(v.shards()) + 1 + v.IntN(3)
	for began := time.Now(); len(v.shards()) < wanted && time.Since(began) < 2*v.lasts; {
		time.Sleep(time.Millisecond)
	}
}

// finish runs the job to its end, which must keep the finished shards and leave nothing else.
func (v *victim) finish() {
	shards := v.shards()
	v.expect(v.startAnyhow(), 0)
	if sums := v.checksums(); !maps.Equal(sums, v.clean) {
		v.Fatalf("got %v, want %v", sums, v.clean)
	}
	for path, before := range shards {
		if after, _ := os.Stat(filepath.Join(v.folder, path)); !os.SameFile(before, after) {
			v.Fatalf("%s was written again", path)
		}
	}
	for _, pattern := range []string{"work/*/*", "out/.*"} {
		if left, _ := fs.Glob(os.DirFS(v.folder), pattern); len(left) > 0 {
			v.Fatalf("%v is left", left)
		}
	}
}

// kill signals a run, which may have a twin, and reports whether that cut it short.
func (v *victim) kill() bool {
	target := v.startAnyhow()
	var twin *exec.Cmd
	if v.IntN(3) == 0 {
		twin = v.start(target.Args[2])
	}
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM}[v.IntN(3)]
	v.wait()
	_ = target.Process.Signal(signal) // it may be over
	status := v.expect(target, 0, -1, 143)
	if twin != nil {
		v.expect(twin, 0)
	}
	v.Logf("%v: status %d, with %d shards", signal, status, len(v.shards()))
	v.checkWhole()
	return status != 0
}

// For a long run: go test -run TestCrashes -kills 200 -crash-seed 2
func TestCrashes(t *testing.T) {
	eachVictim(t, func(v *victim) {
		for landed := 0; landed*len(crashJobs) < *kills; v.finish() {
			v.check(os.RemoveAll(filepath.Join(v.folder, "out")))
			before := landed
			for range 1 + v.IntN(3) {
				if v.kill() {
					landed++
				}
			}
			if landed == before { // the machine may have become quicker
				v.lasts -= v.lasts / 8
			}
		}
	})
}

func TestFailedWrites(t *testing.T) {
	eachVictim(t, func(v *victim) {
		for _, blocks := range []int{v.IntN(4), 4 << v.IntN(4)} {
			v.check(os.RemoveAll(filepath.Join(v.folder, "out")))
			limited := v.start(fmt.Sprintf("ulimit -f %d; %s", blocks, v.line))
			if v.expect(limited, 1); !strings.Contains(fmt.Sprint(limited.Stderr), "file too large") {
				v.Errorf("got %s", limited.Stderr)
			}
			v.checkWhole()
			v.finish()
		}
	})
}
