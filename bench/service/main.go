// Command service is flymem's side of service.py. It opens the store in the folder that it is given,
// and answers each request, a line of JSON on standard input, with a line of JSON.
// Vectors come in files of bare float32.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flymem/flymem"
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
	if err := serve(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, dir string) error {
	memory, err := flymem.Open(dir, flymem.Options{})
	if err != nil {
		return err
	}
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var r request
		if err := in.Decode(&r); errors.Is(err, io.EOF) {
			return memory.Close()
		} else if err != nil {
			return err
		}
		data, err := os.ReadFile(r.Vectors)
		if err != nil {
			return err
		}
		do := map[string]func(context.Context, *flymem.Memory, [][]float32) (answer, error){"put": r.put, "search": r.search, "race": r.race}
		a, err := do[r.Do](ctx, memory, slices.Collect(slices.Chunk(raw.As[float32](data), r.Dim)))
		if err = errors.Join(err, out.Encode(a)); err != nil {
			return err
		}
	}
}

func (r request) put(ctx context.Context, memory *flymem.Memory, rows [][]float32) (answer, error) {
	records := make([]flymem.Record, len(rows))
	for i, row := range rows {
		if records[i] = (flymem.Record{ID: strconv.Itoa(r.First + i), Vector: row}); r.Ranks != nil {
			records[i].Meta = map[string]any{"rank": r.Ranks[i]}
		}
	}
	return answer{}, errors.Join(memory.Put(ctx, records...), memory.Settle(ctx))
}

// search leaves its first query untimed, as that one evaluates the filter.
func (r request) search(ctx context.Context, memory *flymem.Memory, queries [][]float32) (a answer, err error) {
	var start time.Time
	for i, query := range queries {
		hits, err := memory.Search(ctx, query, flymem.SearchOptions{Where: r.Where, Accuracy: r.Accuracy})
		if err != nil {
			return a, err
		}
		if a.Found = append(a.Found, nil); i == 0 {
			start = time.Now()
		}
		for _, hit := range hits {
			a.Found[i] = append(a.Found[i], hit.ID)
		}
	}
	a.Seconds = time.Since(start).Seconds() / float64(len(queries)-1)
	return a, nil
}

// race searches for the first half of vectors, while a writer replaces records with the second.
func (r request) race(ctx context.Context, memory *flymem.Memory, vectors [][]float32) (a answer, err error) {
	queries, rows := vectors[:len(vectors)/2], vectors[len(vectors)/2:]
	start := time.Now()
	running := func() bool { return time.Since(start).Seconds() < r.Seconds }
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for batch := make([]flymem.Record, r.Batch); r.Rate > 0 && err == nil && running(); {
			for i := range batch {
				batch[i] = flymem.Record{ID: strconv.Itoa(r.First + a.Written), Vector: rows[a.Written%len(rows)]}
				a.Written++
			}
			err = memory.Put(ctx, batch...)
			time.Sleep(time.Duration(a.Written)*time.Second/time.Duration(r.Rate) - time.Since(start))
		}
		return err
	})
	done := 0
	for ; err == nil && running(); done++ {
		_, err = memory.Search(ctx, queries[done%len(queries)], flymem.SearchOptions{Accuracy: r.Accuracy})
	}
	a.Seconds = time.Since(start).Seconds() / float64(done)
	return a, errors.Join(err, writer.Wait())
}
