package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// Secrets are hidden in a long tail before it is cut short, since a cut could disguise one.
	keptStderrBytes  = 64 << 10
	shownStderrBytes = 600
)

// A command is the standard output of a running pipe:COMMAND.
type command struct {
	stdout *os.File
	wait   func() error
}

// startCommand runs text until it ends or ctx is cancelled.
func startCommand(ctx context.Context, text string) (*command, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the command is empty")
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer release(w)
	var stderr tail
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", text)
	cmd.Stdout, cmd.Stderr = w, &stderr
	// Without a terminal a prompt for a password fails; in a mere background group it would hang.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for a child that keeps stderr open
	if err := cmd.Start(); err != nil {
		release(r)
		return nil, errors.New(err.Error()) // as text: a missing shell is not a missing input
	}
	context.AfterFunc(ctx, func() { release(r) })
	return &command{r, sync.OnceValue(func() error {
		err := cmd.Wait()
		_ = cmd.Cancel() // ends children that outlive the shell, if there are any
		if err == nil || errors.Is(err, exec.ErrWaitDelay) {
			return io.EOF
		}
		return fmt.Errorf("the command failed (%w)%s", err, stderr.quote())
	})}, nil
}

func (c *command) Read(p []byte) (int, error) {
	n, err := c.stdout.Read(p)
	if errors.Is(err, io.EOF) {
		err = c.wait()
	}
	return n, err
}

// Close waits for the command, whose context must have been cancelled.
func (c *command) Close() error {
	release(c.stdout)
	_ = c.wait() // a failure that matters was reported by Read
	return nil
}

// A tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-keptStderrBytes):]
	return len(p), nil
}

// quote returns the last words, without secrets, to follow an error message.
func (t *tail) quote() string {
	text := strings.Join(strings.Fields(redact(string(t.kept))), " ")
	if text == "" {
		return ""
	}
	if len(text) > shownStderrBytes {
		text = "…" + text[len(text)-shownStderrBytes:]
	}
	return fmt.Sprintf(" and said %q", text)
}
