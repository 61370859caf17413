package main

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
)

// compare ADDRESS FOLDER QUERIES CUES: how a collection's answers compare with those of one store of the same rows.
func compare(args []string) {
	client, single := connect(args[0]), must.Get(flymem.Open(args[1], flymem.Options{ReadOnly: true}))
	queries, cues := readVectors(args[2]), readVectors(args[3])
	exact := flymem.SearchOptions{Exact: true}
	truth := must.Get(single.SearchBatch(ctx, queries, exact))
	results := map[string]any{"search": countEqual(must.Get(client.SearchBatch(ctx, queries, exact)), truth)}
	for _, accuracy := range []float64{0.9, 0.95, 0.99} {
		results[fmt.Sprint(accuracy)] = flymem.Accuracy(must.Get(client.SearchBatch(ctx, queries, flymem.SearchOptions{Accuracy: accuracy})), truth)
	}
	for i, cue := range cues {
		cues[i] = slices.Concat(cue[:len(cue)/2], slices.Repeat([]float32{float32(math.NaN())}, len(cue)-len(cue)/2))
	}
	for name, options := range map[string]flymem.RecallOptions{"recall": {Exact: true}, "blend": {Exact: true, Blend: true}} {
		results[name] = countEqual(must.Get(client.RecallBatch(ctx, cues, options)), must.Get(single.RecallBatch(ctx, cues, options)))
	}
	say(results)
}

func countEqual[T any](got, want []T) string {
	equal := 0
	for i := range want {
		if reflect.DeepEqual(got[i], want[i]) {
			equal++
		}
	}
	return fmt.Sprintf("%d of %d", equal, len(want))
}
