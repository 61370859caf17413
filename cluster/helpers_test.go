package cluster

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	natsd "github.com/nats-io/nats-server/v2/server"

	"github.com/flymem/flymem"
)

const password = "open-sesame"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t testing.TB, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error about %q", err, cause)
	}
}

// freeAddresses returns different addresses on loopback.
func freeAddresses(n int) (addresses []string) {
	for range n {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer func() { must(0, listener.Close()) }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// servers are embedded NATS servers with the configuration that is shipped.
type servers struct {
	t       *testing.T
	options []*natsd.Options
	running []*natsd.Server
	hosts   string
}

// configuring guards the environment, from which the configuration takes its variables.
var configuring sync.Mutex

// startServers starts n. One alone is in no cluster, and has a small payload limit.
func startServers(t *testing.T, n int, change ...func(*natsd.Options)) *servers {
	addresses := freeAddresses(2 * n)
	s := &servers{t: t, running: make([]*natsd.Server, n), hosts: strings.Join(addresses[:n], ",")}
	var routes []string
	for _, peer := range addresses[n:] {
		routes = append(routes, "nats://peer:"+password+"@"+peer)
	}
	for i := range n {
		options := shippedOptions(map[string]string{
			"NATS_NAME": "n" + strconv.Itoa(i), "NATS_DIR": strconv.Quote(t.TempDir()), "NATS_PASSWORD": password,
			"NATS_LISTEN": addresses[i], "NATS_PEER": addresses[n+i], "NATS_ROUTES": "[" + strings.Join(routes, ",") + "]",
		})
		if options.NoLog, options.NoSigs = true, true; n == 1 {
			options.Cluster, options.Routes, options.MaxPayload = natsd.ClusterOpts{}, nil, 16<<10
		}
		for _, f := range change {
			f(options)
		}
		s.options = append(s.options, options)
	}
	t.Cleanup(s.stopAll)
	s.startAll()
	return s
}

func shippedOptions(variables map[string]string) *natsd.Options {
	configuring.Lock()
	defer configuring.Unlock()
	for name, value := range variables {
		must(0, os.Setenv(name, value))
		defer func() { must(0, os.Unsetenv(name)) }()
	}
	return must(natsd.ProcessConfigFile("nats-server.conf"))
}

func (s *servers) startAll() {
	for i, server := range s.running {
		if server == nil {
			s.running[i] = must(natsd.NewServer(s.options[i].Clone()))
			s.running[i].Start()
		}
	}
	for _, server := range s.running {
		if !server.ReadyForConnections(time.Minute) {
			s.t.Fatal("a NATS server did not start")
		}
	}
}

func (s *servers) stop(i int) {
	if s.running[i] != nil {
		s.running[i].Shutdown()
		s.running[i].WaitForShutdown()
		s.running[i] = nil
	}
}

func (s *servers) stopAll() {
	for i := range s.running {
		s.stop(i)
	}
}

func (s *servers) address(name string) string {
	return fmt.Sprintf("nats://flymem:%s@%s/%s", password, s.hosts, name)
}

// create returns a new collection's address, and a client of it.
func (s *servers) create(name string, spec Spec) (string, *Client) {
	spec.Replicas = len(s.running)
	check(s.t, Create(s.t.Context(), s.address(name), spec, Options{}))
	return s.address(name), connect(s.t, s.address(name))
}

func connect(t *testing.T, address string) *Client {
	c := must(Connect(t.Context(), address, Options{}))
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

// startWorker returns a function that stops the worker.
func startWorker(t *testing.T, address string, shard int, dir string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended, logged := make(chan struct{}), make(servingLog, 1)
	go func() {
		defer close(ended)
		if err := Work(ctx, address, shard, dir, WorkerOptions{Logger: slog.New(slog.NewTextHandler(logged, nil))}); err != nil {
			t.Errorf("the worker failed: %v", err)
		}
	}()
	stop = func() { cancel(); <-ended }
	t.Cleanup(stop)
	select {
	case <-logged:
	case <-ended:
	}
	return stop
}

// servingLog is told when a worker logs that it is serving.
type servingLog chan struct{}

func (l servingLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "msg=serving") && len(l) == 0 {
		l <- struct{}{}
	}
	return len(line), nil
}

func startWorkers(t *testing.T, address string, shards int) {
	for shard := range shards {
		startWorker(t, address, shard, t.TempDir())
	}
}

// sampleRecords lie in clusters. Some are copies of others, and so tie.
func sampleRecords(seed uint64, n, dim int) []flymem.Record {
	random, records := rand.New(rand.NewPCG(seed, 0)), make([]flymem.Record, n)
	for i := range records {
		vector := make([]float32, dim)
		for j := range vector {
			vector[j] = float32(3*((i%7)>>(j%3)&1)) + float32(random.NormFloat64())
		}
		if i%10 == 9 {
			vector = records[i/2].Vector
		}
		records[i] = flymem.Record{ID: strconv.Itoa(i), Vector: vector}
		if i%3 > 0 {
			records[i].Meta = map[string]any{"row": int64(i), "half": float64(i) / 2, "odd": i%2 == 1, "tags": []string{"t" + strconv.Itoa(i%4)}, "at": time.Unix(int64(i), 5).UTC()}
		}
	}
	return records
}

func vectorsOf(records []flymem.Record) (vectors [][]float32) {
	for _, record := range records {
		vectors = append(vectors, record.Vector)
	}
	return vectors
}

func everything(t *testing.T, records iter.Seq2[flymem.Record, error]) map[string]flymem.Record {
	t.Helper()
	all := map[string]flymem.Record{}
	for record, err := range records {
		check(t, err)
		all[record.ID] = record
	}
	return all
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.600v, want %.600v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
