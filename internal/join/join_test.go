package join_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/join"
)

func wantTar(t *testing.T, path, members string) {
	t.Helper()
	if got := strings.Join(unpack(t, path), " "); got != members {
		t.Errorf("%s has %q, want %q", filepath.Base(path), got, members)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// gapped has a sample that each tree lacks, and a tar that one lacks.
var gapped = map[string]string{
	"v/0.tar":     "a.x=1 b.x=2 c.x=3",
	"t/en/0.tar":  "d.y=4 c.y=5 a.y=6",
	"v/sub/1.tar": "e.x=7 f.x=8",
}

func TestGaps(t *testing.T) {
	root := rootOf(t, gapped)
	gaps := []join.Gap{
		{Tar: "0.tar", Sample: "b", Trees: []string{"t/en"}},
		{Tar: "0.tar", Sample: "d", Trees: []string{"v"}},
		{Tar: "sub/1.tar", Trees: []string{"t/en"}},
	}
	for missing, want := range map[string]map[string]string{
		join.Skip: {"0.tar": "a.v.x=1 a.t_en.y=6 c.v.x=3 c.t_en.y=5"},
		join.Keep: {"0.tar": "a.v.x=1 a.t_en.y=6 b.v.x=2 c.v.x=3 c.t_en.y=5 d.t_en.y=4", "sub/1.tar": "e.v.x=7 f.v.x=8"},
	} {
		out := t.TempDir()
		m, err := run(t, runnerOf(out), optionsOf(root, "v,t/en", missing))
		must(t, err)
		for path, members := range want {
			wantTar(t, filepath.Join(out, path), members)
		}
		if len(m.Files) != len(want) || m.Incomplete != 4 || !reflect.DeepEqual(m.Gaps, gaps) ||
			fmt.Sprint(m.MissingSamples, m.MissingTars) != "map[t/en:3 v:1] map[t/en:1]" {
			t.Errorf("%s: %d files, %+v", missing, len(m.Files), m.Tally)
		}
	}
}

func TestListOfGapsIsBounded(t *testing.T) {
	var members strings.Builder
	for i := range join.MaxGaps {
		fmt.Fprintf(&members, "%d.x=1 ", i)
	}
	root := rootOf(t, map[string]string{"a/0.tar": members.String(), "a/1.tar": members.String(), "b/0.tar": "0.y=2", "b/1.tar": "0.y=2"})
	m, err := run(t, runnerOf(t.TempDir()), optionsOf(root, "a,b", join.Skip))
	must(t, err)
	if want := 2 * (join.MaxGaps - 1); m.Incomplete != want || len(m.Gaps) != join.MaxGaps || len(m.Gaps)+m.UnlistedGaps != want {
		t.Errorf("%d incomplete, %d listed, %d unlisted", m.Incomplete, len(m.Gaps), m.UnlistedGaps)
	}
}

func TestRefusalsLeaveNoOutput(t *testing.T) {
	for _, c := range []struct {
		keys, missing, want string
		tars                map[string]string
	}{
		{"v,t/en", join.Fail, "the tar sub/1.tar is missing from t/en", gapped},
		{"a,b", join.Fail, `0.tar: the sample "y" is missing from b`, map[string]string{"a/0.tar": "x.e=1 y.e=1", "b/0.tar": "x.e=1"}},
		{"a,b", join.Fail, `the sample "y" is missing from a`, map[string]string{"a/0.tar": "x.e=1", "b/0.tar": "x.e=1 y.e=1"}},
		{"a,b", join.Skip, "no sample is in every tree", map[string]string{"a/0.tar": "x.e=1", "b/0.tar": "y.e=1"}},
		{"a,b", join.Keep, "hold no samples", map[string]string{"a/0.tar": "", "b/0.tar": ""}},
		{"a,b", join.Keep, "holds no tars in b/", map[string]string{"a/0.tar": "x.e=1"}},
		{"a,a.b", join.Fail, `both would be named "x.a.b.E"`, map[string]string{"a/0.tar": "x.b.e=1", "a.b/0.tar": "x.E=1"}},
		{"a", join.Fail, "would both be joined into 0.tar", map[string]string{"a/0.tar": "x.e=1", "a/0.tar.gz": "y.e=1"}},
		{"a/b,a_b", join.Fail, "collide", nil},
		{"a,a/", join.Fail, "collide", nil},
		{"../a", join.Fail, "within the root", nil},
		{"a", "drop", "--missing", nil},
	} {
		out := filepath.Join(t.TempDir(), "out")
		_, err := run(t, runnerOf(out), optionsOf(rootOf(t, c.tars), c.keys, c.missing))
		wantError(t, err, c.want)
		if _, err := os.Stat(out); err == nil {
			t.Errorf("%s: the output was made", c.want)
		}
	}
}

func TestOutputStaysApartFromInputs(t *testing.T) {
	root := rootOf(t, map[string]string{"a/0.tar": "x.e=1", "b/0.tar": "x.e=2"})
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Join(root, "b"), link))
	for _, out := range []string{root, root + "/a", root + "/a/new/out", link, link + "/out"} {
		_, err := run(t, runnerOf(out), optionsOf(root, "a,b", join.Fail))
		wantError(t, err, "must lie apart")
	}
	options := optionsOf("", "a,b", join.Fail)
	options.Inputs = []string{root + "/{key}/0.tar"}
	_, err := run(t, runnerOf(root), options)
	wantError(t, err, "must lie apart")
	for range 2 {
		_, err = run(t, runnerOf(root+"/joined"), optionsOf(root, "a,b", join.Fail))
		must(t, err)
	}
}

func TestFilters(t *testing.T) {
	root := rootOf(t, map[string]string{"a/0.tar": "x.bold.npy=1 x.json=2 y.json=3", "b/0.tar": "x.JPG=4 y.json=5"})
	for _, c := range []struct{ include, exclude, want, warning, refusal string }{
		{include: "npy .jpg", want: "x.a.bold.npy=1 x.b.JPG=4"},
		{include: "bold.npy b.json", want: "x.a.bold.npy=1 y.b.json=5"},
		{include: "a.*", exclude: "*.npy", want: "x.a.json=2 y.a.json=3"},
		{exclude: "json png", want: "x.a.bold.npy=1 x.b.JPG=4", warning: "--exclude png matches no member; the extensions are a.bold.npy, a.json, b.JPG, b.json"},
		{include: "json py", refusal: "--include py matches no member; the extensions are a.bold.npy, "},
		{exclude: "*", refusal: "no member is left"},
		{include: "[", refusal: "neither an extension nor a pattern"},
	} {
		options, runner := optionsOf(root, "a,b", join.Fail), runnerOf(t.TempDir())
		options.Include, options.Exclude = strings.Fields(c.include), strings.Fields(c.exclude)
		m, err := run(t, runner, options)
		if c.refusal != "" {
			wantError(t, err, c.refusal)
			continue
		}
		must(t, err)
		wantTar(t, runner.Out+"/0.tar", c.want)
		if warned := strings.Join(runner.Progress.(*warnings).messages, "\n"); warned != c.warning || m.FilteredMembers != 3 {
			t.Errorf("%+v: warned %q, and filtered %d", c, warned, m.FilteredMembers)
		}
	}
}

func TestStreams(t *testing.T) {
	root := t.TempDir()
	for tree, members := range map[string][]string{"a": {"x.e=1", "y.e=2"}, "b": {"y.e=3", "x.e=4"}} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(pack(t, members...))
		must(t, w.Close())
		put(t, filepath.Join(root, tree, "sub/0.tar.gz"), packed.Bytes())
	}
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	for _, c := range []struct{ root, input, path string }{
		{root, "", "sub/0.tar"},
		{server.URL, "sub/{0..0}.tar.gz", "sub/0.tar"},
		{"", server.URL + "/{key}/sub/0.tar.gz?token=secret", "sub/0.tar"},
		{"", "pipe:cat " + root + "/{key}/sub/0.tar.gz", "0.tar"},
		{"", "pipe:cat " + root + "/{key}/*/*", "000000.tar"},
	} {
		options, out := optionsOf(c.root, "a,b", join.Fail), t.TempDir()
		if c.input != "" {
			options.Inputs = []string{c.input}
		}
		m, err := run(t, runnerOf(out), options)
		must(t, err)
		wantTar(t, filepath.Join(out, c.path), "x.a.e=1 x.b.e=4 y.a.e=2 y.b.e=3")
		if text := fmt.Sprint(m); strings.Contains(text, "secret") || strings.Contains(text, "cat ") {
			t.Errorf("the manifest shows too much: %s", text)
		}
	}
	options := optionsOf(server.URL, "a,typo", join.Keep)
	options.Inputs = []string{"sub/0.tar.gz"}
	_, err := run(t, runnerOf(t.TempDir()), options)
	wantError(t, err, "the tree typo has none of the tars")
}

func TestTasksAndDryRunAgreeWithOneRun(t *testing.T) {
	options := optionsOf(rootOf(t, gapped), "v,t/en", join.Skip)
	whole, err := run(t, runnerOf(t.TempDir()), options)
	must(t, err)
	runner := runnerOf(t.TempDir())
	open := func() *join.Job {
		opened, err := join.NewJob(runner.Env, options, runner.Out)
		must(t, err)
		return opened
	}
	task := func(stage string, share job.Share) error {
		_, err := runner.RunStage(t.Context(), open(), stage, share)
		return err
	}
	must(t, task(job.ClaimStage, job.Share{}))
	must(t, task("write", job.Share{Index: 1, Count: 2}))
	wantError(t, task(job.FinishStage, job.Share{}), "has not finished 0.tar")
	must(t, task("write", job.Share{Index: 0, Count: 2}))
	must(t, task(job.FinishStage, job.Share{}))
	if spread, err := run(t, runner, options); err != nil || !reflect.DeepEqual(spread, whole) {
		t.Errorf("tasks gave %+v, %v; one run gave %+v", spread, err, whole)
	}
	dry, err := open().DryRun(t.Context())
	if err != nil || dry.Samples != whole.Samples || len(dry.Files) != 1 || dry.Files[0].Bytes != whole.Files[0].Bytes {
		t.Errorf("the dry run gave %+v, %v", dry, err)
	}
}

// Sizes lie around those at which reads and batches change, and orders are arbitrary.
func TestJoinKeepsEveryByte(t *testing.T) {
	sizes := rapid.SampledFrom([]int{0, 1, 100, 511, 512, 513, 3000, 16<<10 - 1, 16 << 10, 256<<10 - 512, 300_000})
	folder := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		must(r, os.RemoveAll(folder))
		keys := rapid.SliceOfNDistinct(rapid.StringMatching(`(d/)?[a-eé]{1,2}|n{120}`), 1, 12, rapid.ID).Draw(r, "keys")
		joined := map[string][]string{}
		for _, tree := range []string{"a", "b", "c"} {
			var members []string
			for _, key := range keys {
				stamp := tree + key
				size := sizes.Draw(r, "size")
				content := strings.Repeat(stamp, size/len(stamp)+1)[:size]
				members = append(members, key+".x="+content)
				joined[key] = append(joined[key], key+"."+tree+".x="+content)
			}
			if tree == "c" {
				members = rapid.Permutation(members).Draw(r, "order")
			}
			put(r, filepath.Join(folder, tree, "0.tar"), pack(r, members...))
		}
		_, err := run(t, runnerOf(folder+"/out"), optionsOf(folder, "a,b,c", join.Fail))
		must(r, err)
		var want []string
		for _, key := range keys {
			want = append(want, joined[key]...)
		}
		if !slices.Equal(unpack(r, folder+"/out/0.tar"), want) {
			r.Fatal("the members differ")
		}
	})
}
