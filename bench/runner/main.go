// Command runner is flymem's side of the search and recall benchmarks. It uses the public API alone,
// and is driven by ours.py.
//
// It stores the rows of an npy file and prints the seconds that took. Then it answers each request,
// a line of JSON on standard input, with a line of JSON.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	metric := flag.String("metric", "l2", "the metric")
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0), flymem.Options{Metric: flymem.Metric(*metric)}); err != nil {
		log.Fatal(err)
	}
}

func build(ctx context.Context, rows string, options flymem.Options) (*flymem.Memory, time.Duration, error) {
	vectors, err := vecfile.ReadRows(rows, vecfile.Options{})
	if err != nil {
		return nil, 0, err
	}
	records := make([]flymem.Record, len(vectors))
	for i, v := range vectors {
		records[i].Vector = v
	}
	start := time.Now()
	memory, err := flymem.New(options)
	if err == nil {
		err = errors.Join(memory.Put(ctx, records...), memory.Settle(ctx))
	}
	return memory, time.Since(start), err
}

func run(ctx context.Context, rows string, options flymem.Options) error {
	memory, took, err := build(ctx, rows, options)
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // so that what stays resident is the memory's own
	fmt.Println(took.Seconds())

	var queries [][]float32
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return err
		}
		if r.Queries != "" {
			if queries, err = vecfile.ReadRows(r.Queries, vecfile.Options{}); err != nil {
				return err
			}
		}
		answer := r.search
		if r.Passes > 0 {
			answer = r.recall
		}
		reply, err := answer(ctx, memory, queries)
		if err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(reply)); err != nil {
			return err
		}
	}
	return memory.Close()
}

type request struct {
	Queries, Out string // files; without Queries, the last ones are used again

	Accuracy     float64
	K            int
	BatchThreads int // for one SearchBatch; zero means a Search for each query

	Passes int // if not zero, the queries are cues to recall this many times
	Blend  bool
}

type reply struct {
	Seconds  float64
	IDs      []string        `json:",omitempty"`
	Statuses []flymem.Status `json:",omitempty"`
}
