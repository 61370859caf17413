package index

import (
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// need is the least effort that reaches each filing of a neighbour.
type need [filingsPerRow]effort

// efforts returns an effort for each level of misses that the needs are enough to measure.
func efforts(likeNeeds, unlikeNeeds []need) (found []effort) {
	const fewestMisses = 4
	like, unlike := newDemand(likeNeeds), newDemand(unlikeNeeds)
	for level := 0; missAt(level)*float64(len(likeNeeds)) >= fewestMisses; level++ {
		groups := max(like.groupsToMeet(missAt(level)), unlike.groupsToMeet(missAt(level)+leeway))
		e := like.meet(groups, missAt(level)).atLeast(unlike.meet(groups, missAt(level)+leeway))
		if max(e.Cells, e.Codes) > tooLarge {
			break
		}
		found = append(found, e)
	}
	return found
}

// A demand is the needs of some neighbours.
type demand struct {
	needs  []need
	groups []float32 // the lesser of each neighbour's, in ascending order
	codes  []float32 // that of each neighbour's nearer cell, likewise
	cells  []float32 // room for a value each
}

func newDemand(needs []need) demand {
	d := demand{needs, make([]float32, len(needs)), make([]float32, len(needs)), make([]float32, len(needs))}
	for i, n := range needs {
		d.groups[i], d.codes[i] = min(n[0].Groups, n[1].Groups), n[0].Codes
		if n[1].Cells < n[0].Cells {
			d.codes[i] = n[1].Codes
		}
	}
	slices.Sort(d.groups)
	slices.Sort(d.codes)
	return d
}

// groupsToMeet returns the effort for groups that causes an eighth of the given share of misses.
func (d demand) groupsToMeet(miss float64) float32 { return sortedQuantile(d.groups, miss/8) }

// meet returns an effort that misses the given share of the neighbours: a fifth of them for their
// codes, and the rest for their groups and cells.
func (d demand) meet(groups float32, miss float64) effort {
	codes := sortedQuantile(d.codes, miss/5)
	for i := range d.needs {
		least := math.Float32bits(infinity) // none is negative, so bits rank as values do, and need no branch
		for _, filing := range &d.needs[i] {
			if filing.Codes <= codes && filing.Groups <= groups {
				least = min(least, math.Float32bits(filing.Cells))
			}
		}
		d.cells[i] = math.Float32frombits(least)
	}
	return effort{Groups: groups, Cells: quantile(d.cells, miss), Codes: codes}
}

// quantile returns the smallest of some values, none negative, that no more than a share of them exceed.
func quantile(values []float32, share float64) (largest float32) {
	limit := kernel.Kth(values, len(values)-int(share*float64(len(values))))
	for _, v := range values {
		if v > largest && v <= limit {
			largest = v
		}
	}
	return largest
}

// sortedQuantile is quantile for values in ascending order.
func sortedQuantile(values []float32, share float64) float32 {
	if len(values) == 0 {
		return 0
	}
	return values[len(values)-1-int(share*float64(len(values)))]
}
