//go:build linux

// Command bench times every kind of job beside its limit: the time of merely
// reading its input and writing as many bytes as its output holds. It makes its
// own data, and prints a Markdown table. Run it from the module's root:
//
//	go run ./scripts/bench                       # in memory
//	go run ./scripts/bench -dir /scratch -cold   # on a disk, with nothing cached
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// settings are the flags.
type settings struct {
	dir     string
	cold    bool
	rounds  int
	only    *regexp.Regexp
	columns []column
}

// column is a size of input and a number of workers.
type column struct {
	size    string
	workers int
}

// sizes divide the number of runs and frames in every input.
var sizes = map[string]int{"large": 1, "small": 12}

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.dir, "dir", "/dev/shm", "the folder for inputs and outputs; it needs 6 GB")
	flag.BoolVar(&s.cold, "cold", false, "drop the input from the page cache before each run")
	flag.IntVar(&s.rounds, "rounds", 3, "take the best of this many runs")
	only := flag.String("run", "", "time only the jobs whose names match this regular expression")
	columns := flag.String("columns", "large:2,large:1,small:2", "sizes of input, each with a number of workers")
	flag.Parse()
	var err error
	if s.only, err = regexp.Compile(*only); err != nil {
		log.Fatal(err)
	}
	for text := range strings.SplitSeq(*columns, ",") {
		size, count, _ := strings.Cut(text, ":")
		workers, _ := strconv.Atoi(count)
		if sizes[size] == 0 || workers < 1 {
			log.Fatalf("-columns: %q is not large:N or small:N", text)
		}
		s.columns = append(s.columns, column{size, workers})
	}
	if err := run(s); err != nil {
		log.Fatal(err)
	}
}

func run(s settings) error {
	folder, err := os.MkdirTemp(s.dir, "fmriprep-go-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	b := &bench{settings: s, folder: folder, binary: filepath.Join(folder, "fmriprep-go")}
	if output, err := exec.Command("go", "build", "-o", b.binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	b.url = server.URL

	header, rule := "| Job | In, out (MB) | Peak MB |", "| --- | --: | --: |"
	for _, c := range s.columns {
		header, rule = header+fmt.Sprintf(" %s, %d: seconds | × limit |", c.size, c.workers), rule+" --: | --: |"
	}
	fmt.Println(header + "\n" + rule)
	for _, j := range jobs {
		if !s.only.MatchString(j.name) {
			continue
		}
		row, err := b.row(j)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		fmt.Println(row)
	}
	return nil
}

func (b *bench) row(j job) (string, error) {
	var row string
	for i, c := range b.columns {
		m, err := b.measure(j, c)
		if err != nil {
			return "", err
		}
		if i == 0 {
			row = fmt.Sprintf("| %s | %d, %d | %d |", j.name, m.read/1e6, m.written/1e6, m.peak/1e6)
		}
		row += fmt.Sprintf(" %.3f | %.1f |", m.time.Seconds(), m.time.Seconds()/m.limit.Seconds())
	}
	return row, nil
}
