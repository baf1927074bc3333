package mask

import (
	"bytes"
	"errors"
	"fmt"

	"fmriprep-go/internal/npy"
)

// parseSparse decodes a COO matrix. As in SciPy, entries of the same pixel add up.
func parseSparse(data []byte) (Mask, error) {
	archive, err := npy.OpenArchive(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Mask{}, err
	}
	if err := checkFormat(archive); err != nil {
		return Mask{}, err
	}
	height, width, err := readShape(archive)
	if err != nil {
		return Mask{}, err
	}
	rows, cols, err := readCoords(archive)
	if err != nil {
		return Mask{}, err
	}
	entries, err := readValues(archive, "data", MaxPixels, npy.Array.Float64s)
	if err != nil {
		return Mask{}, err
	}
	if len(rows) != len(entries) || len(cols) != len(entries) {
		return Mask{}, fmt.Errorf("the sparse mask has %d row indices and %d column indices for %d values", len(rows), len(cols), len(entries))
	}
	values := make([]float64, height*width)
	for i, v := range entries {
		row, col := rows[i], cols[i]
		if row < 0 || row >= height || col < 0 || col >= width {
			return Mask{}, fmt.Errorf("row %d, column %d is out of range for a %dx%d mask", row, col, height, width)
		}
		values[row*width+col] += v
	}
	return fromValues(int(height), int(width), values)
}

// checkFormat tells SciPy's formats apart by their arrays.
func checkFormat(archive *npy.Archive) error {
	const advice = "is not supported as a mask: save its .tocoo(), or its .toarray() as .npy"
	switch {
	case archive.Has("row") || archive.Has("coords"):
		return nil
	case archive.Has("indptr"):
		return errors.New("a SciPy CSR, CSC or BSR matrix " + advice)
	case archive.Has("offsets"):
		return errors.New("a SciPy DIA matrix " + advice)
	}
	return errors.New("the .npz is not a SciPy COO matrix (row, col, data, shape): save a dense mask as .npy")
}

func readShape(archive *npy.Archive) (height, width int64, err error) {
	const maxAxes = 64
	shape, err := readValues(archive, "shape", maxAxes, npy.Array.Int64s)
	if err != nil {
		return 0, 0, err
	}
	if len(shape) != 2 {
		return 0, 0, errNotImage(shape)
	}
	return shape[0], shape[1], checkShape(shape[0], shape[1])
}

func readCoords(archive *npy.Archive) (rows, cols []int64, err error) {
	if archive.Has("row") {
		if rows, err = readValues(archive, "row", MaxPixels, npy.Array.Int64s); err != nil {
			return nil, nil, err
		}
		cols, err = readValues(archive, "col", MaxPixels, npy.Array.Int64s)
		return rows, cols, err
	}
	coords, err := readValues(archive, "coords", 2*MaxPixels, func(a npy.Array) ([]int64, error) {
		if len(a.Shape) != 2 || a.Shape[0] != 2 {
			return nil, fmt.Errorf("its shape is %v, not one list of rows and one of columns", a.Shape)
		}
		return a.Int64s()
	})
	return coords[:len(coords)/2], coords[len(coords)/2:], err
}

// readValues decodes the named array, unless it has more than limit values.
func readValues[T any](archive *npy.Archive, name string, limit int, decode func(npy.Array) ([]T, error)) ([]T, error) {
	header, err := archive.Header(name)
	if err != nil {
		return nil, err
	}
	if header.Items() > limit {
		return nil, fmt.Errorf("array %q has %d values, over the limit of %d", name, header.Items(), limit)
	}
	array, err := archive.Read(name)
	if err != nil {
		return nil, err
	}
	values, err := decode(array)
	if err != nil {
		return nil, fmt.Errorf("array %q: %w", name, err)
	}
	return values, nil
}
