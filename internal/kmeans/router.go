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
// means are nearest.
type Router struct {
	// Cells scores every cell.
	Cells kernel.Panel
	// Reach is how many groups Route scores. Zero means all cells, without a look at the groups.
	Reach int

	groups kernel.Panel
	count  int // of groups
}

// Group readies the upper level. The centres are those of Cells, as Learn orders them under Grouped.
func (r *Router) Group(centres *kernel.Matrix) {
	r.count = centres.Len() / GroupSize
	r.groups.Fill(groupMeans(centres), true)
}

// maxReach bounds what a row costs to route, however many the cells.
const maxReach = 20

// Aim sets Reach so that all but a few rows like the last of m meet their winner, or to maxReach.
// It is zero where groups are few, and say so little that some winners lie beyond the nearer half.
func (r *Router) Aim(m *kernel.Matrix) {
	const rows, few, hardlyAny = 1024, 0.03, 0.003
	var (
		s       Shortlist
		scratch []float32
		ranks   []int
	)
	for row, scores := range r.Cells.Scores(&scratch, m, max(m.Len()-rows, 0), m.Len()) {
		r.Start(&s, m, row)
		s.choose(s.Groups[kernel.ArgMin(scores)/GroupSize])
		ranks = append(ranks, s.chosen.Len())
	}
	slices.Sort(ranks)
	reach := func(missed float64) int { return max(ranks[int((1-missed)*float64(len(ranks)))], 2) }
	if r.Reach = min(reach(few), maxReach); 2*reach(hardlyAny) >= r.count && r.count < 3*maxReach {
		r.Reach = 0
	}
}

// A Shortlist holds the cells that have been scored for a row, with their scores as keys.
// The zero value is ready to use. It is not safe for concurrent use.
type Shortlist struct {
	kernel.List
	// Groups holds the row's squared distance from each group's mean, less its squared length.
	Groups []float32

	opened   float32 // the groups within this have been scored
	chosen   kernel.List
	selector kernel.Selector
	scratch  []float32
}

// choose lists the groups within a limit that have not been scored.
func (s *Shortlist) choose(limit float32) {
	s.chosen.Filter(&kernel.List{Keys: s.Groups, IDs: s.selector.Places(len(s.Groups))}, s.opened, limit)
}

// Start scores the groups for a row of m, and empties s.
func (r *Router) Start(s *Shortlist, m *kernel.Matrix, row int) {
	s.Groups = raw.Resize(s.Groups, r.groups.Len())
	r.groups.Score(s.Groups, m, row, row+1)
	s.Groups, s.opened = s.Groups[:r.count], -infinity
	s.Resize(0)
}

// Open adds to s the cells of the groups whose score is within a limit, a group after another.
func (r *Router) Open(s *Shortlist, m *kernel.Matrix, row int, limit float32) {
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

// OpenNearest is Start, and then Open for the groups within Reach.
func (r *Router) OpenNearest(s *Shortlist, m *kernel.Matrix, row int) {
	r.Start(s, m, row)
	r.Open(s, m, row, kernel.Kth(s.Groups, r.Reach))
}

// Route yields each row of m from lo to hi with the cells within Reach, which last until the next.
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
			if r.OpenNearest(s, m, row); !yield(row, &s.List) {
				return
			}
		}
	}
}
