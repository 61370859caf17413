package index

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/flymem/flymem/internal/kernel"
)

// maxSeekerK bounds the pool of a query that wants very many rows, or all within a radius.
const maxSeekerK = 1024

// A seeker is what a batchScan knows of one query. Scanners lock it to change it.
type seeker struct {
	sync.Mutex
	gauge    gauge         // zero if the query has no keys
	bound    atomic.Uint32 // the bits of a key that the k-th is within
	nearest  nearest
	pool     kernel.List // rows that are yet to be measured, each with its least key
	greatest []float32   // the greatest keys of the best rows so far
}

// reset readies s for a query whose collector has been reset.
func (s *seeker) reset(g gauge) {
	s.gauge, s.greatest = g, s.greatest[:0]
	s.pool.Resize(0)
	s.bound.Store(math.Float32bits(infinity))
	s.tighten(infinity)
}

// add pools a row whose key is within a bracket.
func (s *seeker) add(row uint32, least, most float32) {
	s.pool.Add(least, row)
	ignored := float32(s.nearest.ignored*s.gauge.scale + s.gauge.offset)
	if mayBeIgnored := least <= ignored && ignored <= most; !mayBeIgnored && s.nearest.k <= maxSeekerK && s.gauge.scale != 0 {
		s.greatest = append(s.greatest, most)
	}
}

// review lowers the bound, once enough rows have come since the last time.
func (s *seeker) review() {
	k := s.nearest.k
	if len(s.greatest) <= k+k/4 {
		return
	}
	bound, kept := s.tighten(kernel.Kth(s.greatest, k)), 0
	for _, key := range s.greatest {
		if s.greatest[kept] = key; key <= bound {
			kept++
		}
	}
	s.greatest = s.greatest[:min(kept, k)]
	s.pool.AtMost(&s.pool, bound)
}

// tighten lowers the bound to a key, or to what the measured rows allow, and returns it.
func (s *seeker) tighten(key float32) float32 {
	if s.gauge.scale != 0 {
		key = min(key, s.gauge.key(s.nearest.bound), math.Float32frombits(s.bound.Load()))
	}
	s.bound.Store(math.Float32bits(key))
	return key
}
