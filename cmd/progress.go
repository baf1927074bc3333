package cmd

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"fmriprep-go/internal/job"
)

const (
	warningPrefix = "warning: "
	redrawEvery   = 200 * time.Millisecond
	// In a log, the pause between a phase's lines doubles from the first to the longest.
	firstLogPause   = 5 * time.Second
	longestLogPause = time.Minute
)

// withEnv calls work with an Env whose progress shows on standard error. The
// bar is gone when it returns, so print results afterwards.
func withEnv(cmd *cobra.Command, workers workerCount, work func(job.Env) error) error {
	shown := startProgress(cmd.ErrOrStderr())
	defer shown.stop()
	env := job.Env{Workers: workers.orGranted(), Progress: shown}
	if runtime.GOMAXPROCS(0) == env.Workers {
		// Without an idle P, the runtime hands a worker's P to another thread in every read and write.
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(env.Workers + 1))
	}
	return work(env)
}

// progress is a job.Progress: a bar on a terminal, else a line now and then.
type progress struct {
	done     atomic.Int64
	w        io.Writer
	terminal bool
	stopped  chan struct{}

	mu      sync.Mutex
	phase   string // "" before the first and after the last
	total   int64
	began   time.Time
	nextLog time.Duration // since began
	bar     *progressbar.ProgressBar
	drawn   bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func startProgress(w io.Writer) *progress {
	p := &progress{w: w, terminal: isTerminal(w), stopped: make(chan struct{})}
	go func() {
		for ticks := time.Tick(redrawEvery); ; {
			select {
			case <-ticks:
				p.show()
			case <-p.stopped:
				return
			}
		}
	}()
	return p
}

func (p *progress) Advance(bytes int64) { p.done.Add(bytes) }

func (p *progress) Begin(phase string, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.done.Store(0)
	p.phase, p.total, p.began, p.nextLog = printable(phase), total, time.Now(), firstLogPause
	if p.terminal && phase != "" {
		p.bar = newBar(p.w, p.phase, total)
	}
}

func (p *progress) Warn(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	fmt.Fprintf(p.w, "%s%s\n", warningPrefix, printable(message))
}

func (p *progress) stop() {
	p.Begin("", 0)
	close(p.stopped)
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.drawn = false
	}
}

func newBar(w io.Writer, phase string, total int64) *progressbar.ProgressBar {
	if total <= 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(phase),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowTotalBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionSetSpinnerChangeInterval(0), // else it draws from a goroutine of its own
	)
}

func (p *progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	done, elapsed := p.done.Load(), time.Since(p.began)
	switch {
	case p.phase == "" || elapsed < redrawEvery:
	case p.terminal:
		if p.total > 0 {
			done = min(done, p.total-1) // totals are estimates, and a full bar draws no more
		}
		_ = p.bar.Set64(done) // a lost terminal is no reason to stop the job
		p.drawn = true
	case elapsed >= p.nextLog:
		p.nextLog = elapsed + min(p.nextLog, longestLogPause)
		fmt.Fprintf(p.w, "%s: %s\n", p.phase, describeProgress(done, p.total, elapsed))
	}
}

func describeProgress(done, total int64, elapsed time.Duration) string {
	if done <= 0 || done >= total {
		return fmt.Sprintf("%s in %s, %s", formatBytes(done), formatDuration(elapsed), formatRate(done, elapsed))
	}
	left := time.Duration(float64(elapsed) * float64(total-done) / float64(done))
	return fmt.Sprintf("%s of %s (%d%%), %s, %s left",
		formatBytes(done), formatBytes(total), 100*done/total, formatRate(done, elapsed), left.Round(time.Second))
}
