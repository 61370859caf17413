package flymem

import (
	"cmp"
	"strings"

	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/index"
)

// Hit is a record that a search found.
type Hit struct {
	ID string
	// Distance is worked out in float64 from the stored vector, whether or not the search is exact.
	Distance float64
	Meta     map[string]any
}

// A hitMaker copies what users see of rows out of the store.
type hitMaker struct {
	metric Metric
	room   *allowance.Allowance // or nil
	noMeta bool
}

// hits returns a hit for each row. The ids share one allocation.
func (h hitMaker) hits(found []index.Neighbour) ([]Hit, error) {
	size := 0
	for _, n := range found {
		size += n.Part.IDSize(n.Row)
	}
	var ids strings.Builder
	ids.Grow(size)
	hits := make([]Hit, len(found))
	for i, n := range found {
		id, meta, err := h.describe(n)
		if err = cmp.Or(err, h.room.SpendOn(meta)); err != nil {
			return nil, err
		}
		ids.Write(id)
		hits[i] = Hit{ids.String()[ids.Len()-len(id):], h.metric.distance(n), meta}
	}
	return hits, nil
}

func (h hitMaker) describe(n index.Neighbour) (id []byte, meta map[string]any, err error) {
	if h.noMeta {
		id, err = n.Part.ID(n.Row)
		return id, nil, err
	}
	return n.Part.Describe(n.Row)
}

// Accuracy returns the share of the hits of exact searches that other searches, for the same
// queries and k, found. A hit counts if it is no farther than the last exact one, so ties are fair.
func Accuracy(found, exact [][]Hit) float64 {
	right, total := 0, 0
	for i, truth := range exact {
		total += len(truth)
		if i >= len(found) {
			continue
		}
		for _, hit := range found[i][:min(len(found[i]), len(truth))] {
			if hit.Distance <= truth[len(truth)-1].Distance {
				right++
			}
		}
	}
	if total == 0 {
		return 1
	}
	return float64(right) / float64(total)
}
