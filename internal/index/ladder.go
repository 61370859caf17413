package index

import "math"

// A ladder holds what calibration found.
type ladder struct {
	Rungs []rung // for values of k that rise tenfold
	// CueDepths[i] is how many cells nearly always include that of a cue's own row, when one column
	// in 2^i is known.
	CueDepths []float32
}

type rung struct {
	K       int
	Efforts []effort // for each share of misses: see missAt
}

// missAt returns the share of neighbours missed at a level: a half, and √2 times fewer with each level.
func missAt(level int) float64 { return 0.5 * math.Exp2(-float64(level)/2) }

// aimFor returns the share of misses that a search aims for. It is less than is allowed, since
// calibration sees a sample. It is much less where many are allowed, since queries unlike the rows
// can miss twice as often, and at low accuracy that would be a wide gap.
func aimFor(accuracy float64) float64 {
	allowed := 1 - accuracy
	return 0.85 * allowed / (1 + 3*allowed)
}

// covers reports whether k is within the ladder, or so little past it that the trend goes on.
func (l ladder) covers(k float64) bool {
	return len(l.Rungs) > 0 && k <= 2*float64(l.Rungs[len(l.Rungs)-1].K)
}

// effort returns what finds the given share of the k nearest, unless that share is more than was
// measured. The ladder covers k.
func (l ladder) effort(k, accuracy float64) (effort, bool) {
	level := max(-2*math.Log2(2*aimFor(accuracy)), 0)
	r := l.Rungs
	for len(r) > 2 && k >= float64(r[1].K) {
		r = r[1:]
	}
	a, okA := r[0].effort(level)
	b, okB := r[1].effort(level)
	step := math.Log10(k / float64(r[0].K))
	if step == 1 {
		return b, okB
	}
	if step > 1 {
		a = effort{min(a.Groups, b.Groups), min(a.Cells, b.Cells), min(a.Codes, b.Codes)}
	}
	return a.towards(b, step), okA && okB
}

// cueDepth returns the fewest cells to probe for a cue of which a share is known.
func (l ladder) cueDepth(share float64) float32 {
	step, last := -math.Log2(share), len(l.CueDepths)-1
	switch {
	case last < 0:
		return infinity
	case step >= float64(last):
		return l.CueDepths[last] * float32(math.Exp2(step-float64(last)))
	}
	below, part := math.Modf(step)
	a, b := l.CueDepths[int(below)], l.CueDepths[int(below)+1]
	return a + float32(part)*(b-a)
}

// atLeast raises r's efforts to another rung's. A row whose nearest is a near-copy makes the
// easiest of queries at k = 1, and says nothing about real ones.
func (r *rung) atLeast(other rung) {
	r.Efforts = r.Efforts[:min(len(r.Efforts), len(other.Efforts))]
	for i, e := range r.Efforts {
		r.Efforts[i] = e.atLeast(other.Efforts[i])
	}
}

func (e effort) atLeast(other effort) effort {
	return effort{max(e.Groups, other.Groups), max(e.Cells, other.Cells), max(e.Codes, other.Codes)}
}

func (r rung) effort(level float64) (effort, bool) {
	below := int(level)
	if below+1 >= len(r.Efforts) {
		return effort{}, false
	}
	return r.Efforts[below].towards(r.Efforts[below+1], level-float64(below)), true
}

func (e effort) towards(other effort, share float64) effort {
	between := func(a, b float32) float32 { return a + float32(share)*(b-a) }
	return effort{between(e.Groups, other.Groups), between(e.Cells, other.Cells), between(e.Codes, other.Codes)}
}
