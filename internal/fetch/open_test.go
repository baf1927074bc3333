package fetch

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func gzipOf(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(must(w.Write(data)), w.Close())
	return packed.Bytes()
}

func zstdOf(data []byte) []byte { return must(zstd.NewWriter(nil)).EncodeAll(data, nil) }

func makeFIFO(t *testing.T) string {
	name := filepath.Join(t.TempDir(), "fifo")
	must(0, syscall.Mkfifo(name, 0o600))
	return name
}

func useStdin(t *testing.T, name string) {
	before := os.Stdin
	os.Stdin = must(os.Open(name))
	t.Cleanup(func() { release(os.Stdin); os.Stdin = before })
}

func TestOpenGivesTheSameBytes(t *testing.T) {
	data := noise(400_000)
	for name, raw := range map[string][]byte{
		"plain":          data,
		"gzip":           gzipOf(data),
		"gzip members":   slices.Concat(gzipOf(data[:9]), gzipOf(nil), gzipOf(data[9:])),
		"gzip padded":    slices.Concat(gzipOf(data), make([]byte, 999)),
		"zstd":           zstdOf(data),
		"zstd skippable": slices.Concat([]byte("P*M\x18\x01\x00\x00\x00x"), zstdOf(data[:9]), zstdOf(data[9:])),
	} {
		file, fifo := writeFile(t, raw), makeFIFO(t)
		useStdin(t, file)
		go func() { must(0, os.WriteFile(fifo, raw, 0)) }()
		web := serve(t, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
		for _, location := range []string{file, "file://" + file, "pipe:cat " + file, "-", fifo, web + "/a"} {
			var told atomic.Int64
			r := must(Open(t.Context(), location, func(n int64) { told.Add(n) }))
			got, err := io.ReadAll(r)
			if err = errors.Join(err, r.Close(), r.Close()); err != nil || !bytes.Equal(got, data) || told.Load() != int64(len(raw)) {
				t.Errorf("%s from %s: %d bytes, progress %d, %v", name, location, len(got), told.Load(), err)
			}
			if want := name == "plain" && localPath(location) == file; must(Seekable(location)) != want {
				t.Errorf("%s from %s: Seekable is not %v", name, location, want)
			}
		}
	}
}

func TestDamagedCompression(t *testing.T) {
	for _, pack := range []func([]byte) []byte{gzipOf, zstdOf} {
		member := pack(noise(100))
		whole := slices.Concat(member, member)
		flipped := slices.Clone(whole)
		flipped[len(whole)-20] ^= 1
		damaged := [][]byte{flipped, slices.Concat(whole, []byte("x")), slices.Concat(whole, []byte("some more text"))}
		for n := 4; n < len(whole); n++ {
			if n != len(member) {
				damaged = append(damaged, whole[:n])
			}
		}
		for _, raw := range damaged {
			if _, err := readAll(t, writeFile(t, raw)); !errors.Is(err, ErrCorrupt) || errors.Is(err, io.EOF) {
				t.Errorf("%s, %d of %d bytes: %v", detect(raw), len(raw), len(whole), err)
			}
		}
	}
	_, err := readAll(t, writeFile(t, []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"))) // a window of 2 GiB
	wantError(t, err, "input: ", "128 MiB")
}

func TestTarThatStartsLikeAMagicNumber(t *testing.T) {
	for _, name := range []string{"\x1f\x8b\x08", "\x28\xb5\x2f\xfd", "P*M\x18"} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		must(0, errors.Join(w.WriteHeader(&tar.Header{Name: name, Format: tar.FormatGNU}), w.Close()))
		file := writeFile(t, archive.Bytes())
		if got, err := readAll(t, file); err != nil || !bytes.Equal(got, archive.Bytes()) || !must(Seekable(file)) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestFailedPipe(t *testing.T) {
	packed := gzipOf(noise(5000))
	for _, raw := range [][]byte{nil, noise(5000), packed, packed[:999], zstdOf(noise(5000))} {
		_, err := readAll(t, "pipe:cat "+writeFile(t, raw)+"; seq 99999 >&2; echo no https://h/a?s=$HF_TOKEN for $HF_TOKEN >&2; exit 3")
		wantError(t, err, `pipe:"cat `, "exit status 3", "99999 no https://h/a for ***")
		if errors.Is(err, ErrCorrupt) || len(err.Error()) > 1000 {
			t.Errorf("got %v", err)
		}
	}
	_, err := readAll(t, "pipe: ")
	wantError(t, err, "empty")
}

func TestCloseEndsTheCommandsChildren(t *testing.T) {
	fifo := makeFIFO(t)
	r := must(Open(t.Context(), "pipe:(echo up; sleep 600) >"+fifo+" & cat "+writeFile(t, zstdOf(noise(5000)))+"; wait", nil))
	held := must(os.Open(fifo))
	defer release(held)
	child := bufio.NewReader(held)
	must(child.ReadString('\n'))
	must(r.Read(make([]byte, 1)))
	must(0, r.Close())
	if _, err := child.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the end of the child's output", err)
	}
}

func TestCancelInterruptsARead(t *testing.T) {
	silent := serve(t, func(w http.ResponseWriter, r *http.Request) {
		must(0, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	})
	for _, location := range []string{"pipe:sleep 600", makeFIFO(t), silent} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(10*time.Millisecond, cancel)
		if _, err := ReadFile(ctx, location, 9); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", location, err)
		}
	}
}

func TestReadFileLimit(t *testing.T) {
	file := writeFile(t, gzipOf(make([]byte, 1000)))
	if got, err := ReadFile(t.Context(), file, 1000); err != nil || len(got) != 1000 {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	for _, location := range []string{file, "pipe:yes"} {
		_, err := ReadFile(t.Context(), location, 999)
		wantError(t, err, "limit of 999 bytes")
	}
}

func TestStatAndSeekableLocal(t *testing.T) {
	file, dir := writeFile(t, []byte("abc")), t.TempDir()
	want := Info{3, strconv.FormatInt(must(os.Stat(file)).ModTime().UnixNano(), 10)}
	if got := must(Stat(t.Context(), file)); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	open := must(os.Open(file))
	defer release(open)
	for _, location := range []string{"-", "pipe:touch " + dir + "/ran", makeFIFO(t), fmt.Sprint("/dev/fd/", open.Fd())} {
		if must(Stat(t.Context(), location)) != unknown || must(Seekable(location)) {
			t.Errorf("%s is taken for a stored file", location)
		}
	}
	if _, err := Stat(t.Context(), dir+"/ran"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	_, err := Seekable(dir)
	wantError(t, err, dir+": is a folder")
	_, err = readAll(t, dir)
	wantError(t, err, dir+": is a folder")
}

func BenchmarkOpen(b *testing.B) {
	data := noise(32 << 20)
	for i := range data {
		data[i] &= 0x0f // else the encoders store it as it is
	}
	file := writeFile(b, data)
	web := serve(b, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	b.Logf("gzip: %d%%, zstd: %d%%", 100*len(gzipOf(data))/len(data), 100*len(zstdOf(data))/len(data))
	for name, location := range map[string]string{
		"file": file, "pipe": "pipe:cat " + file, "http": web + "/a", "gzip": writeFile(b, gzipOf(data)), "zstd": writeFile(b, zstdOf(data)),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				r := must(Open(b.Context(), location, nil))
				must(must(io.ReadFull(r, data)), r.Close())
			}
		})
	}
}
