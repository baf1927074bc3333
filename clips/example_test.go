package clips_test

import (
	"fmt"

	"fmriprep-go/clips"
)

func ExampleWindow_Sequential() {
	starts := clips.Window{Frames: 16, Step: 1}.Sequential(284, 0, 16)
	fmt.Println(starts.Count, "clips, the last at", starts.At(starts.Count-1))
	// Output: 17 clips, the last at 256
}

func ExampleWindow_AtEvent() {
	window := clips.Window{Frames: 16, Step: 1}
	const onset, duration, delay, tr = 8.01, 27.5, 2.88, 0.72
	inside, _, late := window.Within(40, window.AtEvent(onset, duration, delay, tr, true))
	fmt.Println(inside.Count, "at frame", inside.First, "and", late, "past the end")
	// Output: 1 at frame 15 and 1 past the end
}

func ExampleWindow_Cover() {
	cover := clips.Window{Frames: 4, Step: 1}.Cover([]int{20, 0, 2})
	fmt.Printf("%+v\n", cover)
	slot, _ := cover.Slot(21, 1)
	fmt.Println("frame 21 is stored at", slot)
	// Output:
	// [{First:0 Count:6 Slot:0} {First:20 Count:4 Slot:6}]
	// frame 21 is stored at 7
}
