package stats

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// inspector shows the page in a frame, and posts what the browser made of it.
const inspector = `<!DOCTYPE html><link rel="icon" href="data:,">
<script>
function inspect(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const request = new XMLHttpRequest();
  request.open("POST", "/seen", false);
  request.send(JSON.stringify({
    Drawn: all("img").filter(img => img.naturalWidth > 0).map(img => img.alt),
    Classes: all("#classes td:first-child").map(cell => cell.textContent),
    Outliers: all("#outliers td:first-child").map(cell => cell.textContent),
    Foreign: all("script, em, [src]:not([src^='data:']), [href]:not([href^='data:'])").length,
    Overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  }));
}
</script>
<iframe src="/report.html" width="1000" onload="inspect(this)"></iframe>`

type seenPage struct {
	Drawn, Classes, Outliers []string
	Foreign                  int
	Overflows                bool
}

func openInChromium(t *testing.T, page []byte) (seen seenPage) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so the page is not tested in a browser")
	}
	posted := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, inspector)
		case "/report.html":
			_, _ = w.Write(page)
		case "/seen":
			posted <- must(io.ReadAll(r.Body))
		default:
			t.Errorf("the page asked for %s", r.URL)
		}
	}))
	defer server.Close()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	if output, err := exec.CommandContext(ctx, chromium, append(args, server.URL)...).CombinedOutput(); err != nil || len(posted) == 0 {
		t.Fatalf("chromium did not show the page: %v\n%s", err, output)
	}
	must(0, json.Unmarshal(<-posted, &seen))
	return seen
}

func TestPageInChromium(t *testing.T) {
	classes := []string{`</td><em>&amp; "x" <img src="/a.png">`, "left hand, " + strings.Repeat("very_long_", 20), "左手\x01"}
	runs := oddRuns()
	for i, class := range classes {
		runs[10+i].events = fmt.Sprintf(`[{"onset":1,"trial_type":%s}]`, must(json.Marshal(class)))
	}
	report, folder, err := describe(t, writeDataset(t, runs), 2)
	seen := openInChromium(t, must(Page(must(report, err), folder)))
	figures := []string{
		"Frames by split", "Frames by task", "Classes by split", "Run lengths", "Histogram of values",
		"Mean of each pixel", "Std of each pixel", "The first few",
	}
	if !slices.Equal(seen.Drawn, figures) {
		t.Errorf("the browser drew %q, want %q", seen.Drawn, figures)
	}
	if want := slices.Sorted(slices.Values(append(classes, "lh", "rh"))); !slices.Equal(seen.Classes, want) {
		t.Errorf("the classes are %q, want %q", seen.Classes, want)
	}
	if !slices.Contains(seen.Outliers, "run04") || seen.Foreign > 0 || seen.Overflows {
		t.Errorf("got %+v", seen)
	}
}
