package capacity_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flymem/flymem/experiment/capacity"
	"github.com/flymem/flymem/hopfield"
)

func ExampleSweep() {
	points, err := capacity.Sweep(context.Background(), capacity.Options{
		Units: 100, Rules: []hopfield.Options{{Rule: hopfield.Hebb}}, Loads: []float64{0.03, 0.5}, Noises: []float64{0.1},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range points {
		fmt.Printf("%d patterns: %.0f%% restored\n", p.Patterns, 100*p.Exact.Mean)
	}
	// Output:
	// 3 patterns: 100% restored
	// 50 patterns: 0% restored
}
