package experiment_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flymem/flymem/experiment"
	"github.com/flymem/flymem/hopfield"
)

func ExampleCapacity() {
	curves, err := experiment.Capacity(context.Background(), experiment.CapacityOptions{
		Units: 100, Rules: []hopfield.Options{{Rule: hopfield.Hebb}}, Loads: []float64{0.03, 0.5}, Noises: []float64{0},
	})
	if err != nil {
		log.Fatal(err)
	}
	plot := curves.Plot() // plot.Save("capacity.svg") draws it
	fmt.Println(plot.Title)
	for _, point := range plot.Lines[0].Points {
		fmt.Printf("load %.2f: %.0f%% stable\n", point.X, 100*point.Y)
	}
	// Output:
	// Capacity of 100 units, with 95% intervals
	// load 0.03: 100% stable
	// load 0.50: 0% stable
}
