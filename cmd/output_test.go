package cmd

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"größe\t\"a\\b\"\n":  "größe\t\"a\\b\"\n",
		"\x1b]0;title\a\r":   `\x1b]0;title\a\r`,
		"\u009b2J\xff\u202e": `\u009b2J\xff\u202e`,
	} {
		if got := printable(text); got != want {
			t.Errorf("printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestProgressInALog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := startProgress(&log)
		p.Begin("short", 100)
		time.Sleep(3 * time.Second)
		p.Begin("write", 100e6)
		p.Advance(25e6)
		p.Warn("odd \x1b[2J label")
		time.Sleep(12 * time.Second)
		p.stop()
		want := `warning: odd \x1b[2J label
write: 25 MB of 100 MB (25%), 5.0 MB/s, 15s left
write: 25 MB of 100 MB (25%), 2.5 MB/s, 30s left
`
		if log.String() != want {
			t.Errorf("got\n%swant\n%s", &log, want)
		}
	})
}

func TestProgressOnATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		p := &progress{w: &screen, terminal: true}
		p.Begin("write", 100e6)
		for range 2 {
			time.Sleep(time.Second)
			p.Advance(25e6)
			p.show()
		}
		p.Warn("late")
		for _, want := range []string{"\rwrite  50%", "50/100 MB", "MB/s", "[1s:1s]", "\r\x1b[Kwarning: late\n"} {
			if !strings.Contains(screen.String(), want) {
				t.Errorf("no %q in %q", want, &screen)
			}
		}
	})
}
