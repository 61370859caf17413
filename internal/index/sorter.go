package index

import (
	"math"
	"slices"

	"github.com/flymem/flymem/internal/raw"
)

// A sorter sorts neighbours with few comparisons, since a processor guesses half of those wrong.
// It first deals them into equal ranges of distance, of which most get one or none.
type sorter struct {
	ends  []int32 // of each range
	dealt []Neighbour
}

// sort sorts by compare, which goes by distance first.
func (s *sorter) sort(found []Neighbour, compare func(a, b Neighbour) int) {
	least, most := math.Inf(1), math.Inf(-1)
	for i := range found {
		distance := found[i].Distance
		if distance < least { // min and max take several times as long
			least = distance
		}
		if distance > most {
			most = distance
		}
	}
	ranges := 3 * len(found)
	scale := float64(ranges-1) / (most - least)
	if len(found) <= 12 || !(scale > 0 && scale < math.Inf(1)) {
		slices.SortFunc(found, compare)
		return
	}
	rangeOf := func(f *Neighbour) int { return int((f.Distance - least) * scale) }
	s.ends, s.dealt = raw.Resize(s.ends, ranges+1), append(s.dealt[:0], found...)
	clear(s.ends)
	for i := range found {
		s.ends[rangeOf(&found[i])+1]++
	}
	for r := range ranges {
		s.ends[r+1] += s.ends[r]
	}
	for i := range s.dealt {
		end := &s.ends[rangeOf(&s.dealt[i])]
		found[*end] = s.dealt[i]
		*end++
	}
	for start := 0; start < len(found); {
		end := int(s.ends[rangeOf(&found[start])])
		if end > start+1 {
			slices.SortFunc(found[start:end], compare)
		}
		start = end
	}
}
