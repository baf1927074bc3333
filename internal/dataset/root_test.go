package dataset

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
)

func rootOf(t *testing.T, names ...string) string {
	root := files{}
	for _, name := range names {
		root[name] = []byte("{}")
	}
	return root.folder(t)
}

func serve(t *testing.T, folder string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	return server.URL
}

func describe(root *Root) string {
	var names []string
	for _, input := range root.Inputs {
		names = append(names, fmt.Sprintf("%s=%d", input.Name, input.Number))
	}
	return fmt.Sprint(names, " ", FormatRanges(root.Gaps))
}

func TestLocate(t *testing.T) {
	hcp := rootOf(t, "tars/hcp-flat_000001.tar", "tars/hcp-flat_000005.tar", "tars/._hcp-flat_000002.tar", "notes.txt")
	for _, c := range []struct {
		source Source
		want   string
	}{
		{Source{Dataset: HCP, Root: hcp}, "[tars/hcp-flat_000001.tar=1 tars/hcp-flat_000005.tar=5] 0,2-4"},
		{Source{Dataset: Generic, Root: hcp}, "[tars/hcp-flat_000001.tar=1 tars/hcp-flat_000005.tar=5] 2-4"},
		{Source{Dataset: HCP, Root: hcp, Shards: []int{5}}, "[tars/hcp-flat_000005.tar=5] "},
		{Source{Dataset: HCP, Root: serve(t, hcp), Shards: []int{5}}, "[tars/hcp-flat_000005.tar=5] "},
		{Source{Dataset: HCP, Root: hcp, Inputs: []string{"tars/*5.tar", "tars/hcp-flat_00000{5,1}.tar"}}, "[tars/hcp-flat_000005.tar=5 tars/hcp-flat_000001.tar=1] "},
		{Source{Dataset: HCP, Root: rootOf(t, "hcpya-all-schaefer400-00000.tar")}, "[hcpya-all-schaefer400-00000.tar=0] "},
		{Source{Dataset: NSD, Root: rootOf(t, "mine.TGZ", "mine-3.tar.zst")}, "[mine-3.tar.zst=3 mine.TGZ=-1] "},
	} {
		if root, err := locate(t, c.source); err != nil || describe(root) != c.want {
			t.Errorf("%+v: got %+v, %v, want %s", c.source, root, err, c.want)
		}
	}
}

func TestLocateRefuses(t *testing.T) {
	t.Setenv("HCP_FLAT_ROOT", "")
	hcp, trees := rootOf(t, "hcp-flat_0000.tar"), rootOf(t, "a/0.tar", "b/0.tar")
	for want, source := range map[string]Source{
		"pass --demo":                   {Dataset: HCP},
		"holds no tars":                 {Dataset: HCP, Root: t.TempDir()},
		"holds the hcp dataset":         {Dataset: NSD, Root: hcp},
		"no tar has the number 1-2":     {Dataset: HCP, Root: hcp, Shards: []int{0, 1, 2}},
		"with --shards or --input":      {Dataset: HCP, Root: serve(t, hcp)},
		"has no tars/hcp-flat_000009":   {Dataset: HCP, Root: serve(t, hcp), Shards: []int{9}},
		"gone.tar":                      {Dataset: HCP, Root: hcp, Inputs: []string{"gone.tar"}},
		"--keys: ":                      {Dataset: Generic, Root: trees, Keys: []string{"a", "c"}},
		"a/1.tar":                       {Dataset: Generic, Root: trees, Keys: []string{"a", "b"}, Inputs: []string{"{0..1}.tar"}},
		"a/2.tar":                       {Dataset: Generic, Root: serve(t, trees), Keys: []string{"a", "b"}, Inputs: []string{"2.tar"}},
		"has no TCIR-ATLN_EPAC_WPAC.h5": {Dataset: TCIR, Root: hcp},
	} {
		_, err := locate(t, source)
		wantError(t, err, want)
	}
}

func TestRootFallsBackToTheVariableAndThenTheFolder(t *testing.T) {
	t.Chdir(rootOf(t, "tars/nsd-flat_0.tar"))
	for variable, want := range map[string]string{"": "tars/nsd-flat_0.tar", rootOf(t, "nsd-flat_1.tar"): "nsd-flat_1.tar"} {
		t.Setenv("NSD_FLAT_ROOT", variable)
		if got := must(locate(t, Source{Dataset: NSD})).Inputs[0].Name; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOutputsAndForeignTarsAreNotInputs(t *testing.T) {
	folder := files{
		"hcp-flat_0.tar": {1}, "backup.tar": {1}, "out/all/0.tar": {1}, "subjects_val.txt": {1}, "old/subjects_all.txt": {1},
		"old/all/0.tar": {1}, "old/manifest.json": []byte(`{"format_version":1,"command":"clips"}`),
	}.folder(t)
	for _, location := range []string{folder, "file://" + folder} {
		var warned warnings
		root := must(Locate(t.Context(), job.Env{Progress: &warned}, Source{Dataset: HCP, Root: location}, filepath.Join(folder, "out")))
		splits, _, err := root.SubjectLists(t.Context())
		if got := fmt.Sprint(describe(root), splits, warned, err); got != "[hcp-flat_0.tar=0] [val] [left out 1 tars that are not named like hcp's, such as backup.tar; --input takes any] <nil>" {
			t.Errorf("%s: got %s", location, got)
		}
	}
}

func TestTreesArePairedByKey(t *testing.T) {
	left, right := v2Run.with(metaMember, []byte(`{"eye":"l"}`)), v3Run.with(maskMember, sparseMask(0)).with(metaMember, []byte(`{"eye":"r"}`))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(tarOf(right.as("z"), right.as("y"), right.as("x"))))
	must(0, packer.Close())
	folder := files{"a/0.tar": tarOf(left.as("x"), left.as("y")), "b/c/0.tar": packed.Bytes(), "a/1.tar": tarOf(left.as("w"))}.folder(t)
	keys := []string{"a", "b/c"}
	for _, source := range []Source{
		{Dataset: Generic, Keys: keys, Root: folder},
		{Dataset: Generic, Keys: keys, Root: serve(t, folder), Inputs: []string{"{0,1}.tar"}},
	} {
		s := scannerOf(t, source, "b_c.bold.npy", "a.bold.npy")
		runs, faults, err := gather(t, s)
		if err != nil || len(runs) != 2 || len(faults) != 2 {
			t.Fatalf("got %v, %v and %v", runs, faults, err)
		}
		wantError(t, faults[0], "z: the sample is missing from a")
		wantError(t, faults[1], "w: the sample is missing from b/c")
		contents := must(s.Root.Inputs[0].OpenOrSpool(t.Context(), t.TempDir(), new(warnings)))
		values := make([]byte, 30)
		must(0, ReadFull(contents, values, runs[0].Arrays[0].DataOffset))
		contents.Close()
		if runs[0].Key != "x" || string(runs[0].Fields.AppendJSON(nil)) != `{"eye":"l","b_c.eye":"r"}` ||
			!runs[0].Mask.Pixels()[2] || !slices.Equal(values, counting(npy.Float16, 15).Data) {
			t.Errorf("got %+v with the values %v", runs[0], values)
		}
	}
	_, _, err := gather(t, scannerOf(t, Source{Dataset: Generic, Keys: keys, Root: folder}))
	wantError(t, err, "bold.npy could be a.bold.npy or b_c.bold.npy")
}

func TestIdentifyTellsWhatCannotBeCompared(t *testing.T) {
	file := filepath.Join(rootOf(t, "a.tar"), "a.tar")
	for input, want := range map[string][2]bool{file: {false, false}, "pipe:true": {true, false}, "-": {true, true}} {
		var spec job.Spec
		must(locate(t, Source{Dataset: Generic, Inputs: []string{input}})).Identify(&spec, func(int) string { return "h" })
		if got := [2]bool{spec.Unverifiable, spec.OneShot}; got != want || len(spec.Inputs) != 1 || spec.Inputs[0].Hash != "h" {
			t.Errorf("%s: got %+v", input, spec)
		}
	}
}
