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

// effort returns what finds the given share of the k nearest, unless that is beyond the ladder.
func (l ladder) effort(k, accuracy float64) (effort, bool) {
	if len(l) == 0 || accuracy >= 1 {
		return effort{}, false
	}
	level := max(-2*math.Log2(2*margin*(1-accuracy)), 0)
	if k <= float64(l[0].K) {
		return l[0].effort(level)
	}
	for i, upper := range l[1:] {
		// A little past the top rung, the trend goes on.
		if k <= float64(upper.K) || i == len(l)-2 && k <= 2*float64(upper.K) {
			a, okA := l[i].effort(level)
			b, okB := upper.effort(level)
			step := math.Log10(k / float64(l[i].K))
			if step > 1 {
				a.Cells, a.Codes = min(a.Cells, b.Cells), min(a.Codes, b.Codes)
			}
			return a.towards(b, step), okA && okB
		}
	}
	return effort{}, false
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
