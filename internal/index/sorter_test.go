package index

import (
	"cmp"
	"slices"
	"testing"
)

func TestSorterAgreesWithAPlainSort(t *testing.T) {
	compare := func(a, b Neighbour) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), b.Row-a.Row) }
	var s sorter
	for name, distance := range map[string]func(v float32) float64{
		"spread": func(v float32) float64 { return float64(v) },
		"tied":   func(v float32) float64 { return float64(int(2 * v)) },
		"equal":  func(float32) float64 { return 3 },
		"tiny":   func(v float32) float64 { return 1e-320 * float64(v) },
		"skewed": func(v float32) float64 { return 1 / float64(v*v*v) },
	} {
		for _, n := range []int{0, 1, 13, 100, 3000} {
			var found []Neighbour
			for row, v := range gaussians(1, n) {
				found = append(found, Neighbour{Row: row, Distance: distance(v)})
			}
			want := slices.SortedFunc(slices.Values(found), compare)
			if s.sort(found, compare); !slices.Equal(found, want) {
				t.Errorf("%d %s distances are out of order", n, name)
			}
		}
	}
}
