package mask

import (
	"fmt"
	"math"

	"fmriprep-go/internal/npy"
)

// Parse decodes a mask from a 2-D .npy array of bools or real numbers, or from
// a SciPy COO matrix saved as .npz. Non-zero values are inside and NaN is an
// error. A .npy array may have extra leading or trailing axes of length 1.
func Parse(data []byte) (Mask, error) {
	if npy.IsArchive(data) {
		return parseSparse(data)
	}
	array, err := npy.Parse(data)
	if err != nil {
		return Mask{}, err
	}
	shape := array.Shape
	for len(shape) > 2 && shape[0] == 1 {
		shape = shape[1:]
	}
	for len(shape) > 2 && shape[len(shape)-1] == 1 {
		shape = shape[:len(shape)-1]
	}
	if len(shape) != 2 {
		return Mask{}, errNotImage(array.Shape)
	}
	if err := checkShape(int64(shape[0]), int64(shape[1])); err != nil {
		return Mask{}, err
	}
	values, err := array.Float64s()
	if err != nil {
		return Mask{}, err
	}
	return fromValues(shape[0], shape[1], values)
}

func errNotImage[T int | int64](shape []T) error {
	return fmt.Errorf("a mask has 2 axes, height and width, but this array has shape %v", shape)
}

func fromValues(height, width int, values []float64) (Mask, error) {
	pixels := make([]bool, len(values))
	for i, v := range values {
		if math.IsNaN(v) {
			return Mask{}, fmt.Errorf("the mask has NaN at row %d, column %d: use 0 for pixels outside", i/width, i%width)
		}
		pixels[i] = v != 0
	}
	return New(height, width, pixels), nil
}
