package main

import (
	"io"
	"log"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
)

// lasts is enough records for every shard to have some.
const lasts = 16

// write ADDRESS FIRST: until standard input ends, makes write n, from FIRST on, which adds the record
// n and replaces last0 to last15. It reports each that is acknowledged, and each search, which it
// makes meanwhile. Any error, or a search that misses an acknowledged write, is fatal.
func write(args []string) {
	client, first := connect(args[0]), must.Get(strconv.ParseInt(args[1], 10, 64))
	var acknowledged atomic.Int64
	var stopping atomic.Bool
	go func() {
		must.Get(io.Copy(io.Discard, os.Stdin))
		stopping.Store(true)
	}()
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			if n := acknowledged.Load(); n > 0 {
				hits := must.Get(client.Search(ctx, []float32{0}, flymem.SearchOptions{K: lasts, Where: "last == true"}))
				if len(hits) < lasts || hits[0].Distance < float64(n) {
					log.Fatalf("write %d is acknowledged, and a search finds %v", n, hits)
				}
				say(map[string]any{"read": n})
			}
		}
	}()
	for n := first; !stopping.Load(); n++ {
		records := []flymem.Record{{ID: strconv.FormatInt(n, 10), Vector: []float32{float32(n)}}}
		for i := range lasts {
			records = append(records, flymem.Record{ID: "last" + strconv.Itoa(i), Vector: records[0].Vector, Meta: map[string]any{"last": true}})
		}
		must.Do(client.Put(ctx, records...))
		acknowledged.Store(n)
		say(map[string]any{"wrote": n})
		time.Sleep(5 * time.Millisecond)
	}
}
