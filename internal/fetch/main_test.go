package fetch

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const secret = "s3cr3t"

func TestMain(m *testing.M) {
	firstBackoff, maxBackoff = time.Millisecond, 2*time.Millisecond
	// No test may reach the real Hub, or use a real token.
	noHub := httptest.NewServer(http.NotFoundHandler())
	defer noHub.Close()
	must(0, os.Setenv("HF_ENDPOINT", noHub.URL))
	must(0, os.Setenv("HF_TOKEN", "hf_"+secret))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// noise returns the same random bytes each time.
func noise(n int) []byte {
	data := make([]byte, n)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

func writeFile(t testing.TB, data []byte) string {
	name := filepath.Join(t.TempDir(), "input")
	must(0, os.WriteFile(name, data, 0o644))
	return name
}

// makeTree creates files that hold their own names, and links written "name -> target".
func makeTree(root string, entries ...string) string {
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		name = filepath.Join(root, name)
		must(0, os.MkdirAll(filepath.Dir(name), 0o755))
		if isLink {
			must(0, os.Symlink(target, name))
		} else {
			must(0, os.WriteFile(name, []byte(entry), 0o644))
		}
	}
	return root
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func readAll(t testing.TB, location string) ([]byte, error) {
	r, err := Open(t.Context(), location, nil)
	if err != nil {
		return nil, err
	}
	defer release(r)
	return io.ReadAll(r)
}

// wantError checks that err has each of the parts, and no secret.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
	if strings.Contains(err.Error(), secret) {
		t.Errorf("error %q shows a secret", err)
	}
}
