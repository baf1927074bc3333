package stats

import (
	"bytes"
	"cmp"
	_ "embed" // the template
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

//go:embed page.html
var pageTemplate string

// page is all that the template shows.
type page struct {
	*Report
	Cards                             []Fact
	Legend                            []Fact // a split and its colour
	ClassTable                        Table
	SplitChart, TaskChart, ClassChart []figure
	Histograms, Maps, ClipFigures     []figure

	err error
}

// figure is a picture within the page. As an img, an SVG file can run no script and load nothing.
type figure struct {
	Caption string
	Source  template.URL
}

// Page returns the report as one HTML file, given the folder of the finished job.
func Page(report *Report, folder string) ([]byte, error) {
	p := &page{Report: report}
	p.addCards()
	p.addCharts()
	p.addClasses()
	if err := errors.Join(p.addPictures(folder), p.err); err != nil {
		return nil, err
	}
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = parsed.Execute(&file, p)
	return file.Bytes(), err
}

// adder returns a function that takes the result of drawing, and adds it to a list of figures.
func (p *page) adder(list *[]figure, mediaType, caption string) func([]byte, error) {
	return func(data []byte, err error) {
		p.err = errors.Join(p.err, err)
		*list = append(*list, figure{caption, template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data))})
	}
}

const svgType = "image/svg+xml"

func (p *page) addCards() {
	table := p.CountTable("", []Group{{Counts: p.Counts}})
	for i := 1; i < len(table[0]); i++ {
		p.Cards = append(p.Cards, Fact{table[0][i], table[1][i]})
	}
	if p.Files.Bytes > 0 {
		p.Cards = append(p.Cards, Fact{"stored", size(p.Files.Bytes)})
	}
	for i, split := range p.Splits {
		colour := splitColour(i)
		p.Legend = append(p.Legend, Fact{split.Name, fmt.Sprintf("#%02x%02x%02x", colour.R, colour.G, colour.B)})
	}
}

// bar returns the bar whose part in each split is amount.
func (p *page) bar(name string, amount func(split string) float64) bar {
	b := bar{name: name}
	for _, split := range p.Splits {
		b.amounts = append(b.amounts, amount(split.Name))
	}
	return b
}

func (p *page) addCharts() {
	var splits, tasks []bar
	for _, group := range p.Splits {
		own := map[string]int64{group.Name: group.Frames}
		splits = append(splits, p.bar(group.Name, func(split string) float64 { return float64(own[split]) }))
	}
	for _, task := range p.Tasks {
		tasks = append(tasks, p.bar(task.Name, func(split string) float64 { return float64(task.Splits[split].Frames) }))
	}
	p.addBars(&p.SplitChart, "Frames by split", "frames", splits)
	p.addBars(&p.TaskChart, "Frames by task", "frames", tasks)
	if len(p.Lengths) > 1 {
		p.adder(&p.Histograms, svgType, "Run lengths")(lengthChart(p.Lengths))
	}
	for _, v := range append([]*Values{p.Values}, p.Channels...) {
		if v != nil && v.Histogram != nil {
			p.adder(&p.Histograms, svgType, "Histogram of "+cmp.Or(v.Channel, "values"))(valueChart(v))
		}
	}
}

// addBars adds a chart of the bars, or of the longest if they are many.
func (p *page) addBars(list *[]figure, caption, unit string, bars []bar) {
	if len(bars) == 0 || len(p.Splits) == 0 {
		return
	}
	if len(bars) > mostBars {
		slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(floats.Sum(b.amounts), floats.Sum(a.amounts)) })
		caption, bars = fmt.Sprintf("%s: the largest %d of %s", caption, mostBars, comma(len(bars))), bars[:mostBars]
	}
	p.adder(list, svgType, caption)(barChart(unit, bars))
}

func (p *page) addClasses() {
	if len(p.Classes) == 0 {
		return
	}
	header, drops := []string{p.ClassField, p.classUnit()}, slices.Sorted(maps.Keys(p.DroppedByClass))
	for _, split := range p.Splits {
		header = append(header, split.Name)
	}
	for _, reason := range drops {
		header = append(header, "dropped: "+strings.ReplaceAll(reason, "_", " "))
	}
	p.ClassTable = Table{header}
	var bars []bar
	for _, class := range p.Classes {
		row := []string{class.Name, comma(class.Count)}
		for _, split := range p.Splits {
			row = append(row, comma(class.Splits[split.Name]))
		}
		for _, reason := range drops {
			row = append(row, comma(p.DroppedByClass[reason][class.Name]))
		}
		p.ClassTable = append(p.ClassTable, row)
		bars = append(bars, p.bar(class.Name, func(split string) float64 { return float64(class.Splits[split]) }))
	}
	p.addBars(&p.ClassChart, "Classes by split", p.classUnit(), bars)
}
