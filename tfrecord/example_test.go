package tfrecord_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"

	"fmriprep-go/tfrecord"
)

func Example() {
	var file bytes.Buffer
	example := tfrecord.Example{{Name: "seqlen", Ints: []int64{3}}}
	if err := tfrecord.NewWriter(&file).Write(example.Append(nil)); err != nil {
		log.Fatal(err)
	}

	reader := tfrecord.NewReader(&file)
	for {
		payload, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		example, err := tfrecord.ParseExample(payload)
		if err != nil {
			log.Fatal(err)
		}
		seqlen, _ := example.Get("seqlen")
		fmt.Println(seqlen.Ints)
	}
	// Output: [3]
}

// A large value goes to the file in parts, and the record is never held whole.
func ExamplePieces() {
	frames := [][]byte{[]byte("one "), []byte("two")}
	var pieces tfrecord.Pieces
	pieces.Encode(tfrecord.Example{{Name: "seqlen", Ints: []int64{2}}, {Name: "img", Stream: 7}})

	var file bytes.Buffer
	var sum tfrecord.Checksum
	write := func(part []byte) {
		sum = sum.Update(part)
		file.Write(part)
	}
	file.Write(tfrecord.AppendHeader(nil, pieces.Size))
	write(pieces.Literal[0])
	for _, frame := range frames {
		write(frame)
	}
	write(pieces.Literal[1])
	file.Write(sum.AppendFooter(nil))

	payload, err := tfrecord.NewReader(&file).Read()
	if err != nil {
		log.Fatal(err)
	}
	example, err := tfrecord.ParseExample(payload)
	if err != nil {
		log.Fatal(err)
	}
	img, _ := example.Get("img")
	fmt.Printf("%s\n", img.Bytes[0])
	// Output: one two
}
