package kernel

import (
	"bytes"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// noise returns n items of random bits between two pages that fault when touched. The items touch
// one of those pages or start at a random alignment. A write to the bytes around them fails the trial.
func noise[T item](t trial, n int) []T {
	size, page := n*int(unsafe.Sizeof(T(0))), os.Getpagesize()
	room := (size + 64 + page) / page * page
	mapped, err := unix.Mmap(-1, 0, room+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	t.must(err)
	open := mapped[page : page+room]
	t.must(unix.Mprotect(open, unix.PROT_READ|unix.PROT_WRITE))
	copy(open, randomBytes(t.rng, room))

	start := []int{0, room - size, t.rng.IntN(64)}[t.rng.IntN(3)]
	before, after := bytes.Clone(open[:start]), bytes.Clone(open[start+size:])
	t.Cleanup(func() {
		if !bytes.HasPrefix(open, before) || !bytes.HasSuffix(open, after) {
			t.Error("wrote outside a slice")
		}
		t.must(unix.Munmap(mapped))
	})
	return unsafe.Slice((*T)(unsafe.Pointer(&mapped[page+start])), n)
}

func (t trial) must(err error) {
	if err != nil {
		t.Fatal(err)
	}
}
