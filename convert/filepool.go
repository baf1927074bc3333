package convert

import (
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"fmriprep-go/internal/dataset"
)

// filePool keeps the number of open inputs below the process's limit, though
// shuffled clips come from all of them at once.
type filePool struct {
	limit int
	mutex sync.Mutex
	open  []*pooledFile // oldest first
}

func newFilePool(workers, filesPerInput int) *filePool {
	const (
		most      = 8192
		spare     = 32
		perWorker = 4 // a shard being written, one being synced, and what it has just opened
	)
	rlimit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &rlimit) // else the lowest usual limit stands
	return &filePool{limit: max((int(min(rlimit.Cur, most))-spare-perWorker*workers)/filesPerInput, 1)}
}

// pooledFile is opened when read, and closed when the pool needs room.
type pooledFile struct {
	pool   *filePool
	reopen func() (io.ReaderAt, func(), error)

	mutex  sync.RWMutex
	reader io.ReaderAt
	closer func()
}

func (p *filePool) input(in dataset.Input) *pooledFile {
	return &pooledFile{pool: p, reopen: func() (io.ReaderAt, func(), error) {
		contents, err := in.Open()
		return contents, contents.Close, err
	}}
}

func (p *filePool) path(path string) *pooledFile {
	return &pooledFile{pool: p, reopen: func() (io.ReaderAt, func(), error) {
		file, err := os.Open(path)
		return file, func() { _ = file.Close() }, err
	}}
}

func (f *pooledFile) ReadAt(p []byte, offset int64) (int, error) {
	for {
		f.mutex.RLock()
		if f.reader != nil {
			defer f.mutex.RUnlock()
			return f.reader.ReadAt(p, offset)
		}
		f.mutex.RUnlock()
		if opened, err := f.open(); err != nil {
			return 0, err
		} else if opened {
			f.pool.admit(f)
		}
	}
}

func (f *pooledFile) open() (opened bool, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.reader != nil {
		return false, nil
	}
	reader, closer, err := f.reopen()
	if err == nil {
		f.reader, f.closer = reader, closer
	}
	return err == nil, err
}

func (f *pooledFile) close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.closer()
	f.reader = nil
}

func (p *filePool) admit(f *pooledFile) {
	p.mutex.Lock()
	var oldest *pooledFile
	if p.open = append(p.open, f); len(p.open) > p.limit {
		oldest, p.open = p.open[0], p.open[1:]
	}
	p.mutex.Unlock()
	if oldest != nil {
		oldest.close()
	}
}

func (p *filePool) close() {
	for _, f := range p.open {
		f.close()
	}
	p.open = nil
}
