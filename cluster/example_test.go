package cluster_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/cluster"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Here the NATS server and the workers share the client's process. In service each has a machine.
func Example() {
	dir, err := os.MkdirTemp("", "cluster")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, SyncAlways: true, StoreDir: dir, NoSigs: true})
	check(err)
	nats.Start()
	defer nats.WaitForShutdown()
	defer nats.Shutdown()
	nats.ReadyForConnections(cluster.DefaultPatience)
	address := nats.ClientURL() + "/places"

	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	check(cluster.Create(ctx, address, cluster.Spec{Shards: 2, Replicas: 1}, cluster.Options{}))
	for shard := range 2 {
		workers.Go(func() {
			check(cluster.Work(ctx, address, shard, filepath.Join(dir, fmt.Sprint(shard)), cluster.WorkerOptions{}))
		})
	}

	client, err := cluster.Connect(ctx, address, cluster.Options{})
	check(err)
	defer func() { check(client.Close()) }()
	check(client.Put(ctx,
		flymem.Record{ID: "home", Vector: []float32{0, 0}},
		flymem.Record{ID: "work", Vector: []float32{3, 4}},
		flymem.Record{ID: "sea", Vector: []float32{90, 10}}))
	hits, err := client.Search(ctx, []float32{3, 3}, flymem.SearchOptions{K: 2})
	check(err)
	fmt.Println(hits[0].ID, hits[1].ID)
	// Output: work home
}
