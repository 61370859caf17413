// Command server is the Go side of server.py. Its first argument is one of:
//
//	empty                                  serve a handler that only reads the body, and print its URL
//	load URL BODIES CLIENTS SECONDS        post the files in the folder BODIES in turn, and print requests a second
//	library STORE QUERIES BATCH SECONDS    search the rows of QUERIES in batches, and print queries a second
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

const accuracy = 0.95

func main() {
	if os.Args[1] == "empty" {
		log.Fatal(serveEmpty())
	}
	n, err := strconv.Atoi(os.Args[4])
	length, lengthErr := time.ParseDuration(os.Args[5] + "s")
	if err = errors.Join(err, lengthErr); err != nil {
		log.Fatal(err)
	}
	measure := map[string]func(string, string, int, time.Duration) (float64, error){"load": load, "library": library}
	rate, err := measure[os.Args[1]](os.Args[2], os.Args[3], n, length)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rate)
}

func serveEmpty() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("{\"url\":\"http://%s\"}\n", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // the client reports a failure
	}))
}

// load writes ready-made requests to bare connections. An http.Client would take most of the time of
// an empty handler's requests, and so flatter any other.
func load(target, folder string, clients int, length time.Duration) (float64, error) {
	u, err := url.Parse(target)
	if err != nil {
		return 0, err
	}
	files, err := os.ReadDir(folder)
	if err != nil {
		return 0, err
	}
	requests := make([][]byte, len(files))
	for i, file := range files {
		body, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return 0, err
		}
		requests[i] = fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", u.RequestURI(), u.Host, len(body), body)
	}
	var (
		sent  atomic.Int64
		group errgroup.Group
		start = time.Now()
	)
	for range clients {
		group.Go(func() error {
			connection, err := net.Dial("tcp", u.Host)
			if err != nil {
				return err
			}
			for answers := bufio.NewReader(connection); err == nil && time.Since(start) < length; {
				err = exchange(connection, answers, requests[int(sent.Add(1))%len(requests)])
			}
			return errors.Join(err, connection.Close())
		})
	}
	err = group.Wait()
	return float64(sent.Load()) / time.Since(start).Seconds(), err
}

func exchange(connection net.Conn, answers *bufio.Reader, request []byte) error {
	if _, err := connection.Write(request); err != nil {
		return err
	}
	answer, err := http.ReadResponse(answers, nil)
	if err != nil {
		return err
	}
	if answer.StatusCode != http.StatusOK {
		return errors.New(answer.Status)
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return err
}

func library(store, path string, batch int, length time.Duration) (float64, error) {
	queries, err := vecfile.ReadRows(path, vecfile.Options{})
	if err != nil {
		return 0, err
	}
	memory, err := flymem.Open(store, flymem.Options{ReadOnly: true})
	if err != nil {
		return 0, err
	}
	// A first pass has the rows mapped and checked, as a server's are.
	ctx, options := context.Background(), flymem.SearchOptions{Accuracy: accuracy}
	_, err = memory.SearchBatch(ctx, queries, options)
	batches, done, start := slices.Collect(slices.Chunk(queries, batch)), 0, time.Now()
	for ; err == nil && time.Since(start) < length; done++ {
		_, err = memory.SearchBatch(ctx, batches[done%len(batches)], options)
	}
	return float64(done*batch) / time.Since(start).Seconds(), errors.Join(err, memory.Close())
}
