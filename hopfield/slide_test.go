package hopfield_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/flymem/flymem/hopfield"
)

func TestWatchingChangesNoAnswer(t *testing.T) {
	random, patterns := rand.New(rand.NewPCG(1, 1)), make([][]float32, 40)
	for i := range patterns {
		for range 70 {
			patterns[i] = append(patterns[i], float32(random.IntN(2)))
		}
	}
	network, err := hopfield.New(70, hopfield.Options{})
	if err == nil {
		err = network.Store(t.Context(), patterns)
	}
	for i := 0; i < 200 && err == nil; i++ {
		cue := hopfield.Corrupt(random, patterns[i%40], random.Float64()/2, hopfield.Auto)
		options := hopfield.RecallOptions{Order: hopfield.Order(i % 4), MaxSteps: i % 3 * 10}
		var quick, watched hopfield.Result
		if quick, err = network.Recall(t.Context(), cue, options); err == nil {
			options.Watch = func(hopfield.Step) {}
			watched, err = network.Recall(t.Context(), cue, options)
		}
		if !reflect.DeepEqual(quick, watched) {
			t.Errorf("cue %d: got %+v, and %+v when watched", i, quick, watched)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}
