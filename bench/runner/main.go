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
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	metric := flag.String("metric", "l2", "the metric")
	flag.Parse()
	ctx := context.Background()
	memory, took := build(ctx, flag.Arg(0), flymem.Options{Metric: flymem.Metric(*metric)})
	debug.FreeOSMemory() // so that what stays resident is the memory's own
	fmt.Println(took.Seconds())

	var queries [][]float32
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		must.Do(json.Unmarshal(lines.Bytes(), &r))
		if r.Queries != "" {
			queries = must.Get(vecfile.ReadRows(r.Queries, vecfile.Options{}))
		}
		answer := r.search
		if r.Passes > 0 {
			answer = r.recall
		}
		must.Do(json.NewEncoder(os.Stdout).Encode(answer(ctx, memory, queries)))
	}
	must.Do(memory.Close())
}

func build(ctx context.Context, rows string, options flymem.Options) (*flymem.Memory, time.Duration) {
	vectors := must.Get(vecfile.ReadRows(rows, vecfile.Options{}))
	records := make([]flymem.Record, len(vectors))
	for i, v := range vectors {
		records[i].Vector = v
	}
	start := time.Now()
	memory := must.Get(flymem.New(options))
	must.Do(memory.Put(ctx, records...))
	must.Do(memory.Settle(ctx))
	return memory, time.Since(start)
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
