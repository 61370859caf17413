package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flymem/flymem/bench/internal/must"
)

// A client posts one body at a time over a connection that it keeps.
type client func(body []byte) (*http.Response, error)

// ordinaryClient is what a Go program would use.
func ordinaryClient(target *url.URL) client {
	c, address := &http.Client{Transport: &http.Transport{}}, target.String()
	return func(body []byte) (*http.Response, error) {
		return c.Post(address, "application/json", bytes.NewReader(body))
	}
}

// bareClient leaves nearly all the time to the server, and so is the harder test where the two share cores.
func bareClient(target *url.URL) client {
	connection := must.Get(net.Dial("tcp", target.Host))
	answers := bufio.NewReader(connection)
	start := fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: ", target.RequestURI(), target.Host)
	return func(body []byte) (*http.Response, error) {
		request := net.Buffers{fmt.Appendf(nil, "%s%d\r\n\r\n", start, len(body)), body}
		must.Get(request.WriteTo(connection))
		return http.ReadResponse(answers, nil)
	}
}

func (c client) exchange(body []byte) {
	answer := must.Get(c(body))
	if answer.StatusCode != http.StatusOK {
		log.Fatal(answer.Status)
	}
	must.Get(io.Copy(io.Discard, answer.Body))
	must.Do(answer.Body.Close())
}

// loadBy returns what measures requests a second, with clients of one kind.
func loadBy(connect func(*url.URL) client) func(string, string, int, time.Duration) float64 {
	return func(address, folder string, clients int, length time.Duration) float64 {
		target := must.Get(url.Parse(address))
		var bodies [][]byte
		for _, file := range must.Get(os.ReadDir(folder)) {
			bodies = append(bodies, must.Get(os.ReadFile(filepath.Join(folder, file.Name()))))
		}
		var (
			sent  atomic.Int64
			group sync.WaitGroup
			start = time.Now()
		)
		for range clients {
			group.Go(func() {
				for c := connect(target); time.Since(start) < length; {
					c.exchange(bodies[int(sent.Add(1))%len(bodies)])
				}
			})
		}
		group.Wait()
		return float64(sent.Load()) / time.Since(start).Seconds()
	}
}
