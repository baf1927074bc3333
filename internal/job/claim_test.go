package job

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestConflictsSayWhatDiffersAndChangeNothing(t *testing.T) {
	finished, unfinished := newRunner(t), newRunner(t)
	must(finished.Run(t.Context(), &copier{Text: "a", Files: 2}))
	stop(t, unfinished, &copier{Text: "a", Files: 2}, "write 1")
	for want, edit := range map[string]func(*Spec){
		`--text was "a", now "b"`:        func(s *Spec) { s.Options["text"] = []byte(`"b"`) },
		"--files was 2, now not set":     func(s *Spec) { delete(s.Options, "files") },
		"the command was copy, now join": func(s *Spec) { s.Command = "join" },
		"a.tar had 1 bytes, now 9":       func(s *Spec) { s.Inputs[0].Size = 9 },
		"a.tar has other content":        func(s *Spec) { s.Inputs[0].Hash = "cc" },
		"a.tar has another modification": func(s *Spec) { s.Inputs[0].Stamp = "dusk" },
		"c.tar is a new input":           func(s *Spec) { s.Inputs[0].Name = "c.tar" },
		"a.tar is no longer an input":    func(s *Spec) { s.Inputs = s.Inputs[1:] },
		"in another order":               func(s *Spec) { slices.Reverse(s.Inputs) },
		"standard input":                 func(s *Spec) { s.OneShot = true },
	} {
		for _, r := range []Runner{finished, unfinished} {
			before := tree(r.Out)
			_, err := r.Run(t.Context(), &copier{Text: "a", Files: 2, edit: edit})
			if wantError(t, err, r.Out, want, "--overwrite"); !maps.Equal(tree(r.Out), before) {
				t.Errorf("%s: the output changed", want)
			}
		}
	}
	finished.Version, unfinished.Version = "2", "2"
	must(finished.Run(t.Context(), &copier{Text: "a", Files: 2}))
	_, err := unfinished.Run(t.Context(), &copier{Text: "a", Files: 2})
	wantError(t, err, "version 1 began it")
}

func TestOverwriteDeletesOnlyTheJobsOwnFiles(t *testing.T) {
	for name, begin := range map[string]func(r Runner, job *copier){
		"finished":   func(r Runner, job *copier) { must(r.Run(t.Context(), job)) },
		"unfinished": func(r Runner, job *copier) { stop(t, r, job, "write 2") },
		"killed while deleting": func(r Runner, job *copier) {
			must(r.Run(t.Context(), job))
			must(0, condemn(r.Out, filepath.Join(r.Out, ManifestName)))
		},
	} {
		r := newRunner(t)
		begin(r, &copier{Text: "a", Files: 3})
		put(r.Out, "all/9.txt", "mine")
		put(r.Out, "notes", "mine")
		r.Overwrite = true
		must(r.Run(t.Context(), &copier{Text: "b", Files: 1}))
		if got := names(r.Out); got != "all all/0.txt all/9.txt manifest.json notes" || tree(r.Out)["all/0.txt"] != "b0" {
			t.Errorf("%s: got %v", name, tree(r.Out))
		}
	}
}

func TestOverwriteMendsADamagedOutput(t *testing.T) {
	r, job := newRunner(t), &copier{Text: "a", Files: 2}
	must(r.Run(t.Context(), job))
	must(0, os.Remove(filepath.Join(r.Out, pathOf(1))))
	_, err := r.Run(t.Context(), job)
	wantError(t, err, "all/1.txt is missing", "--overwrite")
	r.Overwrite = true
	finishCleanly(t, r, job)

	put(r.Out, pathOf(1), "a2")
	manifest, _, _ := ReadManifest(r.Out)
	faults := must(CheckFiles(t.Context(), r.Env, r.Out, manifest.Files))
	if wantError(t, faults[1], "all/1.txt has checksum"); faults[0] != nil {
		t.Error(faults[0])
	}
	finishCleanly(t, r, job)
}

func TestOverwriteTrustsNothingThatCameThroughAPipe(t *testing.T) {
	r, piped := newRunner(t), func(s *Spec) { s.Unverifiable = true }
	stop(t, r, &copier{Files: 2, edit: piped}, "write 1")
	r.Overwrite = true
	for range 2 {
		job := &copier{Files: 2, edit: piped}
		if must(r.Run(t.Context(), job)); job.written.Load() != 2 {
			t.Errorf("it wrote %d files", job.written.Load())
		}
	}
}

func TestOtherPeoplesFilesAreNeverReplaced(t *testing.T) {
	for _, c := range [][3]string{
		{pathOf(1), "mine", "did not write it"},
		{ManifestName, `{"name": "my app"}`, "was not written by fmriprep-go"},
		{ManifestName, `{"format_version": 1, "comm`, "is damaged"},
		{ManifestName, `{"format_version": 2, "command": "copy"}`, "upgrade"},
		{ManifestName, `{"format_version": 1, "command": "copy", "files": [{"path": "../x"}]}`, "outside the output"},
	} {
		r := newRunner(t)
		r.Overwrite = true
		put(r.Out, c[0], c[1])
		before := tree(r.Out)
		_, err := r.Run(t.Context(), &copier{Files: 2})
		if wantError(t, err, c[0], c[2]); !maps.Equal(tree(r.Out), before) {
			t.Errorf("%s: it left %v", c[2], tree(r.Out))
		}
	}
}
