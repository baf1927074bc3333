// Package hdf5test gives tests the fixtures that scripts/make_tcir_fixtures.py writes.
package hdf5test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"
)

// Gunzip returns the content of a gzipped file.
func Gunzip(t testing.TB, path string) []byte {
	t.Helper()
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// File returns a file of testdata/hdf5 to a test that runs two folders below the module's root.
func File(t testing.TB, name string) []byte {
	t.Helper()
	return Gunzip(t, "../../testdata/hdf5/"+name+".h5.gz")
}

// Matrix returns the shape and the values of the fixtures' matrix.
func Matrix() (shape []int, values []float32) {
	values = make([]float32, 11*7*5*4)
	for i := range values {
		values[i] = float32(i*37%1009-80) / 4
	}
	return []int{11, 7, 5, 4}, values
}
