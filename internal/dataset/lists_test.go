package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
)

func ids(dtype npy.DType, values ...float64) []byte {
	return npy.FromFloat64s(dtype, []int{len(values)}, values).Encode()
}

func TestLists(t *testing.T) {
	t.Chdir(files{
		"one": []byte("\ufeff 0042 \r\n\r\n"), "empty.txt": {}, "ids.npy": ids(npy.Int32, 7, 1), "pair.npy": ids(npy.Int64, 0, 1),
		"bools.npy": ids(npy.Bool, 0, 1), "ones.npy": ids(npy.Uint8, 1, 0, 1), "half.npy": ids(npy.Float32, 0.5), "square.npy": counting(npy.Int8, 2, 2).Encode(),
	}.folder(t))
	for text, want := range map[string]string{ // values, implied values, rest, typed
		"one": "[0042] [] false false", "empty.txt": "[] [] false false", "rest": "[] [] true false",
		"ids.npy": "[7 1] [] false false", "pair.npy": "[0 1] [] false false", "bools.npy": "[1] [] false false", "ones.npy": "[0 2] [] false false",
		"4; 09,": "[4 09] [] false false", "22-24,MOTOR": "[MOTOR] [22-24 22 23 24] false true", "2020-01": "[2020-01] [] false true",
	} {
		list := must(new(Root).Lists(t.Context(), []string{"a=" + text}))[0]
		if got := fmt.Sprint(list.Values, list.Implied, list.Rest, list.Typed); got != want || list.Split != "a" {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for spec, words := range map[string]string{
		"a": "write NAME=FILE", "a=,": "write NAME=FILE", "a.b=1": "cannot name a split", "a=absent.txt": "absent.txt", "a=half.npy": "half.npy",
		"a=square.npy": "one axis", "a=1000000-6000000": "limit of 1000000 numbers", "a=0-600000,700000-1300000": "limit of 1000000 numbers",
	} {
		_, err := new(Root).Lists(t.Context(), []string{spec})
		wantError(t, err, words)
	}
}

// A job whose inputs share a name could never resume.
func TestLikeNamedListsAreDistinctInputs(t *testing.T) {
	folder, root := files{"x/ids.txt": []byte("1"), "y/ids.txt": []byte("2")}.folder(t), new(Root)
	must(root.Lists(t.Context(), []string{"a=" + filepath.Join(folder, "x/ids.txt"), "a=" + filepath.Join(folder, "y/ids.txt")}))
	var spec job.Spec
	if root.Identify(&spec, nil); spec.Inputs[0].Name != "--split a ids.txt" || spec.Inputs[1].Name != "--split a ids.txt again" {
		t.Errorf("got %v", spec.Inputs)
	}
}

func TestOwnLists(t *testing.T) {
	content := files{"a.tar": tarOf(v3Run.as("sub-1")), "subjects_train.txt": []byte("1\n2\n"), "subjects_test.txt": []byte("3")}
	lists := must(must(locate(t, Source{Dataset: Generic, Root: content.folder(t)})).OwnLists(t.Context()))
	if got := fmt.Sprint(lists[0].Split, lists[0].Values, lists[1].Split, lists[1].Values); got != "test[3]train[1 2]" {
		t.Errorf("got %s", got)
	}
	_, err := must(locate(t, Source{Dataset: Generic, Root: content.with("subjects_a b.txt", []byte("4")).folder(t)})).OwnLists(t.Context())
	wantError(t, err, "subjects_a b.txt", "rename the file")
}

func FuzzTypedList(f *testing.F) {
	for _, seed := range []string{"1,2", "0-9;x", "rest", "9-0", " , 1", "0-99999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := typedList("a", text)
		if len(list.Implied) > maxRange+1 || slices.ContainsFunc(list.Values, func(value string) bool { return value == "" || !strings.Contains(text, value) }) {
			t.Errorf("got %q and %d implied values", list.Values, len(list.Implied))
		}
	})
}

func FuzzReadList(f *testing.F) {
	for _, seed := range [][]byte{[]byte("1\r\n2"), ids(npy.Bool, 1, 0), ids(npy.Float64, 3, -1), ids(npy.Int8), counting(npy.Int8).Encode()} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if list, err := readList("a", File{"list.npy", data}); err != nil {
			wantError(t, err, "list.npy")
		} else if len(list.Values) > len(data) {
			t.Errorf("%d bytes give %d values", len(data), len(list.Values))
		}
	})
}
