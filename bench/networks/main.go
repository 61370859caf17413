// Command networks is flymem's side of bench/networks.py.
//
//	networks train|weights|synchronous|random RULE UNITS FOLDER
//
// It reads patterns.f32 and cues.f32 from the folder, prints the least seconds that the job took,
// and writes answer.f32: the states recalled, or the weights learned if the rule has any. The job
// "weights" is training and then forming all the weights.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/raw"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 4 {
		return errors.New("usage: networks train|weights|synchronous|random RULE UNITS FOLDER")
	}
	job, rule, folder := args[0], hopfield.Rule(args[1]), args[3]
	units, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	read := func(name string) [][]float32 {
		data, failure := os.ReadFile(filepath.Join(folder, name))
		err = cmp.Or(err, failure)
		return slices.Collect(slices.Chunk(raw.As[float32](data), units))
	}
	patterns, cues := read("patterns.f32"), read("cues.f32")
	if err != nil {
		return err
	}
	var network *hopfield.Network
	train := func() (err error) {
		if network, err = hopfield.New(units, hopfield.Options{Rule: rule}); err != nil {
			return err
		}
		return network.Store(ctx, patterns)
	}
	var answer [][]float32
	switch job {
	case "train":
		if err = printFastest(train); err == nil {
			answer, _, _ = network.Weights() // a rule without weights gives an empty answer
		}
	case "weights":
		err = printFastest(func() (err error) {
			if err = train(); err == nil {
				answer, _, err = network.Weights()
			}
			return err
		})
	default:
		if err = train(); err != nil {
			return err
		}
		options := hopfield.RecallOptions{Threads: 1}
		if job == "synchronous" {
			options.Order = hopfield.Synchronous
		}
		err = printFastest(func() error {
			results, err := network.RecallAll(ctx, cues, options)
			answer = answer[:0]
			for _, result := range results {
				answer = append(answer, result.State)
			}
			return err
		})
	}
	return cmp.Or(err, os.WriteFile(filepath.Join(folder, "answer.f32"), raw.Bytes(slices.Concat(answer...)), 0o600))
}

// printFastest repeats job for half a second, as networks.py does for the peers.
func printFastest(job func() error) error {
	least := math.Inf(1)
	for begun := time.Now(); time.Since(begun) < time.Second/2; {
		start := time.Now()
		if err := job(); err != nil {
			return err
		}
		least = min(least, time.Since(start).Seconds())
	}
	_, err := fmt.Println(least)
	return err
}
