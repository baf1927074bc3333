package mix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/table"
)

// columns names the columns of a source that shape its draws; any may be "".
type columns struct{ weight, class, group, length string }

func (c columns) names() []string {
	return slices.DeleteFunc([]string{c.weight, c.class, c.group, c.length}, func(name string) bool { return name == "" })
}

// rows holds the columns that were read, with classes and groups numbered in
// order of first appearance.
type rows struct {
	count            int
	weights, lengths []float64
	classes, groups  []uint32
}

// readItems reads a source's table, its columns side by side.
func readItems(ctx context.Context, env job.Env, reader *table.Reader, names columns) (population, error) {
	var r rows
	reads := []func() error{
		func() (err error) { r.weights, err = readNumbers(ctx, reader, names.weight); return err },
		func() (err error) { r.lengths, err = readNumbers(ctx, reader, names.length); return err },
		func() (err error) { r.classes, err = readLabels(ctx, reader, names.class); return err },
		func() (err error) { r.groups, err = readLabels(ctx, reader, names.group); return err },
	}
	if len(names.names()) == 0 {
		reads = []func() error{func() error {
			return reader.Each([]int{}, func([]field.Value) error { r.count++; return interrupted(ctx, r.count) })
		}}
	}
	err := env.Each(ctx, reads, func(_ context.Context, _ int, read func() error) error { return read() })
	if err != nil {
		return population{}, err
	}
	r.count = max(r.count, len(r.weights), len(r.lengths), len(r.classes), len(r.groups))
	return r.items(), nil
}

// interrupted looks at the context once in many rows.
func interrupted(ctx context.Context, row int) error {
	if row%(1<<16) != 0 {
		return nil
	}
	return ctx.Err()
}

func readNumbers(ctx context.Context, reader *table.Reader, name string) ([]float64, error) {
	if name == "" {
		return nil, nil
	}
	column, err := reader.Find(name)
	if err != nil {
		return nil, err
	}
	// Parts are joined once at the end; appending to one slice would copy it many times.
	var parts [][]float64
	var part []float64
	err = reader.EachNumber(column, func(x float64) error {
		if x < 0 {
			return fmt.Errorf("column %q holds %v, but must not be negative", name, x)
		}
		if len(part) == cap(part) {
			parts, part = append(parts, part), make([]float64, 0, 1<<16)
		}
		part = append(part, x)
		return interrupted(ctx, len(part))
	})
	return slices.Concat(append(parts, part)...), err
}

func readLabels(ctx context.Context, reader *table.Reader, name string) ([]uint32, error) {
	if name == "" {
		return nil, nil
	}
	column, err := reader.Find(name)
	if err != nil {
		return nil, err
	}
	var labels []uint32
	known := map[string]uint32{}
	err = reader.Each([]int{column}, func(row []field.Value) error {
		if row[0].Kind == field.Null {
			return fmt.Errorf("column %q has no value", name)
		}
		text := row[0].Normalized().Text
		label, seen := known[text]
		if !seen {
			label = uint32(len(known))
			known[strings.Clone(text)] = label
		}
		labels = append(labels, label)
		return interrupted(ctx, len(labels))
	})
	return labels, err
}

// items turns rows into the items that are drawn.
func (r rows) items() population {
	groupSizes := tally(r.groups, func(int) float64 { return 1 })
	if r.classes != nil {
		r.weights = r.balancingWeights(groupSizes)
	}
	normalize(r.weights)
	items := population{size: r.count, weights: r.weights, lengths: r.lengths}
	if r.groups != nil {
		items = population{size: len(groupSizes), weights: r.means(r.weights, groupSizes), lengths: r.means(r.lengths, groupSizes)}
	}
	items.drawable = items.size
	for _, weight := range items.weights {
		if weight == 0 {
			items.drawable--
		}
	}
	return items
}

// balancingWeights returns each row's inverse class frequency. Frequencies
// count items, of which a row is a part, so that classes stay even under groups.
func (r rows) balancingWeights(groupSizes []float64) []float64 {
	frequencies := tally(r.classes, func(row int) float64 {
		if r.groups == nil {
			return 1
		}
		return 1 / groupSizes[r.groups[row]]
	})
	weights := make([]float64, len(r.classes))
	for row, class := range r.classes {
		weights[row] = 1 / frequencies[class]
	}
	return weights
}

func (r rows) means(values, groupSizes []float64) []float64 {
	if values == nil {
		return nil
	}
	means := tally(r.groups, func(row int) float64 { return values[row] })
	for group, size := range groupSizes {
		means[group] /= size
	}
	return means
}

// tally sums a value of the rows for each label.
func tally(labels []uint32, value func(row int) float64) []float64 {
	var sums []float64
	for row, label := range labels {
		if int(label) == len(sums) {
			sums = append(sums, 0)
		}
		sums[label] += value(row)
	}
	return sums
}
