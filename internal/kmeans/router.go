package kmeans

import (
	"iter"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

var infinity = float32(math.Inf(1))

// A Router scores rows against cells: all of them or, in two levels, those of the groups whose
// means are near.
//
// How near is a reach: a squared distance, as a multiple of that to the nearest group or, if it is
// greater, to the best cell there. So a row in the thick of one group looks at few others, and a
// row that is far from everything looks at many.
type Router struct {
	// Cells scores every cell.
	Cells kernel.Panel
	// Reach is how far Route looks. Zero means at all cells, without a look at the groups.
	Reach float32

	groups kernel.Panel
	count  int // of groups
}

const (
	// Everywhere is a reach that takes in every group.
	Everywhere = 1e9
	// maxGroups bounds what Route scores for a row, however many the cells.
	maxGroups = 20
)

// Group readies the upper level. The centres are those of Cells, as Learn orders them under Grouped.
func (r *Router) Group(centres *kernel.Matrix) {
	r.count = centres.Len() / GroupSize
	r.groups.Fill(groupMeans(centres), true)
}

// Aim sets Reach so that all but a few rows like the last of m meet their winner. It is zero where
// groups are few, and say so little that finding nearly every winner takes a quarter of them.
func (r *Router) Aim(m *kernel.Matrix) {
	const rows, few, hardlyAny = 512, 0.03, 0.02
	var (
		s             Shortlist
		scratch       []float32
		winners, rest []float32 // the reach to each row's winner, and to each group
	)
	for row, scores := range r.Cells.Scores(&scratch, m, max(m.Len()-rows, 0), m.Len()) {
		r.start(&s, m, row)
		winners = append(winners, s.Reach(uint32(kernel.ArgMin(scores))))
		for group := range r.count {
			rest = append(rest, s.Reach(uint32(group*GroupSize)))
		}
	}
	slices.Sort(winners)
	reach := func(missed float64) float32 { return max(winners[int((1-missed)*float64(len(winners)))], 1.001) }
	if r.count < 3*maxGroups && kernel.Kth(rest, len(rest)/4) <= reach(hardlyAny) {
		r.Reach = 0
	} else {
		r.Reach = reach(few)
	}
}

// A Shortlist holds the cells that have been scored for a row, a group after another, with their
// scores as keys. The zero value is ready to use. It is not safe for concurrent use.
type Shortlist struct {
	kernel.List

	groups   []float32 // the row's squared distance from each group's mean, less squares
	squares  float32   // the row's squared length
	unit     float32   // what a reach is a multiple of
	opened   float32   // the groups within this have been scored
	chosen   kernel.List
	selector kernel.Selector
	scratch  []float32
}

// Reach returns the least reach that takes in a cell.
func (s *Shortlist) Reach(cell uint32) float32 {
	return min(max(s.groups[cell/GroupSize]+s.squares, 0)/s.unit*(1+1e-6), Everywhere)
}

func (s *Shortlist) limit(reach float32) float32 {
	if reach >= Everywhere {
		return math.MaxFloat32
	}
	return reach*s.unit - s.squares
}

// start sets s to the cells of the group nearest to a row.
func (r *Router) start(s *Shortlist, m *kernel.Matrix, row int) {
	s.groups = raw.Resize(s.groups, kernel.PadLanes(r.count))
	r.groups.ScoreSome(s.groups, m, row, 0)
	s.groups, s.squares, s.opened = s.groups[:r.count], m.Squares[row], -infinity
	s.Resize(0)
	r.open(s, m, row, s.groups[kernel.ArgMin(s.groups)])
	s.unit = max(max(s.opened, s.Keys[kernel.ArgMin(s.Keys)])+s.squares, 1e-30)
}

// choose lists the groups within a limit that have not been scored.
func (s *Shortlist) choose(limit float32) {
	s.chosen.Filter(&kernel.List{Keys: s.groups, IDs: s.selector.Places(len(s.groups))}, s.opened, limit)
}

// open adds to s the cells of the groups whose score is within a limit.
func (r *Router) open(s *Shortlist, m *kernel.Matrix, row int, limit float32) {
	s.choose(limit)
	had, places := s.Len(), s.selector.Places(r.Cells.Len())
	s.Resize(had + s.chosen.Len()*GroupSize)
	for i, group := range s.chosen.IDs {
		at, first := had+i*GroupSize, int(group)*GroupSize
		r.Cells.ScoreSome(s.Keys[at:at+GroupSize], m, row, first)
		*(*[GroupSize]uint32)(s.IDs[at:]) = [GroupSize]uint32(places[first:])
	}
	s.opened = max(s.opened, limit)
}

// Near sets s to the cells that Route gives a row of m. Reach is not zero.
func (r *Router) Near(s *Shortlist, m *kernel.Matrix, row int) {
	r.start(s, m, row)
	limit := s.limit(r.Reach)
	if s.choose(limit); s.chosen.Len() >= maxGroups {
		limit = kernel.Kth(s.chosen.Keys, maxGroups-1)
	}
	r.open(s, m, row, limit)
}

// Guess returns the best cell for a row of m in its nearest group. Near rows tend to get near numbers.
func (r *Router) Guess(s *Shortlist, m *kernel.Matrix, row int) uint32 {
	r.start(s, m, row)
	return s.IDs[kernel.ArgMin(s.Keys)]
}

// Widen adds to what Near gave the cells within another reach.
func (r *Router) Widen(s *Shortlist, m *kernel.Matrix, row int, reach float32) {
	r.open(s, m, row, s.limit(reach))
}

// Route yields each row of m from lo to hi with the cells near it, which last until the next.
func (r *Router) Route(s *Shortlist, m *kernel.Matrix, lo, hi int) iter.Seq2[int, *kernel.List] {
	return func(yield func(int, *kernel.List) bool) {
		if r.Reach == 0 {
			all := kernel.List{IDs: s.selector.Places(r.Cells.Len())}
			for row, scores := range r.Cells.Scores(&s.scratch, m, lo, hi) {
				if all.Keys = scores; !yield(row, &all) {
					return
				}
			}
			return
		}
		for row := lo; row < hi; row++ {
			if r.Near(s, m, row); !yield(row, &s.List) {
				return
			}
		}
	}
}
