package vecfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
)

func pack(order binary.ByteOrder, values any) []byte {
	b, err := binary.Append(nil, order, values)
	if err != nil {
		panic(err)
	}
	return b
}

func little(values any) []byte { return pack(binary.LittleEndian, values) }

func npyWithHeader(version byte, header string, data []byte) []byte {
	length := little(uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return slices.Concat([]byte(npyMagic), []byte{version, 0}, length, []byte(header), data)
}

func npy(descr, fortran, shape string, data []byte) []byte {
	return npyWithHeader(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n", descr, fortran, shape), data)
}

func idx(code byte, values any, shape ...uint32) []byte {
	return slices.Concat([]byte{0, 0, code, byte(len(shape))}, pack(binary.BigEndian, shape), pack(binary.BigEndian, values))
}

func gzipped(content []byte) []byte {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = w.Write(content) // a bytes.Buffer takes everything
	_ = w.Close()
	return b.Bytes()
}

func seekable(b []byte) io.Reader { return bytes.NewReader(b) }
func piped(b []byte) io.Reader    { return struct{ io.Reader }{bytes.NewReader(b)} }

// deliveries returns each way in which content can reach a Reader.
func deliveries(content []byte) map[string]io.Reader {
	compressed := gzipped(content)
	return map[string]io.Reader{
		"file": seekable(content), "pipe": piped(content),
		"gzipped file": seekable(compressed), "gzipped pipe": piped(compressed),
	}
}

func readAll(in io.Reader) (rows [][]float32, _ error) {
	r, err := NewReader("f", in, Options{})
	for err == nil {
		var record Record
		if record, err = r.Read(); err == nil {
			rows = append(rows, slices.Clone(record.Vector))
		}
	}
	if errors.Is(err, io.EOF) {
		return rows, nil
	}
	return rows, err
}

func sameRows(a, b [][]float32) bool {
	return slices.EqualFunc(a, b, func(x, y []float32) bool {
		return slices.EqualFunc(x, y, func(p, q float32) bool {
			return math.Float32bits(p) == math.Float32bits(q) || math.IsNaN(float64(p)) && math.IsNaN(float64(q))
		})
	})
}

func wantRows(t *testing.T, content []byte, want ...[]float32) {
	t.Helper()
	for way, in := range deliveries(content) {
		if got, err := readAll(in); err != nil || !sameRows(got, want) {
			t.Errorf("%s: got %.200s, %v; want %.200s", way, fmt.Sprint(got[:min(len(got), 4)]), err, fmt.Sprint(want[:min(len(want), 4)]))
		}
	}
}

func wantError(t *testing.T, in io.Reader, want string) {
	t.Helper()
	_, err := readAll(in)
	if _, placed := errors.AsType[*Error](err); !placed || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

// fuzz requires of any input that a file and a pipe agree, and that an error is one line.
func fuzz(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(gzipped(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		fromFile, fileErr := readAll(seekable(content))
		fromPipe, pipeErr := readAll(piped(content))
		if (fileErr == nil) != (pipeErr == nil) {
			t.Fatalf("a file gives %v, but a pipe %v", fileErr, pipeErr)
		}
		if fileErr == nil && (len(fromFile) == 0 || !sameRows(fromFile, fromPipe)) {
			t.Fatalf("a file gives %v, and a pipe %v", fromFile, fromPipe)
		}
		if message := fmt.Sprint(fileErr, pipeErr); strings.ContainsAny(message, "\n\r\x1b") {
			t.Fatalf("control character in %q", message)
		}
	})
}
