// Command server is the Go side of server.py. Its first argument is one of:
//
//	empty                                  serve a handler that only reads the body, and print its URL
//	client URL BODIES CLIENTS SECONDS      post the files in the folder BODIES in turn, and print requests a second
//	bare URL BODIES CLIENTS SECONDS        the same, with ready-made requests written to bare connections
//	library STORE QUERIES BATCH SECONDS    search the rows of QUERIES in batches, and print queries a second
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/vecfile"
)

const accuracy = 0.95

func main() {
	if os.Args[1] == "empty" {
		log.Fatal(serveEmpty())
	}
	n, length := must.Get(strconv.Atoi(os.Args[4])), must.Get(time.ParseDuration(os.Args[5]+"s"))
	measure := map[string]func(string, string, int, time.Duration) float64{
		"client": loadBy(ordinaryClient), "bare": loadBy(bareClient), "library": library,
	}
	fmt.Println(measure[os.Args[1]](os.Args[2], os.Args[3], n, length))
}

func serveEmpty() error {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("{\"url\":\"http://%s\"}\n", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // the client reports a failure
	}))
}

func library(store, path string, batch int, length time.Duration) float64 {
	queries := must.Get(vecfile.ReadRows(path, vecfile.Options{}))
	memory := must.Get(flymem.Open(store, flymem.Options{ReadOnly: true}))
	defer func() { must.Do(memory.Close()) }()
	// A first pass has the rows mapped and checked, as a server's are.
	ctx, options := context.Background(), flymem.SearchOptions{Accuracy: accuracy}
	must.Get(memory.SearchBatch(ctx, queries, options))
	batches, done, start := slices.Collect(slices.Chunk(queries, batch)), 0, time.Now()
	for ; time.Since(start) < length; done++ {
		must.Get(memory.SearchBatch(ctx, batches[done%len(batches)], options))
	}
	return float64(done*batch) / time.Since(start).Seconds()
}
