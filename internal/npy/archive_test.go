package npy

import (
	"archive/zip"
	"bytes"
	"errors"
	"hash/crc32"
	"io/fs"
	"reflect"
	"testing"
)

var archiveFixtures = []string{"stored.npz", "deflated.npz"}

func openBytes(file []byte) (*Archive, error) {
	return OpenArchive(bytes.NewReader(file), int64(len(file)))
}

func readRamp(d *disk) (Array, error) {
	a, err := OpenArchive(d, int64(len(d.data)))
	if err != nil {
		return Array{}, err
	}
	return a.Read("ramp")
}

// rawZip stores content as ramp.npy once for each edit of its zip header.
func rawZip(t testing.TB, content []byte, edits ...func(*zip.FileHeader)) []byte {
	t.Helper()
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for _, edit := range edits {
		size := uint64(len(content))
		h := &zip.FileHeader{Name: "ramp.npy", CRC32: crc32.ChecksumIEEE(content), CompressedSize64: size, UncompressedSize64: size}
		edit(h)
		w, err := z.CreateRaw(h)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func asIs(*zip.FileHeader) {}

func TestArchivesFromNumPy(t *testing.T) {
	for _, name := range archiveFixtures {
		a, err := openBytes(fixture(t, name))
		if err != nil {
			t.Fatal(err)
		}
		if !a.Has("flags") || a.Has("flags.npy") {
			t.Errorf("%s: Has is wrong", name)
		}
		if got, err := a.Header("flags"); err != nil || !reflect.DeepEqual(got, Header{DType: Bool, Shape: []int{2}, DataOffset: 128}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		if got, err := a.Read("ramp"); err != nil || !reflect.DeepEqual(got, ramp(Float32)) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		_, err = a.Read("beta")
		wantError(t, err, `"beta" is missing`)
	}
}

func TestFingerprint(t *testing.T) {
	of := func(file []byte) string {
		a, err := openBytes(file)
		if err != nil {
			t.Fatal(err)
		}
		return a.Fingerprint()
	}
	if of(fixture(t, "stored.npz")) != of(fixture(t, "deflated.npz")) {
		t.Error("order or compression changes the fingerprint")
	}
	if of(rawZip(t, ramp(Int8).Encode(), asIs)) == of(rawZip(t, ramp(Uint8).Encode(), asIs)) {
		t.Error("different arrays share a fingerprint")
	}
}

func TestArchiveRefusals(t *testing.T) {
	good := ramp(Float32).Encode()
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a .npz"},
		{good, "not a .npz"},
		{rawZip(t, good, asIs, asIs), `"ramp" appears twice`},
		{rawZip(t, good[:200], asIs), `"ramp": the array is cut short`},
		{rawZip(t, withType("'|O'", "()"), asIs), `"ramp": a pickled`},
		{rawZip(t, good, func(h *zip.FileHeader) { h.CRC32++ }), "CRC"},
		{rawZip(t, good, func(h *zip.FileHeader) { h.CRC32 = 0 }), "CRC"},
		{rawZip(t, good, func(h *zip.FileHeader) { h.Method = 12 }), "method 12"},
		{rawZip(t, good, func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 29 }), "too small"},
		{rawZip(t, make([]byte, 2<<20), func(h *zip.FileHeader) { h.UncompressedSize64 = MaxArrayBytes + 1 }), "limit"},
	} {
		_, err := readRamp(&disk{data: c.file})
		wantError(t, err, c.want)
	}
}

func TestDamageNeverChangesValues(t *testing.T) {
	for _, name := range archiveFixtures {
		file := fixture(t, name)
		for i := range file {
			if _, err := openBytes(file[:i]); err == nil {
				t.Errorf("%s cut at %d was accepted", name, i)
			}
			file[i] ^= 0x10
			if got, err := readRamp(&disk{data: file}); err == nil && !reflect.DeepEqual(got, ramp(Float32)) {
				t.Errorf("%s damaged at %d gave %v", name, i, got)
			}
			file[i] ^= 0x10
		}
	}
}

func TestArchiveReadErrorsStayWrapped(t *testing.T) {
	for _, name := range archiveFixtures {
		sound := &disk{data: fixture(t, name)}
		if _, err := readRamp(sound); err != nil {
			t.Fatal(err)
		}
		for failAt := 1; failAt <= sound.reads; failAt++ {
			if _, err := readRamp(&disk{data: sound.data, failAt: failAt}); !errors.Is(err, fs.ErrClosed) {
				t.Errorf("%s, read %d: got %v", name, failAt, err)
			}
		}
	}
}

func FuzzArchive(f *testing.F) {
	for _, name := range archiveFixtures {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := openBytes(file)
		if err != nil {
			return
		}
		for name := range a.members {
			h, headerErr := a.Header(name)
			if got, err := a.Read(name); err == nil && (headerErr != nil || h.DataSize() != int64(len(got.Data))) {
				t.Fatalf("%q has %d bytes, but its header is %v, %v", name, len(got.Data), h, headerErr)
			}
		}
	})
}

func BenchmarkArchiveRead(b *testing.B) {
	file := rawZip(b, Array{Float32, []int{29859}, make([]byte, 4*29859)}.Encode(), asIs)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := readRamp(&disk{data: file}); err != nil {
			b.Fatal(err)
		}
	}
}
