// Package kernel holds the inner loops: arithmetic on rows of numbers, and moving their items.
//
// Each kernel has AVX2 assembly, chosen at run time, and a portable twin. The build tag purego or
// GODEBUG=cpu.avx2=off selects the twins. Both give the same bits on every machine, apart from the
// payloads of NaNs: products are rounded before they are added, and sums have a fixed order.
//
// Slices may have any alignment. They must not overlap unless a kernel allows it. Wrong lengths panic.
package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -other ../avx2_other.go -pkg kernel

// lanes is the number of float32 values in a vector.
const lanes = 8

// useAVX2 is a variable so that tests can run both twins.
var useAVX2 = hasAssembly && cpu.X86.HasAVX2 && cpu.X86.HasF16C && cpu.X86.HasPOPCNT

// vectorPart returns how many of n items go to assembly that takes step items at a time.
// The portable twin does the rest.
func vectorPart(n, step int) int {
	if !useAVX2 {
		return 0
	}
	return n - n%step
}

func checkLengths(ok bool) {
	if !ok {
		panic("kernel: slice lengths do not fit")
	}
}

func checkItemSize(size int) {
	if size != 1 && size != 2 && size != 4 && size != 8 {
		panic("kernel: item size is not 1, 2, 4 or 8")
	}
}

// Bytes returns the memory of s, without copying. The host must be little-endian.
func Bytes[T uint16 | float32 | float64 | int64 | uint32](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(T(0))))
}

// View is the inverse of Bytes. b must hold a whole number of items.
func View[T uint16 | float32 | float64 | int64 | uint32](b []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	checkLengths(len(b)%size == 0)
	if len(b) == 0 {
		return nil // What an empty b points at may be smaller than a T.
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/size)
}
