package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// watchSignals returns a context that ends on Ctrl-C or a request to terminate. A second such
// signal kills the process. Writing to a closed pipe becomes an ordinary error.
func watchSignals() (context.Context, context.CancelFunc) {
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// isClosedPipe reports whether err means that whoever read the output has had enough, as head does.
// A socket's broken pipe is no *fs.PathError, and stays a failure.
func isClosedPipe(err error) bool {
	const errorBrokenPipe, errorNoData = syscall.Errno(109), syscall.Errno(232)
	if _, ofFile := errors.AsType[*fs.PathError](err); !ofFile {
		return false
	}
	if runtime.GOOS == "windows" {
		return errors.Is(err, errorBrokenPipe) || errors.Is(err, errorNoData)
	}
	return errors.Is(err, syscall.EPIPE)
}

// interruptible runs work that may wait on a pipe for ever, and gives up on it once ctx is done.
// The work then goes on, so after an error the caller must leave alone whatever it uses.
func interruptible(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
