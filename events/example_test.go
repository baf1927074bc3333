package events_test

import (
	"fmt"

	"fmriprep-go/events"
)

func ExampleReader_Parse() {
	var reader events.Reader
	list, err := reader.Parse([]byte(`[{"index": 4, "nsd_id": 46003}]`), 1)
	image, _ := list[0].Get(events.NSDImage)
	fmt.Println(list[0].Onset, image.Text, err)
	// Output: 4 46002 <nil>
}

func ExampleCanonical() {
	fmt.Println(events.Canonical(events.Subject, "subj01"), events.Canonical("run", "09"))
	// Output: 1 9
}
