// Command python_calls is the Go side of python_calls.py. It opens a store read-only and reads an
// npy file of queries. For each line of standard input, which names a job and an accuracy, it does
// the job with all the queries and prints the seconds that took.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/vecfile"
)

func main() {
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, store, file string) error {
	queries, err := vecfile.ReadRows(file, vecfile.Options{})
	if err != nil {
		return err
	}
	memory, openErr := flymem.Open(store, flymem.Options{ReadOnly: true})
	circuit, err := flyhash.New(len(queries[0]), flyhash.Options{})
	if err = errors.Join(openErr, err); err != nil {
		return err
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var job string
		var options flymem.SearchOptions
		if _, err := fmt.Sscan(lines.Text(), &job, &options.Accuracy); err != nil {
			return err
		}
		start := time.Now()
		switch job {
		case "single":
			for i := 0; i < len(queries) && err == nil; i++ {
				_, err = memory.Search(ctx, queries[i], options)
			}
		case "search":
			_, err = memory.SearchBatch(ctx, queries, options)
		case "recall":
			_, err = memory.RecallBatch(ctx, queries, flymem.RecallOptions{})
		case "hash":
			_, err = circuit.HashBatch(ctx, queries, flyhash.HashOptions{})
		default:
			err = fmt.Errorf("there is no job %q", job)
		}
		if err != nil {
			return err
		}
		fmt.Println(time.Since(start).Seconds())
	}
	return memory.Close()
}
