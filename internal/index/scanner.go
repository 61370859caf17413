package index

import (
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/store"
)

// A scanner does one goroutine's share of a batchScan.
type scanner struct {
	*batchScan
	query    Query
	selector kernel.Selector

	rows            []uint32
	block           kernel.Matrix // those rows, rounded
	length, moved   float32       // the most, over the block, of a row's length and of its rounding error
	panel           kernel.Panel
	doubtful, taken kernel.List
	vector, scores  []float32
}

// place rounds the query that has been set as the i-th. One that has no keys is measured against every row.
func (s *scanner) place(i int) {
	g, ok := s.space.place(s.vector, &s.query)
	if !ok {
		g = gauge{}
		clear(s.vector)
	}
	s.rounded.Set(i, s.vector)
	s.seekers[i].reset(g)
}

// scan shows the live rows of a span to the queries from lo to hi.
func (s *scanner) scan(part *store.Part, from, to, lo, hi int) error {
	for from < to {
		s.rows, from = part.AppendLive(s.rows[:0], from, scanRows)
		for len(s.rows) > 0 && int(s.rows[len(s.rows)-1]) >= to {
			s.rows = s.rows[:len(s.rows)-1]
		}
		if err := s.round(part); err != nil || len(s.rows) == 0 {
			return err
		}
		for i, scores := range s.panel.Scores(&s.scores, &s.rounded, lo, hi) {
			s.doubtful.AtMost(&kernel.List{Keys: scores[:len(s.rows)], IDs: s.selector.Places(len(s.rows))}, s.limit(i))
			if s.doubtful.Len() > 0 {
				s.consider(part, i)
			}
		}
	}
	return nil
}

// round makes the block and its panel from the listed rows.
func (s *scanner) round(part *store.Part) error {
	s.block.Resize(len(s.rows), s.space.width())
	s.length, s.moved = 0, 0
	for i, row := range s.rows {
		if err := part.Verify(int(row)); err != nil {
			return err
		}
		s.space.centre(s.vector, part.Vector(int(row)))
		wild := kernel.MaxAbs(s.vector) >= tooLarge
		if wild {
			clear(s.vector)
		}
		if s.block.Set(i, s.vector); wild {
			s.block.Errors[i] = infinity
		}
		s.length, s.moved = max(s.length, sqrt(s.block.Squares[i])), max(s.moved, s.block.Errors[i])
	}
	s.panel.Fill(&s.block, s.space.Metric != Dot)
	return nil
}

const (
	// floatRounding covers float32 arithmetic, as a share of the squared lengths.
	floatRounding = 2e-5
	// offsetRounding covers what is lost under Dot when a gauge takes the mean out of a true distance.
	offsetRounding = 1e-11
)

// errors returns how far rounding can have moved a query's score with a row: by some distance, and
// then by some amount.
func (s *scanner) errors(query int, length, moved float32) (distance, amount float32) {
	if s.space.Metric == Dot {
		return 0, moved + (s.rounded.Errors[query]+floatRounding)*length + offsetRounding
	}
	distance = s.rounded.Errors[query] + moved
	if s.space.Metric == Cosine {
		distance += 1e-6 // scaling to unit length rounds too
	}
	return distance, floatRounding*(s.rounded.Squares[query]+length*length) + 1e-30
}

// limit returns the largest score that a row of the block within a query's bound can have.
func (s *scanner) limit(query int) float32 {
	key := math.Float32frombits(s.seekers[query].bound.Load())
	distance, amount := s.errors(query, s.length, s.moved)
	if s.space.Metric == Dot {
		return key + amount
	}
	reach := sqrt(key) + distance
	return reach*reach - s.rounded.Squares[query] + amount
}

// bracket returns the least and the greatest key that a row of the block can have, given its score.
func (s *scanner) bracket(query int, place uint32, score float32) (least, most float32) {
	distance, amount := s.errors(query, sqrt(s.block.Squares[place]), s.block.Errors[place])
	if s.space.Metric == Dot {
		return max(score-amount, -maxKey), score + amount
	}
	score += s.rounded.Squares[query]
	least, most = positive(sqrt(score-amount)-distance), sqrt(score+amount)+distance
	return least * least, most * most
}

// consider pools the doubtful rows for a query, best first if they are many, so that the rest may drop out.
func (s *scanner) consider(part *store.Part, query int) {
	seeker := &s.seekers[query]
	seeker.Lock()
	defer seeker.Unlock()
	k := min(seeker.nearest.k, maxSeekerK)
	for want := k + 8; s.doubtful.Len() > 0; want *= 4 {
		taken := s.selector.Threshold(s.doubtful.Keys, want)
		s.taken.AtMost(&s.doubtful, taken)
		for i, place := range s.taken.IDs {
			least, most := s.bracket(query, place, s.taken.Keys[i])
			seeker.add(s.rows[place], least, most)
		}
		if seeker.review(); seeker.pool.Len() > 4*k+scanRows {
			s.measure(part, query) // the brackets are too wide to help
		}
		s.doubtful.Filter(&s.doubtful, taken, s.limit(query))
	}
}

// measure empties a query's pool into its nearest rows.
func (s *scanner) measure(part *store.Part, query int) {
	seeker := &s.seekers[query]
	s.query.Set(s.space.Metric, s.queries[query])
	pool, n := &seeker.pool, &seeker.nearest
	pool.AtMost(pool, seeker.tighten(infinity))
	for want := min(n.k, maxSeekerK) + 2; pool.Len() > 0; want *= 2 {
		taken := s.selector.Threshold(pool.Keys, want)
		s.taken.AtMost(pool, taken)
		if n.measure(&s.query, part, s.taken.IDs); len(n.found) >= n.k {
			n.trim()
		}
		pool.Filter(pool, taken, seeker.tighten(infinity))
	}
}
