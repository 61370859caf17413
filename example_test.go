package flymem_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/flymem/flymem"
)

func Example() {
	ctx, unknown := context.Background(), float32(math.NaN())
	mem, err := flymem.New(flymem.Options{}) // flymem.Open keeps it in a folder
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mem.Close() }()
	err = mem.Put(ctx,
		flymem.Record{ID: "rising", Vector: []float32{1, 2, 3, 4}},
		flymem.Record{ID: "falling", Vector: []float32{4, 3, 2, 1}})
	if err != nil {
		log.Fatal(err)
	}

	hits, err := mem.Search(ctx, []float32{1, 2, 3, 5}, flymem.SearchOptions{K: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hits[0].ID, hits[0].Distance)

	answer, err := mem.Recall(ctx, []float32{4.1, 2.9, unknown, unknown}, flymem.RecallOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Status, answer.ID, answer.Vector)
	// Output:
	// rising 1
	// match falling [4 3 2 1]
}
