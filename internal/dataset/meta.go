package dataset

import (
	"fmt"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/field"
)

func (r *runReader) readMeta(run *Run) error {
	members := r.sample.all(metaMember, r.Root.Keys)
	if len(members) == 0 && r.Root.Dataset != Generic {
		_, err := r.member(metaMember)
		return err
	}
	for _, member := range members {
		text, err := r.text(member)
		if err != nil {
			return err
		}
		fields, err := field.ParseObject(text)
		if err != nil {
			return inMember(member, err)
		}
		if len(run.Fields)+len(fields) > MaxFields {
			return fmt.Errorf("%s has more than the limit of %d fields", member.Ext, MaxFields)
		}
		run.Fields = mergeFields(run.Fields, fields, strings.TrimSuffix(member.Ext, metaMember))
	}
	if err := settleSubject(run, r.Root.Dataset != Generic); err != nil {
		return err
	}
	r.settleLayout(run)
	run.Fields.Share()
	return nil
}

// MaxFields is the most fields that the runs and events of a dataset may have.
const MaxFields = 1000

// mergeFields adds another tree's fields; one that differs keeps the tree's prefix.
func mergeFields(fields, more field.Fields, prefix string) field.Fields {
	if fields == nil {
		return more
	}
	for _, f := range more {
		if value, taken := fields.Get(f.Name); taken && value != f.Value {
			f.Name = prefix + f.Name
		}
		fields = fields.Set(f.Name, f.Value)
	}
	return fields
}

// settleSubject takes a missing subject from the key. With strict, it refuses
// one that contradicts the key, since either could put the run in the wrong split.
func settleSubject(run *Run, strict bool) error {
	inKey, spelled := events.KeyFields(run.Key).Get(events.Subject)
	switch own := run.Subject(); {
	case spelled && own == "":
		run.Fields = run.Fields.Set(events.Subject, inKey)
	case spelled && strict && events.Canonical(events.Subject, own) != events.Canonical(events.Subject, inKey.Text):
		return fmt.Errorf("%s gives the subject %s, and the key %s", metaMember, own, inKey.Text)
	}
	return nil
}
