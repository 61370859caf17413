// Command python_calls is the Go side of python_calls.py. It opens a store read-only and reads an
// npy file of queries. For each line of standard input, which names a job and an accuracy, it does
// the job with all the queries and prints the seconds that took.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	ctx := context.Background()
	queries := must.Get(vecfile.ReadRows(os.Args[2], vecfile.Options{}))
	memory := must.Get(flymem.Open(os.Args[1], flymem.Options{ReadOnly: true}))
	circuit := must.Get(flyhash.New(len(queries[0]), flyhash.Options{}))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var job string
		var options flymem.SearchOptions
		must.Get(fmt.Sscan(lines.Text(), &job, &options.Accuracy))
		start := time.Now()
		switch job {
		case "single":
			for _, query := range queries {
				must.Get(memory.Search(ctx, query, options))
			}
		case "search":
			must.Get(memory.SearchBatch(ctx, queries, options))
		case "recall":
			must.Get(memory.RecallBatch(ctx, queries, flymem.RecallOptions{}))
		case "hash":
			must.Get(circuit.HashBatch(ctx, queries, flyhash.HashOptions{}))
		default:
			log.Fatalf("there is no job %q", job)
		}
		fmt.Println(time.Since(start).Seconds())
	}
	must.Do(memory.Close())
}
