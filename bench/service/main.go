// Command service is flymem's side of service.py. It opens the store in the folder that it is given,
// and answers each request, a line of JSON on standard input, with a line of JSON.
// Vectors come in files of bare float32.
package main

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/internal/raw"
)

type request struct {
	Do      string // put, search or race
	Vectors string
	Dim     int

	First int   // put: the first id
	Ranks []int // put: the metadata field rank of each row, if any

	Where    string  // search
	Accuracy float64 // search, race

	Seconds     float64 // race: how long to search
	Rate, Batch int     // race: records to write a second, and at a time
}

type answer struct {
	Found   [][]string
	Seconds float64 // a query
	Written int
}

func main() {
	ctx, memory := context.Background(), must.Get(flymem.Open(os.Args[1], flymem.Options{}))
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); in.More(); {
		var r request
		must.Do(in.Decode(&r))
		vectors := slices.Collect(slices.Chunk(raw.As[float32](must.Get(os.ReadFile(r.Vectors))), r.Dim))
		do := map[string]func(context.Context, *flymem.Memory, [][]float32) answer{"put": r.put, "search": r.search, "race": r.race}
		must.Do(out.Encode(do[r.Do](ctx, memory, vectors)))
	}
	must.Do(memory.Close())
}

func (r request) put(ctx context.Context, memory *flymem.Memory, rows [][]float32) answer {
	records := make([]flymem.Record, len(rows))
	for i, row := range rows {
		records[i] = flymem.Record{ID: strconv.Itoa(r.First + i), Vector: row}
		if r.Ranks != nil {
			records[i].Meta = map[string]any{"rank": r.Ranks[i]}
		}
	}
	must.Do(memory.Put(ctx, records...))
	must.Do(memory.Settle(ctx))
	return answer{}
}

// search leaves its first query untimed, as that one evaluates the filter.
func (r request) search(ctx context.Context, memory *flymem.Memory, queries [][]float32) (a answer) {
	var start time.Time
	for i, query := range queries {
		hits := must.Get(memory.Search(ctx, query, flymem.SearchOptions{Where: r.Where, Accuracy: r.Accuracy}))
		a.Found = append(a.Found, nil)
		if i == 0 {
			start = time.Now()
		}
		for _, hit := range hits {
			a.Found[i] = append(a.Found[i], hit.ID)
		}
	}
	a.Seconds = time.Since(start).Seconds() / float64(len(queries)-1)
	return a
}

// race searches for the first half of vectors, while a writer replaces records with the second.
func (r request) race(ctx context.Context, memory *flymem.Memory, vectors [][]float32) (a answer) {
	queries, rows := vectors[:len(vectors)/2], vectors[len(vectors)/2:]
	start := time.Now()
	running := func() bool { return time.Since(start).Seconds() < r.Seconds }
	var writer sync.WaitGroup
	writer.Go(func() {
		for batch := make([]flymem.Record, r.Batch); r.Rate > 0 && running(); {
			for i := range batch {
				batch[i] = flymem.Record{ID: strconv.Itoa(r.First + a.Written), Vector: rows[a.Written%len(rows)]}
				a.Written++
			}
			must.Do(memory.Put(ctx, batch...))
			time.Sleep(time.Duration(a.Written)*time.Second/time.Duration(r.Rate) - time.Since(start))
		}
	})
	done := 0
	for ; running(); done++ {
		must.Get(memory.Search(ctx, queries[done%len(queries)], flymem.SearchOptions{Accuracy: r.Accuracy}))
	}
	a.Seconds = time.Since(start).Seconds() / float64(done)
	writer.Wait()
	return a
}
