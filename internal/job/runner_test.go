package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestAFinishedJobIsNotDoneAgain(t *testing.T) {
	r, job := newRunner(t), &copier{Text: "a", Files: 2}
	first := must(r.Run(t.Context(), job))
	put(r.Out, StateFolder+"/left/behind", "by a killed run")
	second := must(r.Run(t.Context(), job))
	files := tree(r.Out)
	if first.AlreadyDone || !second.AlreadyDone || job.written.Load() != 2 || string(second.Manifest) != files[ManifestName] {
		t.Errorf("got %+v and %+v after %d writes", first, second, job.written.Load())
	}
	manifest, _, err := ReadManifest(r.Out)
	if names(r.Out) != "all all/0.txt all/1.txt manifest.json" || must(manifest, err).Files[1] != (File{"all/1.txt", 2, Hash([]byte("a1"))}) {
		t.Errorf("got %v", files)
	}
}

func TestResumingRedoesOnlyUnfinishedFiles(t *testing.T) {
	for step, writes := range map[string]int64{"plan": 3, "stage 1": 3, "write 0": 3, "write 2": 1} {
		r, job := newRunner(t), &copier{Text: "a", Files: 3}
		works := []string{t.TempDir(), t.TempDir()}
		r.WorkDir = works[0]
		stop(t, r, &copier{Text: "a", Files: 3}, step)
		r.WorkDir, r.Overwrite = works[1], true
		finishCleanly(t, r, job)
		if left := names(works[0]) + names(works[1]); job.written.Load() != writes || left != "" {
			t.Errorf("after %s: %d writes, want %d; work files: %s", step, job.written.Load(), writes, left)
		}
	}
}

func TestResumingMendsWhatWasDamaged(t *testing.T) {
	for _, damage := range []func(out, state string){
		func(out, _ string) { put(out, pathOf(0), "longer") },
		func(out, _ string) { must(0, os.RemoveAll(filepath.Join(out, "all"))) },
		func(_, state string) { put(state, "receipts/"+fileReceipt(pathOf(0)), "torn by a power cut") },
		func(_, state string) { put(state, "staged-1", "") },
	} {
		r := newRunner(t)
		stop(t, r, &copier{Text: "a", Files: 2}, "write 1")
		damage(r.Out, must(readClaim(r.Out)).folder(r.Out))
		finishCleanly(t, r, &copier{Text: "a", Files: 2})
	}
}

func TestAClaimWithoutItsFolderIsVoid(t *testing.T) {
	r := newRunner(t)
	stop(t, r, &copier{Text: "a", Files: 2}, "plan")
	must(0, os.RemoveAll(must(readClaim(r.Out)).folder(r.Out)))
	finishCleanly(t, r, &copier{Text: "a", Files: 2})
}

func TestTwinsGiveTheCleanBytes(t *testing.T) {
	for round := range 12 {
		r := newRunner(t)
		if round%2 == 1 {
			r.WorkDir = t.TempDir()
		}
		var twins sync.WaitGroup
		for range 3 {
			twins.Go(func() {
				if _, err := r.Run(t.Context(), &copier{Text: "a", Files: 3}); err != nil {
					t.Error(err)
				}
			})
		}
		twins.Wait()
		checkClean(t, r, &copier{Text: "a", Files: 3})
	}
}

func TestOfRivalsOnlyOneWins(t *testing.T) {
	for range 8 {
		r, winners := newRunner(t), make(chan string, 2)
		var rivals sync.WaitGroup
		for _, text := range []string{"a", "b"} {
			rivals.Go(func() {
				if _, err := r.Run(t.Context(), &copier{Text: text, Files: 3}); err == nil {
					winners <- text
				}
			})
		}
		if rivals.Wait(); len(winners) != 1 {
			t.Fatalf("%d jobs won", len(winners))
		}
		finishCleanly(t, r, &copier{Text: <-winners, Files: 3})
	}
}

func TestAfterTwinsThatOverwriteOneMoreRunIsClean(t *testing.T) {
	for range 8 {
		r := newRunner(t)
		must(r.Run(t.Context(), &copier{Text: "a", Files: 4}))
		r.Overwrite = true
		var twins sync.WaitGroup
		for range 2 {
			twins.Go(func() { _, _ = r.Run(t.Context(), &copier{Text: "b", Files: 3}) })
		}
		twins.Wait()
		finishCleanly(t, r, &copier{Text: "b", Files: 3})
	}
}

func TestTasksGiveTheSameBytes(t *testing.T) {
	r, job := newRunner(t), &copier{Text: "a", Files: 5}
	run := func(stage string, index int) error {
		_, err := r.RunStage(t.Context(), job, stage, Share{index, 2})
		return err
	}
	wantError(t, run("polish", 0), "claim, stage, write, finish")
	must(0, run(ClaimStage, 0))
	wantError(t, run(FinishStage, 0), "earlier stages have not run; run them")
	must(0, errors.Join(run("stage", 1), run("stage", 0), run("write", 0)))
	wantError(t, run(FinishStage, 0), "has not finished all/1.txt, all/3.txt; run that stage")
	must(0, errors.Join(run("write", 1), run(FinishStage, 0), run("write", 1)))
	checkClean(t, r, job)
}

func TestAHopelessJobWithdrawsUnlessItHasDownloads(t *testing.T) {
	r, bad := newRunner(t), Hopeless(errors.New("bad content"))
	r.WorkDir = t.TempDir()
	_, err := r.Run(t.Context(), (&copier{Text: "a", Files: 2}).failAt("write 1", bad))
	if wantError(t, err, "bad content"); names(r.Out)+names(r.WorkDir) != "" {
		t.Errorf("it left %s and %s", names(r.Out), names(r.WorkDir))
	}
	_, _ = r.Run(t.Context(), &copier{Text: "b", Files: 2, before: func(_ string, store *Store) error { return errors.Join(bad, store.NoteDownload()) }})
	kept := must(readClaim(r.Out)).ID

	r.Continue = "copy --on-error skip"
	stop(t, r, &copier{Text: "b", Files: 2, OnError: "skip"}, "write 0")
	if claim := must(readClaim(r.Out)); claim.ID != kept || claim.Continue != r.Continue {
		t.Errorf("after a change of a late option, the claim is %+v", claim)
	}
	_, err = r.Run(t.Context(), &copier{Text: "b", Files: 2})
	wantError(t, err, `--on-error was "skip", now not set`)
}

func TestTooLittleSpaceStopsAJobBeforeItWrites(t *testing.T) {
	r, job := newRunner(t), &copier{Text: "a", Files: 2, size: 1 << 60}
	_, err := r.Run(t.Context(), job)
	if wantError(t, err, "too little free space", "2.3 EB", "--no-space-check"); names(r.Out) != "" {
		t.Errorf("it left %s", names(r.Out))
	}
	r.NoSpaceCheck = true
	must(r.Run(t.Context(), job))
}

func TestStatus(t *testing.T) {
	r := newRunner(t)
	_, err := ReadStatus(r.Out)
	wantError(t, err, "holds no output")
	check := func(want string) {
		t.Helper()
		s := must(ReadStatus(r.Out))
		if got := fmt.Sprintf("%v %v %v %v %t", s.Complete, s.Planned, s.Stages, s.Missing, s.Continue != ""); got != want || CommandOf(r.Out) != "copy" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, c := range [][2]string{
		{"plan", "false false [] [] true"},
		{"stage 1", "false true [{stage 1 2}] [all/0.txt all/1.txt] true"},
		{"write 1", "false true [{stage 2 2}] [all/1.txt] true"},
	} {
		stop(t, r, &copier{Files: 2}, c[0])
		check(c[1])
	}
	must(r.Run(t.Context(), &copier{Files: 2}))
	check("true true [] [] false")
	put(r.Out, pathOf(0), "")
	check("false true [] [all/0.txt] true")
}

func TestEachStopsAtTheFirstFailure(t *testing.T) {
	for _, workers := range []int{0, 1, 3} {
		var calls atomic.Int64
		err := Env{Workers: workers}.Each(t.Context(), Share{}.Units(100), func(ctx context.Context, _, unit int) error {
			if calls.Add(1); unit == 5 {
				return errStopped
			} else if unit > 5 {
				<-ctx.Done()
			}
			return nil
		})
		if !errors.Is(err, errStopped) || calls.Load() < 6 || calls.Load() > 8 {
			t.Errorf("%d workers: %v after %d calls", workers, err, calls.Load())
		}
	}
}

func TestAFullWorkFolderIsNamed(t *testing.T) {
	for _, workDir := range []string{"", t.TempDir()} {
		r := newRunner(t)
		r.WorkDir = workDir
		_, err := r.Run(t.Context(), &copier{Files: 1, before: func(_ string, store *Store) error {
			file := must(store.CreateWork("0"))
			defer file.Cleanup()
			return &fs.PathError{Op: "write", Path: file.Name(), Err: syscall.ENOSPC}
		}})
		wantError(t, err, "write staged data in "+cmp.Or(workDir, r.Out)+": no space left", "the same command continues")
		finishCleanly(t, r, &copier{Files: 1})
	}
}
