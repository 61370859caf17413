package flyhash

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

func TestDistance(t *testing.T) {
	a, b := Tag{[]uint32{1, 4}, []float32{2, 7}}, Tag{[]uint32{0, 4}, []float32{-3, 1}}
	if got := Distance(a, b); got != 7 {
		t.Errorf("got %v, want √(9 + 4 + 36)", got)
	}
	if got := Distance(Tag{Cells: a.Cells}, Tag{Cells: b.Cells}); got != math.Sqrt2 {
		t.Errorf("got %v between binary tags", got)
	}
}

func TestIndexAgreesWithBruteForce(t *testing.T) {
	c := mustNew(t, 20, Options{Cells: 200, Winners: 5})
	for _, values := range []bool{false, true} {
		tags := mustHashBatch(t, c, randomRows(300, 20), values)
		var index Index
		if found, err := index.Search(tags[0], 3); len(found) != 0 || err != nil {
			t.Errorf("an empty index found %v, %v", found, err)
		}
		for lo := 0; lo < 300; lo += 100 {
			if first, err := index.Add(tags[lo : lo+100]...); first != lo || err != nil {
				t.Fatalf("added at %d, %v", first, err)
			}
		}
		_, err := index.Add(tags[0], Tag{Cells: []uint32{3, 3}})
		wantError(t, err, "row 1: cell 3 follows")
		for _, query := range tags[:10] {
			var want []Neighbour
			for row, tag := range tags {
				want = append(want, Neighbour{row, float64(float32(Distance(query, tag)))})
			}
			slices.SortStableFunc(want, func(a, b Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
			for _, k := range []int{1, 10, 150, 1000} {
				if got, err := index.Search(query, k); err != nil || !slices.Equal(got, want[:min(k, index.Len())]) {
					t.Fatalf("values %v, k = %d: got %v, %v", values, k, got, err)
				}
			}
		}
	}
}
