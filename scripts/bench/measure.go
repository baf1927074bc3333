//go:build linux

package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

type bench struct {
	settings
	folder, binary, url string
	input               string // the kind that is on disk
}

type measurement struct {
	time, limit         time.Duration
	read, written, peak int64
}

// measure takes turns between the job and its limit, so that both see the same machine.
func (b *bench) measure(j job, c column) (m measurement, err error) {
	in, err := b.inputFolder(j.input, c.size)
	if err != nil {
		return m, err
	}
	out := filepath.Join(b.folder, "out")
	replacer := strings.NewReplacer("IN", in, "OUT", out, "URL", b.url+strings.TrimPrefix(in, b.folder), "~", " ")
	args := strings.Fields(j.command + " --workers " + strconv.Itoa(c.workers))
	for i := range args {
		args[i] = replacer.Replace(args[i])
	}
	inputs, read := listFiles(in)
	m = measurement{time: math.MaxInt64, limit: math.MaxInt64, read: read}
	timed := func(best *time.Duration, work func() error) error {
		if err := cmp.Or(os.RemoveAll(out), os.Mkdir(out, 0o777), b.settle(inputs)); err != nil {
			return err
		}
		began := time.Now()
		err := work()
		*best = min(*best, time.Since(began))
		return err
	}
	for range b.rounds {
		if err := timed(&m.time, func() error { return b.execute(args, &m.peak) }); err != nil {
			return m, err
		}
		_, m.written = listFiles(out)
		if err := timed(&m.limit, func() error { return readAndWrite(inputs, out, m.written, c.workers) }); err != nil {
			return m, err
		}
	}
	return m, nil
}

func (b *bench) execute(args []string, peak *int64) error {
	command := exec.Command(b.binary, args...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	*peak = max(*peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
	return nil
}

// settle resets this process's peak memory, from which a child's starts, and empties the cache if asked to.
func (b *bench) settle(inputs []string) error {
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil || !b.cold {
		return err
	}
	unix.Sync()
	for _, path := range inputs {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func listFiles(folder string) (paths []string, bytes int64) {
	_ = filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error { // a job's failure shows elsewhere
		if err == nil && !info.IsDir() {
			paths, bytes = append(paths, path), bytes+info.Size()
		}
		return err
	})
	return paths, bytes
}

const blockBytes = 256 << 10

// readAndWrite is the limit: each worker reads its part of every file, then writes and syncs a file of its own.
func readAndWrite(inputs []string, out string, bytes int64, workers int) error {
	var group errgroup.Group
	for worker := range int64(workers) {
		group.Go(func() error {
			block := make([]byte, blockBytes)
			for _, path := range inputs {
				if err := readPart(path, worker, int64(workers), block); err != nil {
					return err
				}
			}
			return writeBlocks(filepath.Join(out, fmt.Sprint(worker)), bytes/int64(workers), block)
		})
	}
	return group.Wait()
}

func readPart(path string, part, parts int64, block []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()/parts + 1
	_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.NewSectionReader(file, part*size, size), block)
	return err
}

func writeBlocks(path string, bytes int64, block []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, _ = rand.Read(block) // some disks skip zeros
	for ; bytes > 0 && err == nil; bytes -= blockBytes {
		_, err = file.Write(block[:min(bytes, blockBytes)])
	}
	return errors.Join(err, file.Sync(), file.Close())
}
