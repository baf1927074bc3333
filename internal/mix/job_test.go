package mix

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
)

// warnings is a job.Progress that keeps only those.
type warnings []string

func (*warnings) Begin(string, int64)   {}
func (*warnings) Advance(int64)         {}
func (w *warnings) Warn(message string) { *w = append(*w, message) }

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func defaults(sources ...string) Options {
	return Options{Sources: sources, Fractions: []string{"0.5"}, EpochSize: 2000, Ranks: 4, BatchSize: 1, Epochs: 1}
}

func run(t *testing.T, out string, workers int, options Options) (manifest string, warned warnings) {
	t.Helper()
	env := job.Env{Workers: workers, Progress: &warned}
	sample, err := NewJob(env, options)
	if err != nil {
		t.Fatal(err)
	}
	result, err := job.Runner{Env: env, Out: out}.Run(t.Context(), sample)
	if err != nil {
		t.Fatal(err)
	}
	return string(result.Manifest), warned
}

func readPlan(t *testing.T, out string, epoch int) []int64 {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(out, planPath(epoch)))
	if err != nil {
		t.Fatal(err)
	}
	array, err := npy.Parse(data)
	if err != nil || array.DType != npy.Int64 || !slices.Equal(array.Shape, []int{4, 500}) {
		t.Fatalf("got %s %v, %v", array.DType, array.Shape, err)
	}
	indices, err := array.Int64s()
	if err != nil {
		t.Fatal(err)
	}
	return indices
}

func TestPlansFollowTheTablesWhateverTheWorkersAndFirstEpoch(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "a.csv", "cluster,w\nx,0\n1,1\ny,1\n1.0,5\n")
	put(t, "b.csv", "class\nrare\n"+strings.Repeat("common\n", 9))
	options := defaults("a=a.csv", "b=b.csv")
	options.WeightColumn, options.GroupBy, options.Balance = []string{"a=w"}, []string{"a=cluster"}, []string{"b=class"}
	options.Epochs = 4
	run(t, "all", 3, options)
	options.FirstEpoch, options.Epochs = 3, 1
	run(t, "last", 1, options)
	plan := readPlan(t, "last", 3)
	if !slices.Equal(plan, readPlan(t, "all", 3)) || slices.Equal(plan, readPlan(t, "all", 2)) {
		t.Error("a plan must depend on its epoch's number, and on nothing else of the run")
	}
	counts := make([]int, 13)
	for _, index := range plan {
		counts[index]++
	}
	checkOdds(t, []int{counts[0], counts[1], counts[1] + counts[2], counts[3]}, []float64{0, 0.75, 1, 0.5}, 1000)
}

func TestRemoteAndCompressedSources(t *testing.T) {
	t.Chdir(t.TempDir())
	const content = "w\n1\n2\n3\n"
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(writer, content); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	put(t, "a.csv", content)
	put(t, "a.csv.gz", packed.String())
	server := httptest.NewServer(http.FileServer(http.Dir(".")))
	defer server.Close()
	options := defaults("a=a.csv", "b=a.csv")
	options.WeightColumn = []string{"w"}
	run(t, "local", 2, options)
	options.Sources = []string{"a=a.csv.gz", "b=" + server.URL + "/a.csv?signature=hush"}
	manifest, warned := run(t, "remote", 2, options)
	if !slices.Equal(readPlan(t, "local", 0), readPlan(t, "remote", 0)) {
		t.Error("the plans differ")
	}
	if shown := manifest + strings.Join(warned, "\n"); strings.Contains(shown, "hush") {
		t.Errorf("the query is shown:\n%s", shown)
	}
}

func TestSplitsOfDifferentShapes(t *testing.T) {
	t.Chdir(t.TempDir())
	var index bytes.Buffer
	if err := parquet.Write(&index, make([]struct{ Start int }, 1000)); err != nil {
		t.Fatal(err)
	}
	for out, shape := range map[string]string{"a": "[16, 400]", "b": "[16, 200]"} {
		put(t, out+"/train/index.parquet", index.String())
		put(t, out+"/manifest.json", `{"format_version": 1, "command": "clips", "arrays": {"bold.npy": {"shape": `+shape+`}}}`)
	}
	options := defaults("a=a/train", "b=b/train/")
	if _, warned := run(t, "mixed", 1, options); len(warned) != 1 || !strings.Contains(warned[0], "b (bold.npy [16 200]) have different shapes") {
		t.Errorf("got warnings %q", warned)
	}
	plan := readPlan(t, "mixed", 0)
	if slices.Sort(plan); len(slices.Compact(plan)) != 2000 || plan[1999] != 1999 {
		t.Error("not every clip was drawn once")
	}
	options.BatchByDataset = true
	if _, warned := run(t, "apart", 1, options); len(warned) != 0 {
		t.Errorf("got warnings %q", warned)
	}
}
