package novelty

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flymem/flymem/flyhash"
)

func TestWatcherScoresAlikeHoweverRowsArrive(t *testing.T) {
	circuit, err := flyhash.New(flyhash.Responses, flyhash.Options{Cells: 512, FanIn: 8, Winners: 2})
	if err != nil {
		t.Fatal(err)
	}
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]float32, 2*leastWindow+50)
	for r := range rows {
		rows[r] = []float32{random.Float32(), 1000 * random.Float32()}
	}
	score := func(size int) (all []float64) {
		w := Watcher{circuit: circuit, threads: 1}
		for batch := range slices.Chunk(rows, size) {
			novelties, err := w.Observe(t.Context(), batch)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, novelties...)
		}
		if len(w.recent) != leastWindow+50 {
			t.Errorf("it holds %d rows", len(w.recent))
		}
		return all
	}
	if !slices.Equal(score(7), score(len(rows))) {
		t.Error("the scores depend on the size of the batches")
	}
}
