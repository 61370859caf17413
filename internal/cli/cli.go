// Package cli is the flymem command line. Each command has a file, which turns flags into a
// library call and its result into output; the other files are what the commands share.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/pictures"
	"github.com/flymem/flymem/vecfile"
)

// Exit statuses.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

// app is one run of the command line.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	bar            *bar

	json     bool
	threads  int
	input    vecfile.Options     // from inputFlags
	scale    string              // of add
	pictures pictures.AddOptions // from pictureFlags
	output   string              // from outputFlag
	partial  bool                // from partialFlag
	layout   flymem.Layout       // of the store in use
	noSearch bool                // the command needs no index of it

	addresses addresses
	started   bool // the arguments were accepted, so an error is not one of usage
}

// commands holds what each command's file registers.
var commands []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command) { commands = append(commands, command) }

// Main runs the process's command line and returns its exit status.
func Main() int {
	ctx, stop := watchSignals()
	defer stop()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	return a.execute(ctx, os.Args[1:])
}

func (a *app) execute(ctx context.Context, args []string) int {
	a.bar = newBar(a.stderr)
	root := a.rootCommand()
	root.SetArgs(a.addresses.hide(args))
	command, err := root.ExecuteContextC(progress.With(ctx, a.bar.report))
	a.bar.stop()
	switch {
	case err == nil || isClosedPipe(err):
		return exitDone
	case !a.started:
		// Cobra spreads its suggestions for a mistyped command over several lines.
		cause := strings.Join(strings.Fields(cmp.Or(a.addresses.malformed, err).Error()), " ")
		a.complain(fmt.Sprintf("%s (see %s --help)", cause, command.CommandPath()))
		return exitUsage
	case errors.Is(err, context.Canceled):
		a.complain("interrupted")
	default:
		a.complain(err.Error())
	}
	return exitFailed
}

func (a *app) complain(message string) {
	_, _ = fmt.Fprintf(a.stderr, "flymem: %s\n", appendVisible(nil, message)) // there is nowhere else to say so
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "flymem",
		Short: "An associative memory for vectors",
		Long: `flymem is an associative memory for vectors. It finds what is like a query, and
restores the whole of a stored vector from a partial or noisy cue.

It reads NumPy, CSV, JSON, Parquet and other files of vectors, and pictures.
A file named - is standard input.
Exit status: 0 done, 1 failed, 2 wrong usage.`,
		Example: `  flymem demo
  flymem add photos.fly vectors.npy
  flymem search photos.fly queries.npy`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write JSON Lines instead of a table")
	root.PersistentFlags().Var(checked(&a.threads, parseCount), "threads", "use at most `N` cores (default: all)")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	a.equip(root)
	return root
}

// run makes the body of a command, with the preparation that all of them need.
func (a *app) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := checkFolders(command, args); err != nil {
			return err
		}
		a.started = true
		if err := a.addresses.check(command, args); err != nil {
			return err
		}
		if _, err := kernel.Active(); err != nil {
			return err
		}
		if a.threads > 0 && a.threads < runtime.GOMAXPROCS(0) {
			runtime.GOMAXPROCS(a.threads) // which bounds the garbage collector too
		}
		if err := a.checkOutput(command, args); err != nil {
			return err
		}
		return body(command.Context(), args)
	}
}
