package fetch

import (
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestExpandBraces(t *testing.T) {
	for pattern, want := range map[string][]string{
		"-":                           {"-"},
		"/no/a{08..10}.tar":           {"/no/a08.tar", "/no/a09.tar", "/no/a10.tar"},
		"/no/{b,a{2..1},b}":           {"/no/b", "/no/a2", "/no/a1"},
		"file:///no/a%20{1,2}":        {"/no/a 1", "/no/a 2"},
		"http://[::1]/{0..1}?s=a*b":   {"http://[::1]/0?s=a*b", "http://[::1]/1?s=a*b"},
		`pipe:c "$D/{0..1}" *.t ${X}`: {`pipe:c "$D/0" *.t ${X}`, `pipe:c "$D/1" *.t ${X}`},
	} {
		if got, err := Expand(t.Context(), "", pattern); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestExpandKeepsShellSyntax(t *testing.T) {
	for _, rest := range []string{
		`| awk '{print $1}'`, `| awk '{print $1,$2}'`, `${A:-x,y} \{a,b\} a\ b`, `; { echo a,b; }`,
		`-d '{"a":1,"b":2}'`, "'unclosed \xff", `| xargs -I{} cat {}`,
	} {
		want := []string{"pipe:cat 1 " + rest, "pipe:cat 2 " + rest}
		if got, err := Expand(t.Context(), "/root", "pipe:cat {1,2} "+rest); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestExpandLocal(t *testing.T) {
	t.Chdir(makeTree(t.TempDir(), "here1.tar", "a1.tar", "a3.tar", "-"))
	makeTree("r[o]{o,t}", "a2.tar", "a1.tar", "._a1.tar", "t/b.tar", "t/u/c.tar", "t/u/up -> ..", "d.tar/x",
		"odd{1,2}[3].bin", "caf\xe9.txt", "gone.lnk -> nowhere")
	t.Setenv("HOME", "r[o]{o,t}")
	for pattern, want := range map[string]string{
		"*.tar":           "R/a1.tar R/a2.tar",
		"a[!1].ta?":       "R/a2.tar",
		"**/*.tar":        "R/a1.tar R/a2.tar R/t/b.tar R/t/u/c.tar",
		"*/*/*.tar":       "R/t/u/c.tar",
		"t/**":            "R/t/b.tar R/t/u/c.tar",
		"{t/,}[ab]*":      "R/t/b.tar R/a1.tar R/a2.tar",
		"odd{1,2}[3].bin": "R/odd{1,2}[3].bin",
		"*.{txt,lnk}":     "R/caf\xe9.txt R/gone.lnk",
		"a{2,3}.tar":      "R/a2.tar R/a3.tar", // never a mix of both folders
		"absent.tar":      "R/absent.tar",
		"here*":           "here1.tar",
		"here{1,2}.tar":   "here1.tar here2.tar",
		"[-]":             "./-",
		"~/t/*":           "R/t/b.tar",
	} {
		got, err := Expand(t.Context(), "r[o]{o,t}", pattern)
		if want := strings.ReplaceAll(want, "R/", "r[o]{o,t}/"); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	root, web := makeTree(t.TempDir(), "a.tar"), serve(t, http.NotFound)
	for _, c := range [][3]string{
		{root, "", "empty"},
		{root, "*.tgz", root + ": no file matches *.tgz"},
		{root, "{a,b}*", "no file matches b*"},
		{root, "no/*", "no file matches"},
		{root, "[z-a]", "not a valid glob"},
		{"", "pipe:cat {0..1000000}", "limit of 1000000"},
		{"", "s3://b/a.tar", "pipe:aws s3 cp s3://b/a.tar -"},
		{"gs://b", "a.tar", "pipe:gcloud storage cat gs://b/a.tar"},
		{"", "file://data/a.tar", "absolute path"},
		{"pipe:true", "a.tar", "not a folder"},
		{"", web + "/*/a.tar?sig=" + secret, "cannot be listed"},
		{web + "?sig=" + secret, "*.tar", "{0000..0099}"},
	} {
		_, err := Expand(t.Context(), c[0], c[1])
		wantError(t, err, c[2])
	}
}

func TestList(t *testing.T) {
	store := makeTree(t.TempDir(), "blobs/1", "snap/b.tar -> ../blobs/1", "snap/a/z", "snap/a.tar", "snap/.cache/x", "snap/.x",
		"snap/lost+found/x", "snap/linked -> ../blobs", "snap/a/loop -> ..", "snap/gone -> nowhere", "latest -> snap")
	got, err := List(t.Context(), store+"/latest")
	if want := []string{"a.tar", "a/z", "b.tar", "gone", "linked/1"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	_, err = readAll(t, store+"/latest/gone")
	wantError(t, err, "latest/gone: broken link to nowhere")
	_, err = List(t.Context(), store+"/blobs/1")
	wantError(t, err, "not a directory")
	for root, want := range map[string]error{store + "/no": fs.ErrNotExist, serve(t, http.NotFound): ErrUnlistable, "-": ErrUnlistable} {
		if _, err := List(t.Context(), root); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", root, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"{1..3}{a,b}", "*[a-", `${a,b} '{\,}'`, "{{},}"} {
		f.Add(seed)
	}
	root := makeTree(f.TempDir(), "xa", "xb/c")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 24 || strings.Contains(text, "/") {
			t.Skip()
		}
		for _, pattern := range []string{"pipe:" + text, root + "/x" + text} {
			got, err := Expand(t.Context(), "", pattern)
			if (err == nil) == (len(got) == 0) {
				t.Fatalf("%q: got %q, %v", pattern, got, err)
			}
			if slices.ContainsFunc(got, func(location string) bool { return IsPipe(location) != IsPipe(pattern) }) {
				t.Errorf("%q changed its kind: %q", pattern, got)
			}
			if !strings.ContainsAny(text, "{*?[") && !slices.Equal(got, []string{pattern}) {
				t.Errorf("%q became %q, %v", pattern, got, err)
			}
		}
	})
}
