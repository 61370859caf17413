package flyhash_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flymem/flymem/flyhash"
)

func Example() {
	circuit, err := flyhash.New(8, flyhash.Options{FanIn: 3, Winners: 10})
	if err != nil {
		log.Fatal(err)
	}
	odours := [][]float32{
		{9, 7, 1, 0, 4, 2, 0, 5}, // lemon
		{8, 7, 2, 0, 5, 1, 0, 4}, // lime
		{0, 1, 8, 9, 2, 4, 7, 1}, // smoke
	}
	tags, err := circuit.HashBatch(context.Background(), odours, flyhash.HashOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("lemon:", tags[0].Cells)
	fmt.Println("shared with lime:", flyhash.Overlap(tags[0], tags[1]))
	fmt.Println("shared with smoke:", flyhash.Overlap(tags[0], tags[2]))
	// Output:
	// lemon: [3 6 14 86 217 224 242 284 286 301]
	// shared with lime: 9
	// shared with smoke: 0
}

func ExampleInverse_Solve() {
	circuit, err := flyhash.New(4, flyhash.Options{FanIn: 2})
	if err != nil {
		log.Fatal(err)
	}
	inverse, err := circuit.Inverse(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	expansion, err := circuit.Expand([]float32{1, 2, 4, 5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(inverse.Solve(expansion))
	// Output: [-2 -1 1 2] <nil>
}
