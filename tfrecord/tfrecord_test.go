package tfrecord

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// tensorFlowFile returns a file that TensorFlow wrote, and the Examples in it.
func tensorFlowFile(t testing.TB) ([]byte, []Example) {
	t.Helper()
	data, err := os.ReadFile("../testdata/tfrecord/examples.tfrecord")
	if err != nil {
		t.Fatal(err)
	}
	img := make([]byte, 256*80)
	for i := range img {
		img[i] = byte(i)
	}
	return data, []Example{
		{{Name: "seqlen", Ints: []int64{3}}, {Name: "img", Bytes: [][]byte{img}}, {Name: "intensity", Bytes: [][]byte{[]byte("12345678")}}},
		{
			{Name: "sub", Ints: []int64{0, -1, math.MaxInt64, math.MinInt64}},
			{Name: "subject", Floats: []float32{1.5, float32(math.Inf(-1))}},
			{Name: "é", Bytes: [][]byte{{}, {'a'}}},
			{Name: "Z", Ints: []int64{300}},
		},
		{{Name: "bytes", Bytes: [][]byte{}}, {Name: "floats", Floats: []float32{}}, {Name: "ints", Ints: []int64{}}, {Name: "none"}},
		{},
	}
}

func readAll(r io.Reader) (payloads [][]byte, err error) {
	for reader := NewReader(r); ; {
		payload, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return payloads, nil
		}
		if err != nil {
			return payloads, err
		}
		payloads = append(payloads, bytes.Clone(payload))
	}
}

func writeAll(t *testing.T, payloads [][]byte) []byte {
	t.Helper()
	var file bytes.Buffer
	writer := NewWriter(&file)
	for _, payload := range payloads {
		if err := writer.Write(payload); err != nil {
			t.Fatal(err)
		}
	}
	return file.Bytes()
}

func TestWritesTensorFlowsBytes(t *testing.T) {
	want, examples := tensorFlowFile(t)
	var payloads [][]byte
	for _, e := range examples {
		payloads = append(payloads, e.Append([]byte("kept"))[len("kept"):])
	}
	if !bytes.Equal(writeAll(t, payloads), want) {
		t.Error("the bytes differ from TensorFlow's")
	}
}

func TestReadsTensorFlowsBytes(t *testing.T) {
	data, examples := tensorFlowFile(t)
	payloads, err := readAll(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(data))))
	if err != nil || len(payloads) != len(examples) {
		t.Fatalf("read %d records: %v", len(payloads), err)
	}
	for i, want := range examples {
		got, err := ParseExample(payloads[i])
		if err != nil || len(got) != len(want) {
			t.Fatalf("record %d has %d features: %v", i, len(got), err)
		}
		for _, feature := range want {
			if found, _ := got.Get(feature.Name); !reflect.DeepEqual(found, feature) {
				t.Errorf("got %v, want %v", found, feature)
			}
		}
		if _, ok := got.Get("absent"); ok {
			t.Error("found a feature that is absent")
		}
	}
}

func TestNamesEveryCutAndFlippedBit(t *testing.T) {
	data := writeAll(t, [][]byte{{}, []byte("payload")})
	for i := Overhead + 1; i < len(data); i++ {
		flipped := bytes.Clone(data)
		flipped[i] ^= 0x10
		for want, bad := range map[error][]byte{ErrCut: data[:i], ErrCorrupt: flipped} {
			_, err := readAll(bytes.NewReader(bad))
			if !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "record 2 at byte 16:") {
				t.Errorf("byte %d: got %v, want %v", i, err, want)
			}
		}
	}
}

func TestLengthIsNotTrusted(t *testing.T) {
	for size, want := range map[int64]error{1 << 50: ErrCut, -1: ErrCorrupt} {
		reader := NewReader(bytes.NewReader(AppendHeader(nil, size)))
		for range 2 {
			if _, err := reader.Read(); !errors.Is(err, want) || cap(reader.buf) > 1<<20 {
				t.Errorf("length %d: got %v with a buffer of %d", size, err, cap(reader.buf))
			}
		}
	}
}

func TestKeepsTheReadersError(t *testing.T) {
	if _, err := readAll(iotest.ErrReader(os.ErrPermission)); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestParsesUnpackedNumbersAndSkipsUnknownFields(t *testing.T) {
	const data = "\x10\x07\x0a\x0d\x0a\x0b\x0a\x01n\x12\x06\x1a\x04\x08\x01\x08\x02"
	got, err := ParseExample([]byte(data))
	if want := (Example{{Name: "n", Ints: []int64{1, 2}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ParseExample([]byte(data[:len(data)-1])); err == nil {
		t.Error("parsed a cut Example")
	}
}

func TestPiecesJoinIntoTheWholeEncoding(t *testing.T) {
	var pieces Pieces
	rapid.Check(t, func(t *rapid.T) {
		var whole, streamed Example
		for _, name := range rapid.SliceOfNDistinct(rapid.String(), 0, 6, rapid.ID).Draw(t, "names") {
			value := bytes.Repeat([]byte(name+"x"), rapid.IntRange(1, 300).Draw(t, "size"))
			feature := Feature{Name: name, Bytes: [][]byte{value}}
			whole = append(whole, feature)
			if rapid.Bool().Draw(t, "streamed") {
				feature = Feature{Name: name, Stream: int64(len(value))}
			}
			streamed = append(streamed, feature)
		}
		pieces.Encode(streamed)
		got := bytes.Clone(pieces.Literal[0])
		for i, index := range pieces.Streamed {
			got = append(append(got, whole[index].Bytes[0]...), pieces.Literal[i+1]...)
		}
		if want := whole.Append(nil); !bytes.Equal(got, want) || pieces.Size != int64(len(want)) {
			t.Fatalf("got %q of size %d, want %q", got, pieces.Size, want)
		}
	})
}

func TestPiecesReuseTheirMemory(t *testing.T) {
	e := Example{{Name: "seqlen", Ints: []int64{200}}, {Name: "img", Stream: 130 << 20}}
	var pieces Pieces
	if n := testing.AllocsPerRun(10, func() { pieces.Encode(e) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(Checksum(0).AppendFooter(AppendHeader(nil, 0)))
	f.Add(Checksum(0).Update([]byte("abc")).AppendFooter(append(AppendHeader(nil, 3), "abc"...)))
	f.Fuzz(func(t *testing.T, data []byte) {
		payloads, err := readAll(bytes.NewReader(data))
		if again := writeAll(t, payloads); !bytes.HasPrefix(data, again) || (err == nil) != (len(again) == len(data)) {
			t.Errorf("the records hold %d of %d bytes, with error %v", len(again), len(data), err)
		}
	})
}

func FuzzParseExample(f *testing.F) {
	_, examples := tensorFlowFile(f)
	for _, e := range examples[1:] {
		f.Add(e.Append(nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := ParseExample(data)
		if err != nil {
			return
		}
		encoded := e.Append(nil)
		if again, err := ParseExample(encoded); err != nil || !bytes.Equal(again.Append(nil), encoded) {
			t.Errorf("%v changes when encoded again: %v", e, err)
		}
	})
}
