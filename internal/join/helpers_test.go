package join_test

import (
	"archive/tar"
	"bytes"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/join"
)

type failer interface {
	Helper()
	Fatal(args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack returns the tar of members given as "name=content".
func pack(t failer, members ...string) []byte {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, member := range members {
		name, content, _ := strings.Cut(member, "=")
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o600}))
		_, err := io.WriteString(w, content)
		must(t, err)
	}
	must(t, w.Close())
	return buffer.Bytes()
}

func put(t failer, path string, data []byte) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, data, 0o666))
}

// unpack is the inverse of pack.
func unpack(t failer, path string) (members []string) {
	data, err := os.ReadFile(path)
	must(t, err)
	for r := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return members
		}
		must(t, err)
		content, err := io.ReadAll(r)
		must(t, err)
		members = append(members, header.Name+"="+string(content))
	}
}

// rootOf makes a root of tars, each given by its path and its members separated by spaces.
func rootOf(t testing.TB, tars map[string]string) string {
	root := t.TempDir()
	for path, members := range tars {
		put(t, filepath.Join(root, path), pack(t, strings.Fields(members)...))
	}
	return root
}

type warnings struct {
	sync.Mutex
	messages []string
}

func (*warnings) Begin(string, int64) {}
func (*warnings) Advance(int64)       {}
func (w *warnings) Warn(message string) {
	w.Lock()
	defer w.Unlock()
	w.messages = append(w.messages, message)
}

func optionsOf(root, keys, missing string) join.Options {
	return join.Options{Root: root, Keys: strings.Split(keys, ","), Missing: missing}
}

func runnerOf(out string) job.Runner {
	return job.Runner{Workers: 2, Progress: new(warnings), Out: out}
}

func run(t testing.TB, runner job.Runner, options join.Options) (manifest join.Manifest, err error) {
	opened, err := join.NewJob(runner.Env, options, runner.Out)
	if err != nil {
		return manifest, err
	}
	result, err := runner.Run(t.Context(), opened)
	if err != nil {
		return manifest, err
	}
	err = json.Unmarshal(result.Manifest, &manifest)
	return manifest, err
}
