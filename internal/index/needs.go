package index

import "github.com/flymem/flymem/internal/kernel"

// need is the least effort that reaches each filing of a neighbour.
type need [filingsPerRow]effort

// efforts returns an effort for each level of misses that the needs are enough to measure.
func efforts(like, unlike []need) (found []effort) {
	const fewestMisses = 4
	for level := 0; missAt(level)*float64(len(like)) >= fewestMisses; level++ {
		groups := max(groupsToMeet(like, missAt(level)), groupsToMeet(unlike, missAt(level)+leeway))
		e := meet(like, groups, missAt(level)).atLeast(meet(unlike, groups, missAt(level)+leeway))
		if max(e.Cells, e.Codes) > tooLarge {
			break
		}
		found = append(found, e)
	}
	return found
}

// groupsToMeet returns the effort for groups that causes an eighth of the given share of misses.
func groupsToMeet(needs []need, miss float64) float32 {
	values := make([]float32, len(needs))
	for i, n := range needs {
		values[i] = min(n[0].Groups, n[1].Groups)
	}
	return quantile(values, miss/8)
}

// meet returns an effort that misses the given share of some neighbours: a fifth of them for their
// codes, and the rest for their groups and cells.
func meet(needs []need, groups float32, miss float64) effort {
	e, values := effort{Groups: groups}, make([]float32, len(needs))
	for i, n := range needs {
		if values[i] = n[0].Codes; n[1].Cells < n[0].Cells {
			values[i] = n[1].Codes
		}
	}
	e.Codes = quantile(values, miss/5)
	for i, n := range needs {
		values[i] = infinity
		for _, filing := range n {
			if filing.Codes <= e.Codes && filing.Groups <= e.Groups {
				values[i] = min(values[i], filing.Cells)
			}
		}
	}
	e.Cells = quantile(values, miss)
	return e
}

// quantile returns the smallest of some values, none negative, that no more than a share of them exceed.
func quantile(values []float32, share float64) (largest float32) {
	limit := kernel.Kth(values, len(values)-int(share*float64(len(values))))
	for _, v := range values {
		if v <= limit {
			largest = max(largest, v)
		}
	}
	return largest
}
