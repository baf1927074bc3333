package cmd

import (
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
)

// printable spells out the control codes in text, but newlines and tabs, so
// that names and labels from data cannot steer a terminal.
func printable(text string) string {
	var shown strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		piece := text[:size]
		if r != '\n' && r != '\t' && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control)) {
			piece = strings.Trim(strconv.Quote(piece), `"`)
		}
		shown.WriteString(piece)
		text = text[size:]
	}
	return shown.String()
}

// printText puts on standard output, made printable, all that write writes.
// Writes to w cannot fail.
func printText(cmd *cobra.Command, write func(w io.Writer) error) error {
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	_, err := io.WriteString(cmd.OutOrStdout(), printable(text.String()))
	return err
}

// printJSON puts v on standard output as one JSON document.
func printJSON(cmd *cobra.Command, v any) error {
	data, err := job.Marshal(v)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(data)
	return err
}

// formatBytes gives "83 MB".
func formatBytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// formatRate gives "83 MB/s".
func formatRate(bytes int64, elapsed time.Duration) string {
	return formatBytes(int64(float64(bytes)/max(elapsed, time.Microsecond).Seconds())) + "/s"
}

// formatDuration gives "42ms", "1.25s" or "3m7s".
func formatDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(10 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// countOf gives "1 clip" or "1,024 clips".
func countOf[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
