package index

import "math"

// A ladder holds the efforts that calibration found, for a few values of k that rise tenfold.
type ladder []rung

type rung struct {
	K       int
	Efforts []effort // for each share of misses: see missAt
}

// missAt returns the share of neighbours missed at a level: a half, and √2 times fewer with each level.
func missAt(level int) float64 { return 0.5 * math.Exp2(-float64(level)/2) }

// margin is the share of the misses allowed that a search aims for, since calibration sees a sample.
const margin = 0.85

// covers reports whether k is within the ladder, or so little past it that the trend goes on.
func (l ladder) covers(k float64) bool { return len(l) > 0 && k <= 2*float64(l[len(l)-1].K) }

// effort returns what finds the given share of the k nearest, unless that share is more than was
// measured. The ladder covers k.
func (l ladder) effort(k, accuracy float64) (effort, bool) {
	level := max(-2*math.Log2(2*margin*(1-accuracy)), 0)
	if len(l) == 1 || k <= float64(l[0].K) {
		return l[0].effort(level)
	}
	for len(l) > 2 && k > float64(l[1].K) {
		l = l[1:]
	}
	a, okA := l[0].effort(level)
	b, okB := l[1].effort(level)
	step := math.Log10(k / float64(l[0].K))
	if step > 1 {
		a.Cells, a.Codes = min(a.Cells, b.Cells), min(a.Codes, b.Codes)
	}
	return a.towards(b, step), okA && okB
}

func (r rung) effort(level float64) (effort, bool) {
	below := int(level)
	if below+1 >= len(r.Efforts) {
		return effort{}, false
	}
	return r.Efforts[below].towards(r.Efforts[below+1], level-float64(below)), true
}

func (e effort) towards(other effort, share float64) effort {
	return effort{e.Cells + float32(share)*(other.Cells-e.Cells), e.Codes + float32(share)*(other.Codes-e.Codes)}
}
