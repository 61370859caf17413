package flyhash

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
)

// checkTag requires the largest of y to win, as far as tolerance tells.
func checkTag(t *testing.T, tag Tag, y []float64, winners int, tolerance float64) {
	t.Helper()
	if len(tag.Cells) != winners || len(tag.Values) != winners || !slices.IsSorted(tag.Cells) {
		t.Fatalf("got %v, want %d ascending winners", tag, winners)
	}
	weakest, losers := math.Inf(1), slices.Clone(y)
	for i, cell := range tag.Cells {
		if !(math.Abs(float64(tag.Values[i])-losers[cell]) <= tolerance) {
			t.Fatalf("cell %d has value %v, want %v", cell, tag.Values[i], losers[cell])
		}
		weakest, losers[cell] = min(weakest, y[cell]), math.Inf(-1)
	}
	if strongest := slices.Max(losers); strongest > weakest+tolerance {
		t.Fatalf("a cell lost with %v and another won with %v", strongest, weakest)
	}
}

func TestTagsFollowTheDefinition(t *testing.T) {
	for _, s := range [][4]int{
		{1, 1, 1, 1}, {3, 17, 3, 5}, {20, 33, 4, 33}, {20, 100, 4, 90},
		{50, 2000, 6, 100}, {128, 1280, 12, 16}, {784, 500, 78, 32}, {4096, 50, 409, 1},
	} {
		c := mustNew(t, s[0], Options{Cells: s[1], FanIn: s[2], Winners: s[3]})
		for _, data := range []struct{ scale, shift float32 }{{1, 0}, {1, 1e6}, {-1e30, 0}, {1e-30, 0}} {
			row := randomRows(1, s[0])[0]
			for i := range row {
				row[i] = row[i]*data.scale + data.shift
			}
			y, tolerance := expand(c, row), 1e-6*float64(s[2])*math.Abs(float64(data.scale))
			kernel.EachTier(func(kernel.Tier) { checkTag(t, mustHash(t, c, row), y, s[3], tolerance) })
		}
	}
}

func TestTiesGoToTheLowestCells(t *testing.T) {
	c := mustNew(t, 8, Options{Cells: 500, FanIn: 2, Winners: 40})
	for _, row := range [][]float32{{7, 7, 7, 7, 7, 7, 7, 7}, {0, 1, 0, 0, 1, 0, 0, 0}} {
		y, want := expand(c, row), []uint32{}
		for range 40 {
			first := slices.Index(y, slices.Max(y))
			want, y[first] = append(want, uint32(first)), math.Inf(-1)
		}
		slices.Sort(want)
		kernel.EachTier(func(tier kernel.Tier) {
			if got := mustHash(t, c, row).Cells; !slices.Equal(got, want) {
				t.Errorf("%v on %v: got %v, want %v", row, tier, got, want)
			}
		})
	}
}

func TestTheLargestRowsAllowedDoNotOverflow(t *testing.T) {
	const limit = math.MaxFloat32 / 16
	c := mustNew(t, 8, Options{Cells: 500, FanIn: 4, Winners: 500})
	row := []float32{limit, limit, limit, limit, -limit, -limit, -limit, -limit}
	checkTag(t, mustHash(t, c, row), expand(c, row), 500, 1e-6*limit)
}

func TestHashRefusesBadRows(t *testing.T) {
	c := mustNew(t, 3, Options{})
	for want, row := range map[string][]float32{
		"got 0 inputs, want 3": nil,
		"got 4 inputs, want 3": {1, 2, 3, 4},
		"input 1 is NaN":       {1, float32(math.NaN()), 3},
		"input 2 is -Inf":      {1, 2, float32(math.Inf(-1))},
		"input 0 is 3e+38":     {3e38, 2, 3},
	} {
		rows := randomRows(40, 3)
		tag := mustHash(t, c, rows[0])
		wantError(t, c.HashInto(&tag, row, HashOptions{}), want)
		if !sameTag(tag, mustHash(t, c, rows[0])) {
			t.Errorf("%s: the tag changed", want)
		}
		rows[21] = row
		_, err := c.HashBatch(t.Context(), rows, HashOptions{})
		wantError(t, err, "row 21: "+want)
	}
}

func TestMisuseIsAnError(t *testing.T) {
	var zero Circuit
	_, err := zero.Hash(nil, HashOptions{})
	wantError(t, err, "call a constructor")
	_, err = zero.HashBatch(t.Context(), [][]float32{nil}, HashOptions{})
	wantError(t, err, "call a constructor")

	c := mustNew(t, 1, Options{Cells: 1 << 16, Winners: 1 << 16})
	wantError(t, c.HashInto(nil, []float32{1}, HashOptions{}), "nil")
	_, err = c.HashBatch(t.Context(), make([][]float32, 1<<16+1), HashOptions{})
	wantError(t, err, "too many for one batch")
}

func TestHashBatchStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := mustNew(t, 3, Options{}).HashBatch(ctx, randomRows(40, 3), HashOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHashIntoReusesTheTag(t *testing.T) {
	c, row := mustNew(t, 50, Options{}), randomRows(1, 50)[0]
	want := mustHash(t, c, row)
	var tag Tag
	// The race detector makes sync.Pool drop items at random, so take the best run.
	fewest := math.Inf(1)
	for range 30 {
		fewest = min(fewest, testing.AllocsPerRun(1, func() { must(t, c.HashInto(&tag, row, HashOptions{Values: true})) }))
	}
	if fewest != 0 || !sameTag(tag, want) {
		t.Errorf("%v allocations, tag %v", fewest, tag)
	}
	must(t, c.HashInto(&tag, row, HashOptions{}))
	if !sameTag(tag, Tag{Cells: want.Cells}) {
		t.Errorf("the binary tag is %v", tag)
	}
}

func TestGoroutinesShareACircuitAndRows(t *testing.T) {
	c, rows := mustNew(t, 20, Options{}), randomRows(20, 20)
	want, err := c.HashBatch(t.Context(), rows, HashOptions{})
	must(t, err)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for r, row := range rows {
				if got, err := c.Hash(row, HashOptions{}); err != nil || !sameTag(got, want[r]) {
					t.Errorf("row %d: got %v, %v", r, got, err)
				}
			}
		})
	}
	group.Wait()
	if !slices.EqualFunc(rows, randomRows(20, 20), slices.Equal) {
		t.Error("hashing changed the rows")
	}
}

func TestOverlap(t *testing.T) {
	a := Tag{Cells: []uint32{1, 4, 6, 9}}
	for want, cells := range [][]uint32{nil, {0, 2, 9, 11}, {1, 5, 6}, {0, 1, 2, 3, 4, 5, 6}, a.Cells} {
		if b := (Tag{Cells: cells}); Overlap(a, b) != want || Overlap(b, a) != want {
			t.Errorf("%v: got %d and %d, want %d", cells, Overlap(a, b), Overlap(b, a), want)
		}
	}
}
