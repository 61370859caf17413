package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A client posts one body at a time over a connection that it keeps.
type client func(body []byte) (*http.Response, error)

// ordinaryClient is what a Go program would use.
func ordinaryClient(target *url.URL) (client, error) {
	c, address := &http.Client{Transport: &http.Transport{}}, target.String()
	return func(body []byte) (*http.Response, error) {
		return c.Post(address, "application/json", bytes.NewReader(body))
	}, nil
}

// bareClient leaves nearly all the time to the server, and so is the harder test where the two share cores.
func bareClient(target *url.URL) (client, error) {
	connection, err := net.Dial("tcp", target.Host)
	answers := bufio.NewReader(connection)
	start := fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: ", target.RequestURI(), target.Host)
	return func(body []byte) (*http.Response, error) {
		request := net.Buffers{fmt.Appendf(nil, "%s%d\r\n\r\n", start, len(body)), body}
		if _, err := request.WriteTo(connection); err != nil {
			return nil, err
		}
		return http.ReadResponse(answers, nil)
	}, err
}

func (c client) exchange(body []byte) error {
	answer, err := c(body)
	if err != nil {
		return err
	}
	if answer.StatusCode != http.StatusOK {
		return errors.New(answer.Status)
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return errors.Join(err, answer.Body.Close())
}

// loadBy returns what measures requests a second, with clients of one kind.
func loadBy(connect func(*url.URL) (client, error)) func(string, string, int, time.Duration) (float64, error) {
	return func(address, folder string, clients int, length time.Duration) (float64, error) {
		target, err := url.Parse(address)
		bodies, readErr := readBodies(folder)
		if err = errors.Join(err, readErr); err != nil {
			return 0, err
		}
		var (
			sent  atomic.Int64
			group errgroup.Group
			start = time.Now()
		)
		for range clients {
			group.Go(func() error {
				c, err := connect(target)
				for err == nil && time.Since(start) < length {
					err = c.exchange(bodies[int(sent.Add(1))%len(bodies)])
				}
				return err
			})
		}
		err = group.Wait()
		return float64(sent.Load()) / time.Since(start).Seconds(), err
	}
}

func readBodies(folder string) ([][]byte, error) {
	files, err := os.ReadDir(folder)
	bodies := make([][]byte, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		bodies[i], err = os.ReadFile(filepath.Join(folder, files[i].Name()))
	}
	return bodies, err
}
