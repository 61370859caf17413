package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flymem/flymem"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"flymem": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"npy": npyCommand, "idx": idxCommand, "gzip": gzipCommand, "cut": cutCommand,
			"put": putCommand, "checksums": checksumsCommand, "refuse": refuseCommand,
		},
	})
}

// npyFile returns rows as an array of float64. A row is either numbers with commas between them
// or, as in 500x8, so many random rows of such a length.
func npyFile(rows ...string) ([]byte, error) {
	random := rand.New(rand.NewPCG(1, 2))
	var values []float64
	var count, dim int
	for _, row := range rows {
		var n int
		if _, err := fmt.Sscanf(row, "%dx%d", &n, &dim); err == nil {
			for range n * dim {
				values = append(values, random.NormFloat64())
			}
			count += n
			continue
		}
		cells := strings.Split(row, ",")
		for _, cell := range cells {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return nil, err
			}
			values = append(values, v)
		}
		count, dim = count+1, len(cells)
	}
	file := fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", count, dim))
	return binary.Append(file, binary.LittleEndian, values)
}

func writeFile(ts *testscript.TestScript, name string, content []byte) {
	ts.Check(os.WriteFile(ts.MkAbs(name), content, 0o600))
}

// npy FILE ROW...
func npyCommand(ts *testscript.TestScript, _ bool, args []string) {
	content, err := npyFile(args[1:]...)
	ts.Check(err)
	writeFile(ts, args[0], content)
}

// idx FILE ROW... writes the bytes of each word as a picture of one line.
func idxCommand(ts *testscript.TestScript, _ bool, args []string) {
	header := []byte{0, 0, 8, 3, 0, 0, 0, byte(len(args) - 1), 0, 0, 0, 1, 0, 0, 0, byte(len(args[1]))}
	writeFile(ts, args[0], append(header, strings.Join(args[1:], "")...))
}

// gzip FILE writes FILE.gz.
func gzipCommand(ts *testscript.TestScript, _ bool, args []string) {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(ts.ReadFile(args[0])))
	ts.Check(errors.Join(err, w.Close()))
	writeFile(ts, args[0]+".gz", b.Bytes())
}

// cut FILE COPY copies all but the last ten bytes.
func cutCommand(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	writeFile(ts, args[1], []byte(content[:len(content)-10]))
}

// put STORE ID stores the vector (1, 2) with metadata, under an id that may hold Go's escapes.
func putCommand(ts *testscript.TestScript, _ bool, args []string) {
	id, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	memory, err := flymem.Open(ts.MkAbs(args[0]), flymem.Options{Model: "tiny"})
	ts.Check(err)
	record := flymem.Record{ID: id, Vector: []float32{1, 2}, Meta: map[string]any{"year": 2024, "note": id}}
	ts.Check(errors.Join(memory.Put(context.Background(), record), memory.Close()))
}

// checksums FOLDER FILE lists the name and checksum of each file in a folder.
func checksumsCommand(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var list []byte
	for _, entry := range entries {
		list = fmt.Appendf(list, "%s %x\n", entry.Name(), sha256.Sum256([]byte(ts.ReadFile(filepath.Join(args[0], entry.Name())))))
	}
	writeFile(ts, args[1], list)
}

// refuse STATUS CAUSE ARGUMENT... requires that flymem exits with STATUS and one line that holds CAUSE.
func refuseCommand(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("flymem", args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	message := ts.ReadFile("stderr")
	if !strings.HasPrefix(message, "flymem: ") || strings.Count(message, "\n") != 1 || !strings.Contains(message, args[1]) {
		ts.Fatalf("got %q, want one line with %q", message, args[1])
	}
}
