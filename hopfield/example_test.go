package hopfield_test

import (
	"fmt"
	"log"
	"math"

	"github.com/flymem/flymem/hopfield"
)

func Example() {
	network, err := hopfield.NewHebb(8, hopfield.Options{})
	if err != nil {
		log.Fatal(err)
	}
	halves := []int8{1, 1, 1, 1, -1, -1, -1, -1}
	stripes := []int8{1, -1, 1, -1, 1, -1, 1, -1}
	if err := network.Store(halves, stripes); err != nil {
		log.Fatal(err)
	}
	cue := []int8{1, 1, 1, 1, -1, -1, -1, 1} // halves, with the last unit wrong
	result, err := network.Recall(cue, hopfield.RecallOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", result)
	// Output: {State:[1 1 1 1 -1 -1 -1 -1] Energy:-24 Flips:1}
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
