package cli

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// process prepares a run of flymem, which TestMain has put on the path, that reads input.
func process(t *testing.T, input []byte, args ...string) (command *exec.Cmd, stderr *bytes.Buffer) {
	command, stderr = exec.CommandContext(t.Context(), "flymem", args...), new(bytes.Buffer)
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	command.Stdin, command.Stderr = bytes.NewReader(input), stderr
	return command, stderr
}

func TestInterruptedAddLeavesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	store := filepath.Join(t.TempDir(), "s")
	add, stderr := process(t, nil, "add", store, "-")
	add.Stdin = nil
	stdin := must(add.StdinPipe())
	if err := add.Start(); err != nil {
		t.Fatal(err)
	}
	// This is more than a pipe holds, so once it is written add is reading, and will wait for the rest.
	rows := must(npyFile("20000x8"))
	must(stdin.Write(rows[:len(rows)-1]))
	if err := add.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := add.Wait(); add.ProcessState.ExitCode() != exitFailed || stderr.String() != "flymem: interrupted\n" {
		t.Errorf("add ended with %v and %q", err, stderr)
	}
	if _, err := os.Stat(store); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the store was left behind: %v", err)
	}
}

func TestClosedPipeIsNoFailure(t *testing.T) {
	store, rows := filepath.Join(t.TempDir(), "s"), must(npyFile("5x2"))
	for _, name := range []string{"add", "search", "recall"} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		command, stderr := process(t, rows, name, store, "-")
		command.Stdout = writer
		if err := errors.Join(reader.Close(), command.Run(), writer.Close()); err != nil || stderr.Len() > 0 {
			t.Errorf("%s ended with %v and %q", name, err, stderr)
		}
	}
}
