package cmd

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"fmriprep-go/convert"
	"fmriprep-go/internal/manifest"
)

// summarizeConversion tells what clips or convert made. written is how many bytes this run wrote.
func summarizeConversion(w io.Writer, result jobResult, written int64) error {
	var estimate convert.Estimate
	if err := json.Unmarshal(result.Manifest, &estimate); err != nil {
		return err
	}
	m, unit := estimate.Manifest, "clip"
	if m.Command == manifest.Convert {
		unit = "storm"
	}
	clips, bytes := printSplits(w, m, unit, result.DryRun)
	printContent(w, m)
	printLosses(w, m)
	printSharing(w, m)
	switch what := countOf(clips, unit); {
	case result.DryRun:
		fmt.Fprintf(w, "Dry run: %s would take about %s in %s, and %s of work space.\n", what, formatBytes(estimate.OutputBytes), result.Out, formatBytes(estimate.WorkBytes))
	case result.AlreadyDone:
		fmt.Fprintf(w, "%s is already complete, with %s.\n", result.Out, what)
	case written == 0:
		fmt.Fprintf(w, "Finished %s: %s, %s.\n", result.Out, what, formatBytes(bytes))
	default:
		fmt.Fprintf(w, "Finished %s: %s, %s. Wrote %s in %s (%s).\n", result.Out, what, formatBytes(bytes),
			formatBytes(written), formatDuration(result.Elapsed), formatRate(written, result.Elapsed))
	}
	return nil
}

func printSplits(w io.Writer, m *manifest.Manifest, unit string, listsShards bool) (clips int, bytes int64) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "split\t%ss\truns", unit)
	if hasSubjects(m) {
		fmt.Fprint(table, "\tsubjects")
	}
	fmt.Fprint(table, "\tshards\tsize")
	if listsShards {
		fmt.Fprint(table, "\tfirst shard")
	}
	for _, name := range m.SplitNames() {
		split, size := m.Splits[name], int64(0)
		for _, shard := range split.Shards {
			size += shard.Bytes
		}
		clips, bytes = clips+split.Clips, bytes+size
		fmt.Fprintf(table, "\n%s\t%s\t%s", name, comma(split.Clips), comma(split.Runs))
		if hasSubjects(m) {
			fmt.Fprintf(table, "\t%s", comma(split.Subjects))
		}
		fmt.Fprintf(table, "\t%s\t%s", comma(len(split.Shards)), formatBytes(size))
		if listsShards && len(split.Shards) > 0 {
			fmt.Fprintf(table, "\t%s (%s)", split.Shards[0].Path, countOf(split.Shards[0].Clips, unit))
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // w cannot fail
	return clips, bytes
}

func hasSubjects(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.SplitNames(), func(name string) bool { return m.Splits[name].Subjects > 0 })
}

func comma(n int) string { return humanize.Comma(int64(n)) }

func printContent(w io.Writer, m *manifest.Manifest) {
	var arrays []string
	for _, name := range m.ArrayNames() {
		arrays = append(arrays, fmt.Sprint(name, " ", m.Arrays[name].DType, " ", m.Arrays[name].Shape))
	}
	fmt.Fprintf(w, "Arrays: %s\n", strings.Join(arrays, ", "))
	byTR, byClass := map[string]int{}, map[string]int{}
	for _, split := range m.Splits {
		for tr, count := range split.ClipsByTR {
			byTR[tr+" s:"] += count
		}
		for class, count := range split.Classes {
			byClass[class] += count
		}
	}
	if len(byTR) > 0 {
		fmt.Fprintf(w, "Clips per TR: %s\n", listCounts(byTR))
	}
	if len(byClass) > 0 {
		fmt.Fprintf(w, "Clips per %s: %s\n", m.Target.Field, listCounts(byClass))
	}
}

// listCounts gives the largest counts first, as many as a summary has room for.
func listCounts(counts map[string]int) string {
	const most = 24
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for i, name := range names {
		names[i] = name + " " + comma(counts[name])
	}
	return listSome(names, most)
}

func listSome(texts []string, most int) string {
	if len(texts) > most {
		texts = append(texts[:most:most], fmt.Sprintf("and %s more in the manifest", comma(len(texts)-most)))
	}
	return strings.Join(texts, ", ")
}

func printLosses(w io.Writer, m *manifest.Manifest) {
	for _, reason := range slices.Sorted(maps.Keys(m.Dropped)) {
		fmt.Fprintf(w, "Dropped, %s: %s", reason, countOf(m.Dropped[reason], "clip"))
		if byClass := m.DroppedByClass[reason]; len(byClass) > 0 {
			fmt.Fprintf(w, " (%s)", listCounts(byClass))
		}
		fmt.Fprintln(w)
	}
	if len(m.Filtered) > 0 {
		fmt.Fprintf(w, "Filtered out: %s\n", listCounts(m.Filtered))
	}
	if m.RunsInNoSplit > 0 {
		fmt.Fprintf(w, "In no split's list: %s\n", countOf(m.RunsInNoSplit, "run"))
	}
	for _, name := range m.SplitNames() {
		if absent := m.Splits[name].ListedWithoutData; len(absent) > 0 {
			fmt.Fprintf(w, "Listed for %s, but with no data: %s (%s)\n", name, countOf(len(absent), "subject"), listSome(absent, 5))
		}
	}
	if m.Gaps != "" {
		fmt.Fprintf(w, "Gaps in the tars' numbering: %s\n", listSome(strings.Split(m.Gaps, ","), 20))
	}
	if len(m.Skipped) > 0 {
		fmt.Fprintf(w, "Skipped for bad content: %s, all listed in the manifest\n", countOf(len(m.Skipped), "run"))
	}
	for _, fault := range m.Skipped[:min(len(m.Skipped), 5)] {
		fmt.Fprintf(w, "  %s: %s: %s\n", fault.Input, fault.Key, fault.Cause)
	}
}

func printSharing(w io.Writer, m *manifest.Manifest) {
	switch {
	case len(m.Splits) == 1:
		fmt.Fprintln(w, "There is one split, so nothing is held out: see --split and --split-ratio.")
	case len(m.Shared) > 0:
	case hasSubjects(m):
		fmt.Fprintln(w, "The splits share no subject and no frame.")
	default:
		fmt.Fprintln(w, "The splits share no frame.")
	}
	for _, shared := range m.Shared {
		fmt.Fprintf(w, "%s and %s share %s and %s.\n", shared.Splits[0], shared.Splits[1], countOf(shared.Subjects, "subject"), countOf(shared.Frames, "frame"))
	}
}
