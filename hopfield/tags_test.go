package hopfield_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/hopfield"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A FlyHash tag is a sparse pattern. A network completes one from a quarter of
// its cells, and the circuit's inverse turns that back into a row.
func Example_flyHashTags() {
	const inputs, cells, winners = 20, 2000, 60
	ctx, random := context.Background(), rand.New(rand.NewPCG(1, 2))
	circuit := check(flyhash.New(inputs, flyhash.Options{Cells: cells, FanIn: 6, Winners: winners}))
	pattern := func(on []uint32) []float32 {
		units := make([]float32, cells)
		for _, cell := range on {
			units[cell] = 1
		}
		return units
	}

	var rows, patterns [][]float32
	for range 30 {
		row := make([]float32, inputs)
		for i := range row {
			row[i] = float32(random.NormFloat64())
		}
		rows = append(rows, row)
		patterns = append(patterns, pattern(check(circuit.Hash(row, flyhash.HashOptions{})).Cells))
	}
	network := check(hopfield.New(cells, hopfield.Options{Rule: hopfield.BCPNN}))
	if err := network.Store(ctx, patterns); err != nil {
		log.Fatal(err)
	}

	part := check(circuit.Hash(rows[7], flyhash.HashOptions{})).Cells[:winners/4]
	result := check(network.Recall(ctx, pattern(part), hopfield.RecallOptions{}))
	var tag flyhash.Tag
	for cell, v := range result.State {
		if v == 1 {
			tag.Cells = append(tag.Cells, uint32(cell))
		}
	}
	guess := check(check(circuit.Inverse(ctx)).Guess(tag)) // of length 1

	var along, squares float64
	for i, v := range rows[7] {
		along, squares = along+float64(v*guess[i]), squares+float64(v*v)
	}
	fmt.Println(result.Status, result.ID, "cosine above 0.9:", along/math.Sqrt(squares) > 0.9)
	// Output: stored 7 cosine above 0.9: true
}
