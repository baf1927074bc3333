package fetch

import (
	"net/url"
	"os"
	"path"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestKindsAndBase(t *testing.T) {
	for _, c := range []struct {
		location           string
		local, pipe, stdin bool
		base               string
	}{
		{"a/b?.tar", true, false, false, "b?.tar"},
		{"c:d.tar", true, false, false, "c:d.tar"},
		{"file:///a/b%20c.tar", true, false, false, "b c.tar"},
		{"-", false, false, true, ""},
		{"HTTPS://h/a%20b.tar?x=c/d.tar#e", false, false, false, "a b.tar"},
		{"hf://datasets/o/n@v1/t/a#1.tar", false, false, false, "a#1.tar"},
		{"pipe:aws s3 cp s3://b/x_007.tar.gz -", false, true, false, "x_007.tar.gz"},
		{"pipe:curl 'https://h/x.tar?name=y.tar'|cat", false, true, false, "x.tar"},
		{"pipe:cat a.tar <b.tgz", false, true, false, "b.tgz"},
		{"pipe:tar c folder", false, true, false, ""},
	} {
		local, pipe, stdin, base := IsLocal(c.location), IsPipe(c.location), IsStdin(c.location), Base(c.location)
		if local != c.local || pipe != c.pipe || stdin != c.stdin || base != c.base {
			t.Errorf("%q: local %v, pipe %v, stdin %v, base %q", c.location, local, pipe, stdin, base)
		}
	}
}

func TestJoin(t *testing.T) {
	hub := hubEndpoint() + "/datasets/o/n"
	for _, c := range [][3]string{
		{"", "a.tar", "a.tar"},
		{".", "-", "./-"},
		{".", "pipe:x", "./pipe:x"},
		{"file:///d%20e/", "t/a.tar", "/d e/t/a.tar"},
		{"https://u:p@h/d/?sig=a%2Fb", "t/a b#?%.tar", "https://u:p@h/d/t/a%20b%23%3F%25.tar?sig=a%2Fb"},
		{"hf://datasets/o/n@v1/", "./a b.tar", "hf://datasets/o/n@v1/a b.tar"},
		{hub, "a.tar", hub + "/resolve/main/a.tar"},
		{hub + "/tree/refs%2Fpr%2F1/t", "a.tar", hub + "/resolve/refs%2Fpr%2F1/t/a.tar"},
	} {
		if got := Join(c[0], c[1]); got != c[2] {
			t.Errorf("Join(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestRel(t *testing.T) {
	for _, c := range [][3]string{
		{".", must(os.Getwd()) + "/t/a.tar", "t/a.tar"},
		{"/", "/a.tar", "a.tar"},
		{"/data", "/data2/a.tar", "/data2/a.tar"},
		{"", "t/a.tar", "t/a.tar"},
		{"https://h/d?sig=1", "https://u:p@h/d/a.tar?sig=2", "a.tar"},
		{"https://h/d", "https://other/d/a.tar?sig=2", "https://other/d/a.tar"},
		{".", "pipe:cat a", Label("pipe:cat a")},
		{".", "-", "-"},
	} {
		if got := Rel(c[0], c[1]); got != c[2] {
			t.Errorf("Rel(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestRelUndoesJoin(t *testing.T) {
	roots := []string{".", "/d", "file:///d", "https://h/d%20e/?q=1", "hf://datasets/o/n", hubEndpoint() + "/datasets/o/n"}
	rapid.Check(t, func(t *rapid.T) {
		root := rapid.SampledFrom(roots).Draw(t, "root")
		name := rapid.StringMatching(`([a-c2 %#?@:é+-]{1,6}/){0,2}[a-c2 %#?@:é+-]{1,6}`).Draw(t, "name")
		location := Join(root, name)
		if Rel(root, location) != name || Base(location) != path.Base(name) {
			t.Fatalf("%q: Rel %q, Base %q", location, Rel(root, location), Base(location))
		}
	})
}

func TestDisplay(t *testing.T) {
	for location, want := range map[string]string{
		"a/b?x=1.tar":                          "a/b?x=1.tar",
		"-":                                    "standard input",
		"https://u:s3cr3t@h:8/a@b?sig=s3cr3t":  "https://h:8/a@b",
		"https://u:s3/cr#3t@h/a#s3cr3t":        "https://h/a",
		"http://h:$P/a?by=a@b&sig=s3cr3t":      "http://***",
		"http://[::1]:8/a@b":                   "http://[::1]:8/a@b",
		"hf://datasets/o/n@v1/a?.tar":          "hf://datasets/o/n@v1/a?.tar",
		"pipe:curl 'https://u:p@h/a?s=1'|cat":  `pipe:"curl 'https://h/a'|cat"`,
		"pipe:get hf_s3cr3t\n":                 `pipe:"get ***\n"`,
		"pipe:c -H 'Authorization: Basic a' b": `pipe:"c -H 'Authorization: Basic ***' b"`,
		"pipe:c -H Authorization:Bearer\\ a b": `pipe:"c -H Authorization:Bearer\\ *** b"`,
		"pipe:c --oauth2-bearer 'a b' d":       `pipe:"c --oauth2-bearer *** d"`,
		"pipe:curl -u me:pw h/a?sig=1":         `pipe:"curl -u me:*** h/a"`,
		"pipe:AWS_SECRET_ACCESS_KEY=a aws":     `pipe:"AWS_SECRET_ACCESS_KEY=*** aws"`,
		"pipe:hf download --token a b":         `pipe:"hf download --token *** b"`,
	} {
		if got := Display(location); got != want {
			t.Errorf("Display(%q) = %s, want %s", location, got, want)
		}
	}
}

func TestLabelHashesPipes(t *testing.T) {
	if got := Label("pipe:abc"); got != "pipe:ba7816bf8f01cfea" {
		t.Errorf("got %q", got)
	}
}

func FuzzDisplay(f *testing.F) {
	f.Add("a/b.tar")
	f.Add("@[:%zz'\n://")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, secret) {
			t.Skip()
		}
		address := "https://u:" + secret + "@h/" + url.PathEscape(text) + "?sig=" + secret
		for _, location := range []string{address + text, "pipe:" + text + " '" + address + "'", "pipe:" + text + " " + hubToken()} {
			if shown := Display(location) + Label(location) + Base(location) + Rel(text, location); strings.Contains(shown, secret) {
				t.Errorf("%q shows as %q", location, shown)
			}
		}
		if shown := Display("pipe:" + text); strings.ContainsFunc(shown, unicode.IsControl) {
			t.Errorf("control character in %q", shown)
		}
	})
}
