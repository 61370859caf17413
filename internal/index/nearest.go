package index

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// Neighbour is a row and its true distance, which under L2 is squared.
type Neighbour struct {
	Part     *store.Part
	Row      int
	Distance float64
}

// nearest collects the k nearest of the rows that it is offered. Ties go to the smaller id.
type nearest struct {
	k        int
	distinct bool    // copies of one vector count once
	nameless bool    // the rows have no ids, so ties go to the lower row
	ignored  float64 // rows at just this distance do not count

	bound  float64 // no farther row can be among the k
	found  []Neighbour
	keys   []float32
	sorter sorter
	err    error // the first damage met
}

func (n *nearest) reset(k int, bound float64) {
	*n = nearest{k: k, ignored: math.NaN(), bound: bound, found: n.found[:0], keys: n.keys, sorter: n.sorter}
}

func (n *nearest) fail(err error) {
	if n.err == nil {
		n.err = err
	}
}

// measure offers live rows of a part at their distances from q.
func (n *nearest) measure(q *Query, part *store.Part, rows []uint32) {
	distances := q.distances(part.Vectors, rows)
	for _, row := range rows {
		if err := part.Verify(int(row)); err != nil {
			n.fail(err)
			return
		}
	}
	offered := math.Inf(-1)
	if len(n.found) < n.k && len(rows)/2 > n.k { // the best go first, so that their bound keeps the rest out
		n.keys = raw.Resize(n.keys, len(rows))
		for i, distance := range distances {
			n.keys[i] = float32(distance)
		}
		offered = n.kthKey()
		for i, distance := range distances {
			if distance <= offered {
				n.offer(part, rows[i], distance)
			}
		}
		n.sort()
	}
	for i, distance := range distances {
		if distance <= n.bound && distance > offered {
			n.offer(part, rows[i], distance)
		}
	}
}

// kthKey returns a limit that the distances behind the k smallest keys are within.
func (n *nearest) kthKey() float64 {
	return float64(math.Nextafter32(kernel.Kth(n.keys, n.k), infinity))
}

func (n *nearest) offer(part *store.Part, row uint32, distance float64) {
	if distance <= n.bound && distance != n.ignored {
		if n.found = append(n.found, Neighbour{part, int(row), distance}); len(n.found) >= 2*n.k+8 {
			n.trim()
		}
	}
}

// trim drops rows that cannot be among the k, without sorting unless ties call for it.
func (n *nearest) trim() {
	if !n.distinct {
		n.keys = n.keys[:0]
		for _, f := range n.found {
			n.keys = append(n.keys, float32(f.Distance))
		}
		n.bound = min(n.bound, n.kthKey())
		n.found = slices.DeleteFunc(n.found, func(f Neighbour) bool { return f.Distance > n.bound })
	}
	if len(n.found) > n.k+n.k/2 {
		n.sort()
	}
}

// sort leaves the k nearest in order, and makes the bound exact.
func (n *nearest) sort() {
	n.sorter.sort(n.found, func(a, b Neighbour) int {
		switch {
		case a.Distance < b.Distance:
			return -1
		case a.Distance > b.Distance:
			return 1
		case n.nameless:
			return a.Row - b.Row
		}
		return CompareIDs(n.id(a), n.id(b))
	})
	if n.distinct {
		n.dropCopies()
	}
	if len(n.found) >= n.k {
		n.found = n.found[:n.k]
		n.bound = n.found[n.k-1].Distance
	}
}

// distance returns that of the row with the given rank, from 0, or +Inf. The rows must be sorted.
func (n *nearest) distance(rank int) float64 {
	if rank >= len(n.found) {
		return math.Inf(1)
	}
	return n.found[rank].Distance
}

// dropCopies keeps the first of each set of equal vectors among the k that come first.
func (n *nearest) dropCopies() {
	kept := n.found[:0]
	for _, f := range n.found {
		isCopy := func(other Neighbour) bool {
			return other.Distance == f.Distance && slices.Equal(other.Part.Vector(other.Row), f.Part.Vector(f.Row))
		}
		if len(kept) < n.k && !slices.ContainsFunc(kept, isCopy) {
			kept = append(kept, f)
		}
	}
	n.found = kept
}

func (n *nearest) id(f Neighbour) []byte {
	id, err := f.Part.ID(f.Row)
	n.fail(err)
	return id
}

// CompareIDs puts ids that are all digits first, shorter before longer so that 9 precedes 10.
// All else goes by bytes.
func CompareIDs(a, b []byte) int {
	rank := func(id []byte) int {
		if bytes.ContainsFunc(id, func(r rune) bool { return r < '0' || r > '9' }) {
			return math.MaxInt
		}
		return len(id)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), bytes.Compare(a, b))
}
