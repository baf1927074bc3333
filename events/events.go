// Package events reads the trials of a run and the maps that turn labels into classes.
package events

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fmriprep-go/internal/field"
)

// The fields of an event that have a meaning of their own.
const (
	Onset     = "onset"
	Duration  = "duration"
	TrialType = "trial_type"
	NSDImage  = "nsd_id"
	// frameIndex stands in for the onset in NSD's first layout, whose image ids start at 1.
	frameIndex = "index"
)

// HCPConditions are the 21 trial types that decoding studies of HCP use.
var HCPConditions = []string{
	"0bk_body", "0bk_faces", "0bk_places", "0bk_tools", "2bk_body", "2bk_faces", "2bk_places", "2bk_tools",
	"fear", "lf", "lh", "match", "math", "mental", "neut", "relation", "rf", "rh", "rnd", "story", "t",
}

// Event is one trial. Times are in seconds; Duration is NaN where there is none.
type Event struct {
	Onset, Duration float64
	// Fields are the others, with nsd_id 0-based. Events share them: do not change them.
	Fields field.Fields
}

// Get returns any field of the event, its times too.
func (e *Event) Get(name string) (field.Value, bool) {
	switch name {
	case Onset:
		return field.OfFloat(e.Onset, 64), true
	case Duration:
		return field.OfFloat(e.Duration, 64), !math.IsNaN(e.Duration)
	}
	return e.Fields.Get(name)
}

// Reader makes events that share their equal fields. The zero Reader is ready
// to use, also concurrently.
type Reader struct{ shared sync.Map }

// Parse reads a JSON list of events. tr turns a frame index into an onset.
func (r *Reader) Parse(data []byte, tr float64) ([]Event, error) {
	var list []Event
	err := field.EachObject(data, func(fields field.Fields) error {
		event, err := r.event(fields, tr)
		if err != nil {
			return fmt.Errorf("event %d: %w", len(list)+1, err)
		}
		list = append(list, event)
		return nil
	})
	return slices.Clone(list), err
}

// event may overwrite fields.
func (r *Reader) event(fields field.Fields, tr float64) (Event, error) {
	event := Event{Duration: math.NaN()}
	var err error
	if onset, ok := fields.Get(Onset); ok {
		event.Onset, err = seconds(Onset, onset)
	} else {
		event.Onset, err = onsetOfIndex(fields, tr)
	}
	if duration, _ := fields.Get(Duration); err == nil && duration.Kind != field.Null {
		if event.Duration, err = seconds(Duration, duration); event.Duration < 0 {
			err = fmt.Errorf("its duration %s is negative", duration.Text)
		}
	}
	if err != nil {
		return event, err
	}
	if err := rebaseImage(fields); err != nil {
		return event, err
	}
	event.Fields = r.Share(slices.DeleteFunc(fields, func(f field.Field) bool { return f.Name == Onset || f.Name == Duration }))
	return event, nil
}

// Share returns a lasting copy of fields, the same one for equal fields.
func (r *Reader) Share(fields field.Fields) field.Fields {
	var room [128]byte
	key := string(fields.AppendJSON(room[:0]))
	shared, known := r.shared.Load(key)
	if !known {
		shared, _ = r.shared.LoadOrStore(key, slices.Clone(fields).Share())
	}
	return shared.(field.Fields)
}

func onsetOfIndex(fields field.Fields, tr float64) (float64, error) {
	value, ok := fields.Get(frameIndex)
	if !ok || !fields.Has(NSDImage) { // elsewhere, an index is most likely a row's number
		return 0, errors.New("it has no onset")
	}
	index, ok := value.Int()
	if !ok {
		return 0, fmt.Errorf("its index %q is not a frame number", value.Text)
	}
	return float64(index) * tr, nil
}

// rebaseImage makes nsd_id a 0-based integer.
func rebaseImage(fields field.Fields) error {
	value, _ := fields.Get(NSDImage)
	if value.Kind == field.Null {
		return nil
	}
	first := int64(1)
	if fields.Has(Onset) {
		first = 0
	}
	image, ok := value.Int()
	if !ok || image < first {
		return fmt.Errorf("its nsd_id %q is not a whole number from %d up", value.Text, first)
	}
	fields.Set(NSDImage, field.OfInt(image-first))
	return nil
}

// seconds reads a time. One that was widened from float32 on its way, such as
// 8.010000228881836, is taken as the decimal that it stood for.
func seconds(name string, value field.Value) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(value.Text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("its %s %s is not a number of seconds", name, value.AppendJSON(nil))
	}
	const longestTyped = 12
	if len(value.Text) > longestTyped && float64(float32(x)) == x {
		x, _ = field.OfFloat(x, 32).Float()
	}
	return x, nil
}
