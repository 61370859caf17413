package index

import (
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// Query is a vector made ready for measuring true distances. The zero value is ready to Set.
// It is not safe for concurrent use.
type Query struct {
	metric Metric
	vector []float32 // zero where unknown
	count  int       // of known entries

	values, known   []float64 // as the kernels take them
	squares, length float64
	out, rowSquares []float64
}

var firstRow = []uint32{0}

// Set makes q a copy of v, whose values are finite.
func (q *Query) Set(metric Metric, v []float32) {
	if len(v) != len(q.vector) || q.count != len(v) {
		q.resize(len(v))
	}
	copy(q.vector, v)
	q.finish(metric)
}

// SetCue makes q a copy of cue, whose values are finite or, where unknown, NaN. Distances then
// cover the known entries alone, and are Cosine under Cosine and otherwise L2.
func (q *Query) SetCue(metric Metric, cue []float32) {
	q.resize(len(cue))
	vector, known, count := q.vector[:len(cue)], q.known[:len(cue)], 0
	for j, v := range cue {
		one := OneIfKnown(v)
		vector[j], known[j], count = math.Float32frombits(math.Float32bits(v)&-one), float64(one), count+int(one)
	}
	q.count = count
	if metric == Dot {
		metric = L2
	}
	q.finish(metric)
}

// OneIfKnown returns 0 for NaN, and otherwise 1. It takes no branch, since those on scattered
// unknowns cannot be predicted.
func OneIfKnown(value float32) uint32 {
	const leastNaN = 0x7f800001
	return (math.Float32bits(value)&math.MaxInt32 - leastNaN) >> 31
}

func (q *Query) resize(dim int) {
	q.vector, q.count = raw.Resize(q.vector, dim), dim
	q.values, q.known = raw.Resize(q.values, kernel.Pad(dim)), raw.Resize(q.known, kernel.Pad(dim))
	clear(q.values)
	clear(q.known)
	for j := range dim {
		q.known[j] = 1
	}
}

func (q *Query) finish(metric Metric) {
	q.metric = metric
	kernel.Widen(q.values, q.vector)
	if metric != L2 {
		q.squares = q.dot(q.vector) // summed as a row's are, so that a row is at distance 0 from itself
		q.length = math.Sqrt(q.squares)
	}
}

func (q *Query) dot(v []float32) float64 {
	var dot, squares [1]float64
	kernel.Products(dot[:], squares[:], q.values, q.known, v, len(q.vector), firstRow)
	return dot[0]
}

// distances returns the distance to each listed row of vectors. The next call overwrites them.
func (q *Query) distances(vectors []float32, rows []uint32) []float64 {
	q.out = raw.Resize(q.out, len(rows))
	if q.metric == L2 {
		kernel.Distances(q.out, q.values, q.known, vectors, len(q.vector), rows)
		return q.out
	}
	q.rowSquares = raw.Resize(q.rowSquares, len(rows))
	kernel.Products(q.out, q.rowSquares, q.values, q.known, vectors, len(q.vector), rows)
	for i, dot := range q.out {
		switch squares := q.squares * q.rowSquares[i]; {
		case q.metric == Dot:
			q.out[i] = 0 - dot
		case squares == 0: // a row with nothing in a cue's known entries
			q.out[i] = 1
		default:
			q.out[i] = min(max(1-dot/math.Sqrt(squares), 0), 2)
		}
	}
	return q.out
}
