// Command cluster is the Go side of cluster.py. Each of its jobs prints JSON Lines.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/cluster"
	"github.com/flymem/flymem/vecfile"
)

var (
	ctx  = context.Background()
	user = nats.UserInfo(os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD"))
)

func main() {
	jobs := map[string]func(args []string){"import": importRows, "publish": publish, "search": search, "compare": compare, "write": write}
	jobs[os.Args[1]](os.Args[2:])
}

func say(fields map[string]any) { must.Do(json.NewEncoder(os.Stdout).Encode(fields)) }

func connect(address string) *cluster.Client {
	return must.Get(cluster.Connect(ctx, address, cluster.Options{NATS: []nats.Option{user}}))
}

func readVectors(path string) [][]float32 {
	return must.Get(vecfile.ReadRows(path, vecfile.Options{}))
}

// import ADDRESS ROWS: the time until the rows are acknowledged, and until a worker of each shard has indexed them.
func importRows(args []string) {
	client := connect(args[0])
	var records []flymem.Record
	for row, vector := range readVectors(args[1]) {
		records = append(records, flymem.Record{ID: strconv.Itoa(row), Vector: vector})
	}
	start := time.Now()
	must.Do(client.Put(ctx, records...))
	stored := time.Since(start)
	must.Get(client.Info()) // which waits for the workers
	say(map[string]any{"stored": stored.Seconds(), "searchable": time.Since(start).Seconds()})
}

// publish SERVERS COLLECTION FILE: the time to publish a file to a collection's logs, with NATS's client alone.
// It must hold the real rows, since NATS compresses what it replicates.
func publish(args []string) {
	js := must.Get(jetstream.New(must.Get(nats.Connect(args[0], user))))
	var subjects []string
	logs := js.ListStreams(ctx, jetstream.WithStreamListSubject("flymem."+args[1]+".*.log.*"))
	for info := range logs.Info() {
		subjects = append(subjects, info.Config.Subjects[0])
	}
	must.Do(logs.Err())
	messages := slices.Collect(slices.Chunk(must.Get(os.ReadFile(args[2])), 512<<10))
	var group errgroup.Group
	group.SetLimit(16)
	start := time.Now()
	for i, message := range messages {
		group.Go(func() error {
			patient, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			_, err := js.Publish(patient, subjects[i%len(subjects)], message)
			return err
		})
	}
	must.Do(group.Wait())
	say(map[string]any{"seconds": time.Since(start).Seconds()})
}

type searcher interface {
	SearchBatch(ctx context.Context, queries [][]float32, options flymem.SearchOptions) ([][]flymem.Hit, error)
}

// search QUERIES ADDRESS|FOLDER...: for each line of standard input, searches each of them for all the queries.
func search(args []string) {
	queries := readVectors(args[0])
	var searchers []searcher
	for _, name := range args[1:] {
		if cluster.IsAddress(name) {
			searchers = append(searchers, connect(name))
		} else {
			searchers = append(searchers, must.Get(flymem.Open(name, flymem.Options{ReadOnly: true})))
		}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		for _, s := range searchers {
			must.Get(s.SearchBatch(ctx, queries, flymem.SearchOptions{}))
		}
		say(map[string]any{"queries": len(queries)})
	}
}
