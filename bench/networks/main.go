// Command networks is flymem's side of bench/networks.py.
//
//	networks train|weights|synchronous|random RULE UNITS FOLDER
//
// It reads patterns.f32 and cues.f32 from the folder, prints the least seconds that the job took,
// and writes answer.f32: the states recalled, or the weights learned if the rule has any. The job
// "weights" is training and then forming all the weights.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/flymem/flymem/bench/internal/must"
	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/raw"
)

func main() {
	ctx, job, rule, folder := context.Background(), os.Args[1], hopfield.Rule(os.Args[2]), os.Args[4]
	units := must.Get(strconv.Atoi(os.Args[3]))
	read := func(name string) [][]float32 {
		data := must.Get(os.ReadFile(filepath.Join(folder, name)))
		return slices.Collect(slices.Chunk(raw.As[float32](data), units))
	}
	patterns, cues := read("patterns.f32"), read("cues.f32")
	var network *hopfield.Network
	train := func() {
		network = must.Get(hopfield.New(units, hopfield.Options{Rule: rule}))
		must.Do(network.Store(ctx, patterns))
	}
	var answer [][]float32
	switch job {
	case "train":
		printFastest(train)
		answer, _, _ = network.Weights() // a rule without weights gives an empty answer
	case "weights":
		printFastest(func() {
			train()
			var err error
			answer, _, err = network.Weights()
			must.Do(err)
		})
	default:
		train()
		options := hopfield.RecallOptions{Threads: 1}
		if job == "synchronous" {
			options.Order = hopfield.Synchronous
		}
		printFastest(func() {
			results := must.Get(network.RecallAll(ctx, cues, options))
			answer = answer[:0]
			for _, result := range results {
				answer = append(answer, result.State)
			}
		})
	}
	must.Do(os.WriteFile(filepath.Join(folder, "answer.f32"), raw.Bytes(slices.Concat(answer...)), 0o600))
}

// printFastest repeats job for half a second, as networks.py does for the peers.
func printFastest(job func()) {
	least := math.Inf(1)
	for begun := time.Now(); time.Since(begun) < time.Second/2; {
		start := time.Now()
		job()
		least = min(least, time.Since(start).Seconds())
	}
	fmt.Println(least)
}
