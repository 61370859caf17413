package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/vecfile"
)

// stdoutBatch is how much of a stream of records is gathered for one write.
const stdoutBatch = 64 << 10

// outputFlag gives command -o FILE, which sets a.output.
func (a *app) outputFlag(command *cobra.Command) {
	parse := func(path string) (string, error) {
		_, err := vecfile.OutputFormat(path)
		return path, err
	}
	command.Flags().VarP(checked(&a.output, parse), "output", "o", "write to `FILE`: .npy, .csv, .tsv, .jsonl, .json, .parquet or .png")
}

// writeOptions name and shape vectors as the store does, if a command is reading one.
func (a *app) writeOptions(head ...string) vecfile.WriteOptions {
	return vecfile.WriteOptions{Head: head, Columns: a.layout.Columns, Picture: vecfile.Picture(a.layout.Picture)}
}

// writeFile makes the file of -o hold what fill writes, and says what its format left out.
func (a *app) writeFile(ctx context.Context, options vecfile.WriteOptions, fill func(*vecfile.Writer) error) error {
	leftOut, err := vecfile.WriteFile(ctx, a.output, options, fill)
	if err == nil && len(leftOut) > 0 {
		a.bar.clear()
		a.complain(fmt.Sprintf("%s leaves out: %s", a.output, strings.Join(leftOut, ", ")))
	}
	return err
}

// writeRecords sends the records that fill puts to the file of -o or, without one, to standard
// output as JSON Lines.
func (a *app) writeRecords(ctx context.Context, options vecfile.WriteOptions, fill func(put func(flymem.Record) error) error) error {
	if a.output != "" {
		return a.writeFile(ctx, options, func(w *vecfile.Writer) error {
			return fill(func(record flymem.Record) error { return w.Write(vecfile.Record(record)) })
		})
	}
	var b []byte
	err := fill(func(record flymem.Record) error {
		b = append(encode.Record(b, record.ID, record.Vector, record.Meta), '\n')
		if len(b) < stdoutBatch {
			return nil
		}
		batch := b
		b = b[:0]
		return a.write(ctx, batch)
	})
	return cmp.Or(err, a.write(ctx, b))
}

// checkOutput refuses a file of -o that the command line also names as something else, or that lies
// in a store.
func (a *app) checkOutput(command *cobra.Command, args []string) error {
	flag := command.Flags().Lookup("output")
	if flag == nil || !flag.Changed {
		return nil
	}
	output := flag.Value.String()
	inputs := slices.Clone(args)
	command.Flags().Visit(func(other *pflag.Flag) {
		if other != flag && other.Value.Type() == "string" {
			inputs = append(inputs, other.Value.String())
		}
	})
	folders := foldersAround(output)
	if len(folders) > 0 && isStore(folders[0]) {
		return fmt.Errorf("%s: the output would be inside a store", output)
	}
	existing, _ := os.Stat(output) // nil if it is new
	for _, input := range inputs {
		info, err := a.statInput(input)
		if err != nil {
			continue
		}
		holds := info.IsDir() && slices.ContainsFunc(folders, func(folder string) bool { return isFile(folder, info) })
		switch {
		case holds && isStore(input):
			return fmt.Errorf("%s: the output would be inside a store", output)
		case os.SameFile(existing, info), holds && existing != nil && strings.EqualFold(filepath.Ext(output), ".png"):
			return fmt.Errorf("%s: the output would overwrite an input", output)
		}
	}
	return nil
}

func (a *app) statInput(path string) (fs.FileInfo, error) {
	if file, ok := a.stdin.(*os.File); ok && path == "-" {
		return file.Stat()
	}
	return os.Stat(path)
}

// foldersAround returns the folders that really hold path, from the innermost.
func foldersAround(path string) (folders []string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	for ; err == nil && !slices.Contains(folders, folder); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

func isFile(path string, info fs.FileInfo) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(other, info)
}

func isStore(dir string) bool {
	_, err := flymem.Stat(dir)
	return err == nil
}
