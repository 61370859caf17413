// Command runner is flymem's side of the benchmark. It uses the public API alone, and is driven
// by ours.py.
//
// It stores the rows of an npy file and prints the seconds that took. Then, for each request,
// a line of JSON on standard input, it searches for the rows of the file Queries,
// writes the ids found to the file Out as int32, and prints the seconds that the searches took.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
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
		if err := r.search(ctx, memory, queries); err != nil {
			return err
		}
	}
	return memory.Close()
}

type request struct {
	Accuracy     float64
	K            int
	BatchThreads int    // for one SearchBatch; zero means a Search for each query
	Queries, Out string // without Queries, the last ones are used again
}

func (r request) search(ctx context.Context, memory *flymem.Memory, queries [][]float32) error {
	runtime.GC()                               // so that hits reuse the memory of the last ones, as in a long run and in the peers
	runtime.GOMAXPROCS(max(r.BatchThreads, 1)) // the garbage collector gets no thread of its own
	start := time.Now()
	found, err := r.answer(ctx, memory, queries)
	if err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()

	var ids []byte
	for _, hit := range slices.Concat(found...) {
		row, err := strconv.Atoi(hit.ID)
		if err != nil {
			return err
		}
		ids = binary.LittleEndian.AppendUint32(ids, uint32(row))
	}
	if err := os.WriteFile(r.Out, ids, 0o600); err != nil {
		return err
	}
	fmt.Println(seconds)
	return nil
}

func (r request) answer(ctx context.Context, memory *flymem.Memory, queries [][]float32) (found [][]flymem.Hit, err error) {
	options := flymem.SearchOptions{K: r.K, Accuracy: r.Accuracy}
	if r.BatchThreads > 0 {
		return memory.SearchBatch(ctx, queries, options)
	}
	found = make([][]flymem.Hit, len(queries))
	for i := 0; i < len(queries) && err == nil; i++ {
		found[i], err = memory.Search(ctx, queries[i], options)
	}
	return found, err
}
