package plan

import (
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
)

// StartField holds a clip's first frame.
const StartField = "start"

// SourcePrefix goes in front of a field of the data whose name is taken.
const SourcePrefix = "source_"

// Meta gives clips their metadata. It is safe for concurrent use.
type Meta struct {
	reserved []string
	// runs holds the fields that all clips of a run share.
	runs []field.Fields
}

// NewMeta returns the metadata of a plan's clips. A field of the data with a
// reserved name, or with that of an earlier field, gets "source_" in front.
func (p *Plan) NewMeta(reserved []string) *Meta {
	m := &Meta{reserved: append([]string{dataset.KeyField, StartField, dataset.TRField}, reserved...)}
	labels := p.shownLabels()
	showsShard := p.splitter.By == dataset.ShardField || slices.Contains(labels, dataset.ShardField)
	for _, it := range p.items {
		var fields field.Fields
		for _, f := range it.Run.Fields {
			restated := f.Name == dataset.TRField && p.trOf(it.Run) > 0 || f.Name == dataset.KeyField && f.Value.Text == it.Run.Key
			if !restated {
				fields = m.add(fields, f)
			}
		}
		for _, f := range it.Labels {
			if slices.Contains(labels, f.Name) {
				fields = m.add(fields, f)
			}
		}
		if shard, known := it.Run.Get(dataset.ShardField); known && showsShard {
			fields = m.add(fields, field.Field{Name: dataset.ShardField, Value: shard})
		}
		fields = append(fields, field.Field{Name: dataset.KeyField, Value: field.OfString(it.Run.Key)})
		if tr := p.trOf(it.Run); tr > 0 {
			fields = append(fields, field.Field{Name: dataset.TRField, Value: field.OfFloat(tr, 64)})
		}
		m.runs = append(m.runs, slices.Clone(fields))
	}
	return m
}

func (m *Meta) add(fields field.Fields, f field.Field) field.Fields {
	for {
		earlier, taken := fields.Get(f.Name)
		if taken && earlier == f.Value {
			return fields
		}
		if !taken && !slices.Contains(m.reserved, f.Name) {
			return append(fields, f)
		}
		f.Name = SourcePrefix + f.Name
	}
}

// Fields returns a clip's metadata, in the memory of reused.
func (m *Meta) Fields(reused field.Fields, clip Clip) field.Fields {
	fields := append(append(reused[:0], m.runs[clip.Position]...), field.Field{Name: StartField, Value: field.OfInt(int64(clip.Start))})
	shared := len(fields)
	all := clip.appendDetail(fields)
	fields = all[:shared]
	for _, f := range all[shared:] { // add writes no further than it has read
		fields = m.add(fields, f)
	}
	return fields
}
