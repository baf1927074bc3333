package fetch

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// startHub serves the private dataset o/n, a page for each entry. Its files
// redirect to a store that cuts bodies and never repeats an ETag.
func startHub(t *testing.T, revision string, content []byte) (endpoint string) {
	files := []string{"mask.npy", ".gitattributes", "t 1/u/b.tar", "t 1/a#1.tar", "t 1/.x/c.tar", "t 1/[a].tar"}
	store, _ := flaky(t, 1000, func(w http.ResponseWriter, r *http.Request, n int) { serveBytes(w, r, fmt.Sprintf(`"%d"`, n), content) })
	tree := func(w http.ResponseWriter, r *http.Request) {
		entries := []hubEntry{{"directory", "t 1/u"}}
		for _, name := range files {
			if strings.HasPrefix(name, r.PathValue("path")) {
				entries = append(entries, hubEntry{"file", name})
			}
		}
		page, _ := strconv.Atoi(r.FormValue("cursor"))
		if len(entries) == 1 || r.FormValue("recursive") != "true" || r.PathValue("revision") != revision {
			http.NotFound(w, r)
			return
		}
		if page+1 < len(entries) {
			w.Header().Set("Link", fmt.Sprintf(`<?cursor=0>; rel="first", <?recursive=true&cursor=%d>; rel="next"`, page+1))
		}
		must(0, json.MarshalWrite(w, entries[page:page+1]))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/mirror/api/datasets/o/n/tree/{revision}", tree)
	mux.HandleFunc("/mirror/api/datasets/o/n/tree/{revision}/{path}", tree)
	mux.HandleFunc("/mirror/datasets/o/n/resolve/{revision}/{path...}", func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(files, r.PathValue("path")) || r.PathValue("revision") != revision {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Linked-Etag", `"content"`)
		http.Redirect(w, r, store, http.StatusFound)
	})
	endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hf_"+secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}) + "/mirror"
	t.Setenv("HF_ENDPOINT", endpoint)
	return endpoint
}

func TestHub(t *testing.T) {
	content := noise(5000)
	for root, revision := range map[string]string{
		"hf://datasets/o/n":                     "main",
		"hf://datasets/o/n@refs/pr/1/":          "refs/pr/1",
		"hf://datasets/o/n@my%2Fbranch":         "my/branch",
		"HUB/datasets/o/n":                      "main",
		"HUB/datasets/o/n/resolve/main":         "main",
		"HUB/datasets/o/n/tree/refs%2Fpr%2F1/":  "refs/pr/1",
		"HUB/datasets/o/n/resolve/v1?download=": "v1",
	} {
		t.Run(root, func(t *testing.T) {
			root := strings.Replace(root, "HUB", startHub(t, revision, content), 1)
			got, err := List(t.Context(), root)
			if want := []string{"mask.npy", "t 1/[a].tar", "t 1/a#1.tar", "t 1/u/b.tar"}; err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
			for pattern, want := range map[string]string{
				"t 1/*.tar": "t 1/[a].tar,t 1/a#1.tar", "**/b.ta?": "t 1/u/b.tar", "t 1/[a].tar": "t 1/[a].tar",
			} {
				checkHubFiles(t, root, must(Expand(t.Context(), root, pattern)), want, content)
				checkHubFiles(t, root, must(Expand(t.Context(), "", Join(root, pattern))), want, content)
			}
		})
	}
}

func checkHubFiles(t *testing.T, root string, locations []string, want string, content []byte) {
	t.Helper()
	var names []string
	for _, location := range locations {
		names = append(names, Rel(root, location))
		if got, err := readAll(t, location); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s: %d bytes, %v", location, len(got), err)
		}
		if got, err := Stat(t.Context(), location); err != nil || got != (Info{int64(len(content)), `"content"`}) {
			t.Errorf("%s: %v, %v", location, got, err)
		}
	}
	if strings.Join(names, ",") != want {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestHubErrors(t *testing.T) {
	startHub(t, "main", nil)
	if _, err := Stat(t.Context(), "hf://datasets/o/n/absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	_, err := List(t.Context(), "hf://o/n")
	wantError(t, err, "hf://o/n: expected hf://datasets/OWNER/NAME")
	_, err = Expand(t.Context(), "", "hf://datasets/o/n/*.tar")
	wantError(t, err, "no file matches *.tar")
	t.Setenv("HF_TOKEN", "")
	_, err = List(t.Context(), "hf://datasets/o/n")
	wantError(t, err, "hf://datasets/o/n: HTTP 401", "HF_TOKEN")

	for body, want := range map[string]string{"[]": "circle", "<html>": "cannot read the Hub's listing"} {
		t.Setenv("HF_ENDPOINT", serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", `</same>; rel="next"`)
			must(fmt.Fprint(w, body))
		}))
		_, err = List(t.Context(), "hf://datasets/o/n")
		wantError(t, err, want)
	}
}
