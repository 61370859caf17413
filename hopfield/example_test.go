package hopfield_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/flymem/flymem/hopfield"
)

func Example() {
	ctx := context.Background()
	network, err := hopfield.New(8, hopfield.Options{Rule: hopfield.Hebb})
	if err != nil {
		log.Fatal(err)
	}
	patterns := [][]float32{{1, 1, 1, 1, 0, 0, 0, 0}, {1, 0, 1, 0, 1, 0, 1, 0}}
	if err := network.Store(ctx, patterns, "halves", "stripes"); err != nil {
		log.Fatal(err)
	}
	cue := []float32{1, 1, 1, 1, 0, 0, 0, 1} // halves, with the last unit wrong
	result, err := network.Recall(ctx, cue, hopfield.RecallOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.ID, result.State, result.Energy)
	// Output: stored halves [1 1 1 1 0 0 0 0] -24
}

func ExampleBlend() {
	patterns := [][]float32{{0, 0, 10}, {1, 1, 20}, {9, 9, 90}}
	cue := []float32{0.6, 0.6, float32(math.NaN())} // the last unit is unknown
	for _, beta := range []float64{2, math.Inf(1)} {
		state, err := hopfield.Blend(cue, patterns, beta)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.1f\n", state)
	}
	// Output:
	// [0.6 0.6 16.0]
	// [1.0 1.0 20.0]
}
