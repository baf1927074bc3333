package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailed = 1
	exitUsage  = 2
	exitSignal = 128 // plus the signal's number
)

// usageError is a mistake in the command line: exit status 2.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns a usage error.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// asUsage makes err, unless it is nil, a usage error.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// runError comes from a command's work. All other errors are cobra's, about usage.
type runError struct{ error }

func (e runError) Unwrap() error { return e.error }

func markFailures(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := run(cmd, args); err != nil {
			return runError{err}
		}
		return nil
	}
}

func isUsage(err error) bool {
	_, marked := errors.AsType[usageError](err)
	_, ran := errors.AsType[runError](err)
	return marked || !ran
}

// interruption is why a signal cancelled the context.
type interruption struct{ signal syscall.Signal }

func (interruption) Error() string { return "interrupted" }

// interruptedError says what an interruption left behind.
type interruptedError struct{ advice string }

func (e interruptedError) Error() string { return "interrupted: " + e.advice }

// signalContext is cancelled by the first SIGINT or SIGTERM. A second one kills.
func signalContext() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		received := <-signals
		signal.Stop(signals)
		cancel(interruption{received.(syscall.Signal)})
	}()
	return ctx
}

// Execute runs the process's command line and returns its exit status.
func Execute() int {
	cobra.EnableCommandSorting = false
	ctx := signalContext()
	cmd, err := NewRoot().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status, hint := exitFailed, ""
	if stop, ok := errors.AsType[interruption](context.Cause(ctx)); ok {
		status = exitSignal + int(stop.signal)
		if _, advised := errors.AsType[interruptedError](err); !advised {
			err = stop
		}
	} else if isUsage(err) {
		status, hint = exitUsage, fmt.Sprintf("Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n%s", program, printable(err.Error()), hint)
	return status
}
