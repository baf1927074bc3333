package cmd

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"fmriprep-go/internal/stats"
)

// So that the summary fits a screen, it has at most so many rows in a table, and runs in a list.
const (
	summaryRows = 6
	summaryRuns = 3
)

func summarizeStats(w io.Writer, r *stats.Report) {
	fmt.Fprintf(w, "%s\n\n", oneLine(r.Title()))
	counts := abridgeTable(r.SplitTable())
	if len(r.Tasks) > 0 {
		tasks := slices.SortedStableFunc(slices.Values(r.Tasks), func(a, b stats.Group) int { return b.Runs - a.Runs })
		counts = slices.Concat(counts, stats.Table{nil}, abridgeTable(r.CountTable("task", tasks)))
	}
	printNumbers(w, counts)
	printNumbers(w, r.ValueTable())
	facts := r.Facts()
	if v := r.Values; v != nil && v.Histogram != nil {
		text := fmt.Sprintf("%s %s %s", stats.Number(v.Histogram.Low), sparkline(v.Histogram.Shares), stats.Number(v.Histogram.High))
		facts = slices.Insert(facts, 0, stats.Fact{Name: "histogram", Text: text})
	}
	var outliers, skipped []string
	for _, outlier := range r.Outliers {
		outliers = append(outliers, outlier.Key+": "+outlier.Detail)
	}
	for _, fault := range r.Skipped {
		skipped = append(skipped, fault.Key+": "+fault.Cause)
	}
	if len(outliers) == 0 {
		outliers = []string{r.NoOutliers()}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, fact := range slices.Concat(facts, listFacts("outliers", outliers), listFacts("skipped", skipped)) {
		fmt.Fprintf(table, "%s\t%s\n", fact.Name, oneLine(fact.Text))
	}
	_ = table.Flush() // writes to w cannot fail
}

// oneLine keeps text from the data in its cell.
func oneLine(text string) string {
	return printable(strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(text))
}

func listFacts(name string, lines []string) (facts []stats.Fact) {
	if more := len(lines) - summaryRuns; more > 1 {
		lines = append(lines[:summaryRuns], fmt.Sprintf("and %d more: see --json or --html", more))
	}
	for _, line := range lines {
		facts, name = append(facts, stats.Fact{Name: name, Text: line}), ""
	}
	return facts
}

func abridgeTable(table stats.Table) stats.Table {
	if more := len(table) - 1 - summaryRows; more > 1 {
		return append(table[:1+summaryRows], []string{fmt.Sprintf("and %d more", more)})
	}
	return table
}

// printNumbers aligns a table's first column left and the others right, and ends with a blank line.
func printNumbers(w io.Writer, table stats.Table) {
	if len(table) == 0 {
		return
	}
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i := range row {
			row[i] = oneLine(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range table {
		for i, cell := range row {
			if i == 0 {
				fmt.Fprintf(w, "%-*s", widths[i], cell)
			} else {
				fmt.Fprintf(w, "  %*s", widths[i], cell)
			}
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
}

// sparkline draws a character for each two shares.
func sparkline(shares []float64) string {
	levels := []rune(" ▁▂▃▄▅▆▇█")
	var heights []float64
	for i := 0; i+1 < len(shares); i += 2 {
		heights = append(heights, shares[i]+shares[i+1])
	}
	var line []rune
	for _, height := range heights {
		line = append(line, levels[min(max(int(math.Ceil(8*height/slices.Max(heights))), 0), 8)])
	}
	return string(line)
}
