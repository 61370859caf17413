// Command interop is flymem's side of interop.py. For each request, a line of JSON on standard input,
// it reads a file and answers with a line that holds the records or the error.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/vecfile"
)

type record struct {
	ID     string
	Vector []byte // JSON has no NaN
	Meta   map[string]any
}

func main() {
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); in.More(); {
		var request struct {
			Path string
			vecfile.Options
		}
		must.Do(in.Decode(&request))
		records, err := read(request.Path, request.Options)
		answer := map[string]any{"Records": records}
		if err != nil {
			answer["Error"] = err.Error()
		}
		must.Do(out.Encode(answer))
	}
}

func read(path string, options vecfile.Options) (records []record, _ error) {
	r, err := vecfile.Open(path, options)
	if err != nil {
		return nil, err
	}
	for {
		next, err := r.Read()
		if errors.Is(err, io.EOF) {
			return records, r.Close()
		} else if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		records = append(records, record{next.ID, bytes.Clone(raw.Bytes(next.Vector)), next.Meta})
	}
}
