package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/server"
)

// stalledMemory gets nothing until it is released, and deletes at once.
type stalledMemory struct {
	server.Memory
	started, released chan struct{}
}

func newStalledMemory() stalledMemory {
	return stalledMemory{started: make(chan struct{}, 10_000), released: make(chan struct{})}
}

func (stalledMemory) Info() (flymem.Info, error)                     { return flymem.Info{}, nil }
func (stalledMemory) Delete(context.Context, ...string) (int, error) { return 1, nil }

func (m stalledMemory) Get(ctx context.Context, id string) (flymem.Record, error) {
	m.started <- struct{}{}
	select {
	case <-m.released:
		return flymem.Record{ID: id}, nil
	case <-ctx.Done():
		return flymem.Record{}, ctx.Err()
	}
}

func TestAFullQueueRefusesAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 2000
		memory := newStalledMemory()
		site := siteOf(t, memory, server.Options{Queue: size})
		var clients sync.WaitGroup
		get := func() { site.expect("GET /v1/record?id=a", "", `{"id":"a","vector":[]}`) }
		for range size - 1 {
			clients.Go(get)
		}
		synctest.Wait()
		site.expect("POST /v1/delete", `{"ids":["a"]}`, `{"deleted":1,"not_found":0}`) // it waits for no read
		clients.Go(get)
		synctest.Wait()
		if running := len(memory.started); running == size {
			t.Error("no request waits its turn")
		}
		if site.refuses("GET /v1/record?id=a", "", 503, "the server is busy").Get("Retry-After") != "1" {
			t.Error("the refusal does not say when to retry")
		}
		site.ok("GET /healthz", "")
		if !strings.Contains(site.ok("GET /metrics", ""), "\nflymem_queued_requests 2000\n") {
			t.Error("the metrics do not show the queue")
		}
		close(memory.released)
		clients.Wait()
		get()
	})
}

func TestARequestRunsOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := siteOf(t, newStalledMemory(), server.Options{Queue: 1})
		for range 2 { // the first gives its place back
			start := time.Now()
			if site.refuses("GET /v1/record?id=a", "", 504, "the request ran out of time"); time.Since(start) != server.DefaultTimeout {
				t.Errorf("it took %v on the test's own clock", time.Since(start))
			}
		}
	})
}

// pollingMemory asks its context whether to go on, as a search does, and never waits for it.
type pollingMemory struct{ server.Memory }

func (pollingMemory) Get(ctx context.Context, _ string) (flymem.Record, error) {
	for ctx.Err() == nil {
		time.Sleep(time.Second)
	}
	<-ctx.Done()
	return flymem.Record{}, ctx.Err()
}

func TestWorkThatNeverWaitsIsStoppedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := siteOf(t, pollingMemory{}, server.Options{})
		site.refuses("GET /v1/record?id=a", "", 504, "the request ran out of time")
		ctx, hangUp := context.WithCancel(t.Context())
		time.AfterFunc(2*time.Second, hangUp)
		if w := site.serve(requestOf("GET /v1/record?id=a", nil).WithContext(ctx)); w.Code != 499 {
			t.Errorf("a client that hung up got %d", w.Code)
		}
	})
}

func TestServeFinishesWhatIsUnderWay(t *testing.T) {
	memory, listener := newStalledMemory(), sure(server.Listen("127.0.0.1:0", server.Options{}))
	ctx, stop := context.WithCancel(t.Context())
	served, answered := make(chan error), make(chan int)
	watched := watchedListener{listener, memory.released}
	go func() { served <- server.Serve(ctx, watched, memory, server.Options{}) }()
	go func() {
		response := sure(http.Get("http://" + listener.Addr().String() + "/v1/record?id=a"))
		answered <- sure(response.StatusCode, response.Body.Close())
	}()
	<-memory.started
	stop()
	if status, err := <-answered, <-served; status != http.StatusOK || err != nil {
		t.Errorf("the request got %d, and Serve returned %v", status, err)
	}
}

// watchedListener tells when it is closed.
type watchedListener struct {
	net.Listener
	closed chan struct{}
}

func (l watchedListener) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestARefusalComesAtOnceAndOutlastsTheBody(t *testing.T) {
	site := httptest.NewServer(server.New(newStalledMemory(), server.Options{}))
	defer site.Close()
	const size = 65 << 20
	connection := sure(net.Dial("tcp", site.Listener.Addr().String()))
	defer func() { sure(0, connection.Close()) }()
	sure(0, connection.SetDeadline(time.Now().Add(time.Minute)))
	sure(fmt.Fprintf(connection, "POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", size))
	if response := sure(http.ReadResponse(bufio.NewReader(connection), nil)); response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Error(response.Status)
	}
	if _, err := io.CopyN(connection, spaces{}, size); err != nil {
		t.Error(err)
	}
}
