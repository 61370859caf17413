package flyhash

import (
	"math"
	"slices"
	"testing"
)

func TestFilterFollowsThePapersRule(t *testing.T) {
	c, rows := mustNew(t, 10, Options{Cells: 100, FanIn: 3}), randomRows(200, 10)
	for options, recovery := range map[FilterOptions]float64{{}: 0.05, {Decay: 0.5, Horizon: 50}: 0.02, {Horizon: Never}: 0} {
		single, err := NewFilter(c, options)
		must(t, err)
		batched, err := NewFilter(c, options)
		must(t, err)
		all, err := batched.ObserveBatch(t.Context(), rows, 0)
		must(t, err)
		weights := slices.Repeat([]float64{1}, 100)
		for r, row := range rows {
			winners, want := mustHash(t, c, row).Cells, 0.0
			for cell, weight := range weights {
				if weights[cell] = min(weight+recovery, 1); slices.Contains(winners, uint32(cell)) {
					want, weights[cell] = want+weight/5, weight*options.Decay
				}
			}
			asked, err := single.Novelty(row)
			must(t, err)
			if got, err := single.Observe(row); err != nil || math.Abs(got-want) > 1e-6 || got != asked || got != all[r] {
				t.Fatalf("%+v, row %d: got %v, %v and %v, %v, want %v", options, r, got, asked, all[r], err, want)
			}
		}
	}
}

func TestTheDefaultFilterNeverFillsUp(t *testing.T) {
	f, err := NewFilter(mustNew(t, 60, Options{Cells: 2000, Winners: 20}), FilterOptions{})
	must(t, err)
	rows := randomRows(3000, 60)
	novelties, err := f.ObserveBatch(t.Context(), rows, 0)
	must(t, err)
	recent, err := f.Novelty(rows[2995])
	must(t, err)
	if fresh := meanOf(novelties[2500:]); fresh < 0.55 || recent > 0.05 {
		t.Errorf("fresh rows score %.2f and a recent one %.2f", fresh, recent)
	}
}

func TestNoveltyBatchIsNovelty(t *testing.T) {
	f, err := NewFilter(mustNew(t, 20, Options{}), FilterOptions{})
	must(t, err)
	rows := randomRows(37, 20)
	_, err = f.ObserveBatch(t.Context(), rows[:10], 0)
	must(t, err)
	novelties, err := f.NoveltyBatch(t.Context(), rows, 0)
	must(t, err)
	for i, row := range rows {
		if want, _ := f.Novelty(row); novelties[i] != want {
			t.Errorf("row %d: got %v, want %v", i, novelties[i], want)
		}
	}
}
