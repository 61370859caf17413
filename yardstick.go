package flymem

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// limits decide the status of a recall. They apply to squared L2 distances, or to cosine ones.
type limits struct {
	far   float64 // a cue farther than this from every row is Unknown
	ratio float64 // the nearest row is a Match if it is nearer than this share of the next
}

// A yardstick says how a store's rows lie among each other. Each row, set against the others, shows
// what a cue of something similar but never stored looks like: 95% of those are not too far, and 5%
// would pass for a Match.
type yardstick struct {
	limits
	gaps  []float64 // how the distance between a row and its nearest divides among the columns
	sizes []float64 // under Cosine, how a row's squared length does
}

const (
	yardstickRows = 400
	rare          = 0.05
)

// over returns the limits for the entries that a cue knows.
func (y *yardstick) over(cue []float32) limits {
	known := 0
	share := func(weights []float64) float64 {
		var part, whole float64
		known = 0
		for j, weight := range weights {
			if whole += weight; !isUnknown(cue[j]) {
				part, known = part+weight, known+1
			}
		}
		if part == 0 {
			return float64(known) / float64(len(cue))
		}
		return part / whole
	}
	l := y.limits
	if y.sizes != nil {
		l.far /= share(y.sizes)
	}
	l.far *= share(y.gaps)
	// Among random points in n dimensions, the nearest is within t times the next with chance tⁿ.
	l.ratio = min(l.ratio, math.Pow(rare, 2/float64(known)))
	return l
}

// yardstickCache keeps a yardstick until about a tenth of the rows have changed.
type yardstickCache struct {
	mu         sync.Mutex
	latest     *measurement
	rows, live int
	first      store.Origin // of the oldest rows, which changes when they are rewritten
}

// A measurement outlasts the call that starts it, or else callers whose deadlines are all too short
// for it would never get an answer.
type measurement struct {
	done      chan struct{}
	yardstick *yardstick
	err       error
}

func (m *Memory) yardstickFor(ctx context.Context, view *store.View) (*yardstick, error) {
	job := m.measurementFor(view)
	select {
	case <-job.done:
		return job.yardstick, job.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *Memory) measurementFor(view *store.View) *measurement {
	c := &m.yardstick
	rows, live, first := 0, view.Count(), view.Parts[0].Origin()
	for _, part := range view.Parts {
		rows += part.Len
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if changed := max(rows-c.rows, c.rows-rows, live-c.live, c.live-live); c.latest != nil && 10*changed <= live && first == c.first {
		return c.latest
	}
	job := &measurement{done: make(chan struct{})}
	c.latest, c.rows, c.live, c.first = job, rows, live, first
	view.Retain()
	go func() {
		defer view.Release()
		defer close(job.done)
		job.yardstick, job.err = m.measure(context.Background(), view)
		c.mu.Lock()
		defer c.mu.Unlock()
		if job.err != nil && c.latest == job {
			c.latest = nil
		}
	}()
	return job
}

// measure makes a yardstick from a sample of rows and their two nearest others.
func (m *Memory) measure(ctx context.Context, view *store.View) (*yardstick, error) {
	sample, dim := sampleRows(view, yardstickRows), view.Settings().Dim
	others := make([][]index.Neighbour, len(sample))
	err := m.each(ctx, len(sample), func(i int) error {
		s := m.searchers.Get().(*index.Searcher)
		defer m.searchers.Put(s)
		s.Query.SetCue(index.Metric(m.metric), sample[i])
		found, err := s.Gather(ctx, view.Parts, 1+maxRivals, false)
		// The row itself does not count, nor do copies of it that differ by a trace.
		isCopy := func(n index.Neighbour) bool { return n.Distance <= found[len(found)-1].Distance/100 }
		others[i] = slices.DeleteFunc(slices.Clone(found), isCopy)
		return err
	})
	if err != nil {
		return nil, err
	}

	y := &yardstick{limits: limits{ratio: 0.8 * 0.8}, gaps: make([]float64, dim)}
	if m.metric == Cosine {
		y.sizes = make([]float64, dim)
	}
	var distances, ratios []float64
	for i, found := range others {
		if len(found) > 0 {
			distances = append(distances, found[0].Distance)
			y.addPair(sample[i], found[0])
		}
		if len(found) > 1 {
			ratios = append(ratios, found[0].Distance/found[1].Distance)
		}
	}
	switch {
	case len(distances) > 0:
		y.far = percentile(distances, 1-rare)
	case m.metric == Cosine: // a lone vector: allow a cue to stray by half its length
		y.far = 0.5 * 0.5 / 2
	case len(sample) > 0:
		y.far = 0.5 * 0.5 * kernel.SumSquares(sample[0])
	}
	if float64(len(ratios))*rare >= 5 {
		// Many near-copies among the rows would put the percentile where no noisy cue could reach it.
		y.ratio = max(percentile(ratios, rare), 0.7*0.7)
	}
	return y, nil
}

// addPair counts a row and its nearest other in gaps and sizes. Every pair weighs the same, however
// far apart it is.
func (y *yardstick) addPair(row []float32, nearest index.Neighbour) {
	other, rowScale, otherScale := nearest.Part.Vector(nearest.Row), 1.0, 1.0
	if y.sizes != nil {
		rowScale, otherScale = 1/math.Sqrt(kernel.SumSquares(row)), 1/math.Sqrt(kernel.SumSquares(other))
	}
	for j := range row {
		a, b := float64(row[j])*rowScale, float64(other[j])*otherScale
		if y.gaps[j] += (a - b) * (a - b) / nearest.Distance; y.sizes != nil {
			y.sizes[j] += a * a
		}
	}
}

// sampleRows returns the live vectors of a view or, if there are more than n, about n of them.
// Copies count once.
func sampleRows(view *store.View, n int) (sample [][]float32) {
	random := rand.New(rand.NewPCG(1, 1))
	seen := map[string]bool{}
	stride := 1 + (view.Count()-1)/n
	for _, part := range view.Parts {
		for start := 0; start < part.Len; start += stride {
			if row := start + random.IntN(stride); row < part.Len && !part.IsDead(row) {
				if key := string(raw.Bytes(part.Vector(row))); !seen[key] {
					seen[key], sample = true, append(sample, part.Vector(row))
				}
			}
		}
	}
	return sample
}

func percentile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}
