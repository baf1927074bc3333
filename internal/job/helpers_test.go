package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error with %q", err, word)
		}
	}
}

type silent struct{}

func (silent) Begin(string, int64) {}
func (silent) Advance(int64)       {}
func (silent) Warn(string)         {}

var errStopped = errors.New("stopped")

// copier stages a text for each of its files, and then copies it to the output.
type copier struct {
	Text    string `json:"text"`
	Files   int    `json:"files"`
	OnError string `json:"on-error,omitzero"`

	edit func(*Spec)
	// before is called ahead of each step: "plan", "stage 0", "write 0"…
	before  func(step string, store *Store) error
	size    int64
	written atomic.Int64
}

func (c *copier) failAt(step string, err error) *copier {
	c.before = func(now string, _ *Store) error { return map[string]error{step: err}[now] }
	return c
}

func (c *copier) step(name string, store *Store) error {
	if c.before == nil {
		return nil
	}
	return c.before(name, store)
}

func (*copier) Survey(context.Context) error { return nil }

func (c *copier) Spec(context.Context) (Spec, error) {
	spec, err := NewSpec("copy", c, []Input{{"a.tar", 1, "noon", "aa"}, {"b\xff.tar", 2, "noon", "bb"}})
	if spec.Late = []string{"on-error"}; c.edit != nil {
		c.edit(&spec)
	}
	return spec, err
}

func (c *copier) Stages() []Stage { return []Stage{{"stage", c.stage}, {"write", c.write}} }

func pathOf(unit int) string { return fmt.Sprintf("all/%d.txt", unit) }

func (c *copier) reserve(store *Store) error {
	plan := Plan{Units: map[string]int{"stage": c.Files}}
	for unit := range c.Files {
		plan.Files = append(plan.Files, File{Path: pathOf(unit), Bytes: c.size})
	}
	if err := c.step("plan", store); err != nil {
		return err
	}
	return store.Reserve(plan)
}

func (c *copier) stage(_ context.Context, store *Store) error {
	if err := c.reserve(store); err != nil {
		return err
	}
	for _, unit := range store.Share.Units(c.Files) {
		name, size := fmt.Sprint(unit), 0
		if store.Receipt("stage", unit, &size) && store.HasWork(name, int64(size)) {
			continue
		}
		if err := c.step("stage "+name, store); err != nil {
			return err
		}
		file, err := store.CreateWork(name)
		if err != nil {
			return err
		}
		size, err = fmt.Fprint(file, c.Text, name)
		if err := errors.Join(err, file.CloseAtomicallyReplace(), store.Record("stage", unit, size)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) write(_ context.Context, store *Store) error {
	if err := c.reserve(store); err != nil {
		return err
	}
	for _, unit := range store.Share.Units(c.Files) {
		if _, done := store.Written(pathOf(unit)); done {
			continue
		}
		data, err := os.ReadFile(store.WorkPath(fmt.Sprint(unit)))
		if err := errors.Join(err, c.step(fmt.Sprint("write ", unit), store)); err != nil {
			return err
		}
		if err := store.WriteFile(pathOf(unit), data); err != nil {
			return err
		}
		c.written.Add(1)
	}
	return nil
}

func (*copier) Finish(_ context.Context, store *Store) (any, error) { return store.Manifest() }

func newRunner(t *testing.T) Runner {
	return Runner{Workers: 2, Progress: silent{}, Out: filepath.Join(t.TempDir(), "out"), Version: "1", Continue: "copy again"}
}

// tree returns the contents of all files under a folder. Folders are there too, as "/".
func tree(folder string) map[string]string {
	contents, files := map[string]string{}, os.DirFS(folder)
	must(0, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents[path] = string(must(fs.ReadFile(files, path)))
		} else if path != "." {
			contents[path] = "/"
		}
		return err
	}))
	return contents
}

func names(folder string) string { return strings.Join(slices.Sorted(maps.Keys(tree(folder))), " ") }

func put(folder, name, text string) {
	must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o777))
	must(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666))
}

// checkClean compares the output with that of one undisturbed run.
func checkClean(t *testing.T, r Runner, job *copier) {
	t.Helper()
	clean := newRunner(t)
	must(clean.Run(t.Context(), &copier{Text: job.Text, Files: job.Files, OnError: job.OnError, edit: job.edit}))
	if got, want := tree(r.Out), tree(clean.Out); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func finishCleanly(t *testing.T, r Runner, job *copier) {
	t.Helper()
	if _, err := r.Run(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	checkClean(t, r, job)
}

func stop(t *testing.T, r Runner, job *copier, step string) {
	t.Helper()
	if _, err := r.Run(t.Context(), job.failAt(step, errStopped)); !errors.Is(err, errStopped) {
		t.Fatalf("at %s: got %v", step, err)
	}
}
