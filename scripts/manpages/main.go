// Command manpages writes a man page for each command into a folder:
//
//	go run ./scripts/manpages DIR
//
// It is a program of its own to keep a Markdown renderer out of the binary.
// $SOURCE_DATE_EPOCH fixes the pages' date.
package main

import (
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra/doc"

	"fmriprep-go/cmd"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		log.Fatal("usage: go run ./scripts/manpages DIR")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	root := cmd.NewRoot()
	return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: root.Name(), Manual: "User Commands"}, folder)
}
