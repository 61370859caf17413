package fill_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/flymem/flymem/fill"
)

func Example() {
	ctx, gap := context.Background(), math.NaN()
	rows := [][]float64{ // degrees Celsius and Fahrenheit
		{0, 32}, {5, 41}, {10, gap}, {15, 59}, {20, 68}, {gap, 77}, {30, 86}, {35, 95}, {40, 104},
	}
	model, err := fill.Learn(ctx, rows, fill.Options{Kinds: []fill.Kind{fill.Integer, fill.Integer}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = model.Close() }()
	filled, reports, err := model.Fill(ctx, rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(filled[2], filled[5], reports[1].Filled)
	// Output: [10 50] [25 77] 1
}
