package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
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

func TestABrokenConnectionIsAFailure(t *testing.T) {
	broken := &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("write", syscall.EPIPE)}
	if isClosedPipe(fmt.Errorf("commit: %w", broken)) {
		t.Error("a write that was lost with its connection would exit with status 0")
	}
}

func TestRowsAreAnsweredAsTheyArrive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a pipe has no deadline")
	}
	store := filepath.Join(t.TempDir(), "s")
	add, _ := process(t, must(npyFile("0,0", "5,5")), "add", store, "-")
	succeed(t, add.Run())
	search, _ := process(t, nil, "search", store, "-", "-k", "1", "--json")
	search.Stdin = nil
	stdin, stdout := must(search.StdinPipe()), must(search.StdoutPipe()).(*os.File)
	succeed(t, errors.Join(search.Start(), stdout.SetReadDeadline(time.Now().Add(20*time.Second))))
	answers := bufio.NewReader(stdout)
	for i, row := range []string{"[0,1]\n", "[5,4]\n"} {
		must(io.WriteString(stdin, row))
		want := fmt.Sprintf(`{"query":"%d","hits":[{"id":"%[1]d","distance":1}]}`+"\n", i)
		if got, err := answers.ReadString('\n'); got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	succeed(t, errors.Join(stdin.Close(), search.Wait()))
}

func TestInterruptedSearchLeavesNoFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	store, dir, rows := filepath.Join(t.TempDir(), "s"), t.TempDir(), must(npyFile("20000x8"))
	add, _ := process(t, must(npyFile("5x8")), "add", store, "-")
	succeed(t, add.Run())
	search, stderr := process(t, nil, "search", store, "-", "-o", filepath.Join(dir, "hits.csv"))
	search.Stdin = nil
	stdin := must(search.StdinPipe())
	succeed(t, search.Start())
	must(stdin.Write(rows[:len(rows)-1]))
	succeed(t, search.Process.Signal(os.Interrupt))
	if err := search.Wait(); stderr.String() != "flymem: interrupted\n" || len(must(os.ReadDir(dir))) > 0 {
		t.Errorf("search ended with %v and %q, and left %v", err, stderr, must(os.ReadDir(dir)))
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for pending := []*cobra.Command{new(app).rootCommand()}; len(pending) > 0; pending = pending[1:] {
		command := pending[0]
		if pending = append(pending, command.Commands()...); !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("the help of %s shows no example of it", command.CommandPath())
		}
	}
}
