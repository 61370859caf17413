package flymem

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

// limits decide the status of a recall. They apply to squared L2 distances, or to cosine ones.
type limits struct {
	far       float64 // a cue farther than this from every row is Unknown
	remote    float64 // or than this, if it is to be blended
	ratio     float64 // a row is no rival to one that is nearer than this share of its distance
	clearance float64 // nor if it has more clearance than this
}

// A yardstick says how a store's rows lie among each other. Each row, set against the others, shows
// what a cue of something similar but never stored looks like: 95% of those are not too far, 5% would
// pass for a Match by their ratio, and at most 1% more by their clearance.
type yardstick struct {
	limits
	width float64   // of a blend; zero until one has been asked for
	gaps  []float64 // how the distance between a row and its nearest divides among the columns
	sizes []float64 // under Cosine, how a row's squared length does
}

const (
	yardstickRows = 400
	rare          = 0.05
	veryRare      = 0.01
)

// over returns the limits for the entries that a cue knows, and the number of those.
func (y *yardstick) over(cue []float32) (l limits, known float64) {
	share := func(weights []float64) float64 {
		var part, whole, count float64
		for j, weight := range weights {
			one := float64(index.OneIfKnown(cue[j]))
			part, whole, count = part+one*weight, whole+weight, count+one
		}
		if known = count; part == 0 {
			return count / float64(len(cue))
		}
		return part / whole
	}
	l, factor := y.limits, share(y.gaps)
	if y.sizes != nil {
		factor /= share(y.sizes)
	}
	l.far, l.remote, l.ratio = factor*l.far, factor*l.remote, min(l.ratio, byChance(rare, known))
	return l, known
}

// byChance returns the ratio of squared distances below which, among random points in some
// dimensions, the nearest is to the next with a given chance.
func byChance(chance, dimensions float64) float64 { return math.Pow(chance, 2/dimensions) }

// yardstickCache keeps a yardstick until about a tenth of the rows have changed.
type yardstickCache = parallel.Latest[measuredOn, *yardstick]

// measuredOn is the state of a store when its yardstick was measured.
type measuredOn struct {
	rows, live int
	first      store.Origin // of the oldest rows, which changes when they are rewritten
	blends     bool         // the yardstick includes the width of a blend
}

func (m *Memory) yardstickFor(ctx context.Context, view *store.View, blends bool) (*yardstick, error) {
	now := measuredOn{live: view.Count(), first: view.Parts[0].Origin(), blends: blends}
	for _, part := range view.Parts {
		now.rows += part.Len
	}
	job, isNew := m.yardstick.Join(now, func(then measuredOn) bool {
		changed := max(now.rows-then.rows, then.rows-now.rows, now.live-then.live, then.live-now.live)
		return 10*changed <= now.live && now.first == then.first && (then.blends || !blends)
	})
	if isNew {
		view.Retain()
		go func() {
			defer view.Release()
			job.Finish(m.measure(context.Background(), m.among(view.Parts), sampleRows(view.Parts), view.Settings().Dim, blends))
		}()
	}
	return job.Wait(ctx)
}

// measure makes a yardstick from a sample of rows and their nearest others.
func (m *Memory) measure(ctx context.Context, near seam.Near, sample [][]float32, dim int, blends bool) (*yardstick, error) {
	others, err := m.nearestOthers(ctx, near, sample, 1+maxRivals)
	if err != nil {
		return nil, err
	}
	y := newYardstick(m.metric.forCues(), dim, sample, others)
	if blends {
		y.width, err = m.measureWidth(ctx, near, sample)
	}
	return y, err
}

// nearestOthers returns up to k rows for each of some cues that were made from stored rows. A cue's
// own row does not count, nor do copies of it that differ by a trace.
func (m *Memory) nearestOthers(ctx context.Context, near seam.Near, cues [][]float32, k int) ([][]index.Neighbour, error) {
	others := make([][]index.Neighbour, len(cues))
	return others, near(ctx, cues, k, func(i int, parts []*store.Part) error {
		s := m.searchers.Get().(*index.Searcher)
		defer m.searchers.Put(s)
		s.Query.SetCue(index.Metric(m.metric), cues[i])
		found, err := s.GatherOthers(ctx, parts, k)
		isCopy := func(n index.Neighbour) bool { return n.Distance <= lastRival(found).Distance/100 }
		others[i] = slices.DeleteFunc(slices.Clone(found), isCopy)
		return err
	})
}

func newYardstick(metric Metric, dim int, sample [][]float32, others [][]index.Neighbour) *yardstick {
	y := &yardstick{limits: limits{ratio: 0.8 * 0.8, clearance: math.Inf(1)}, gaps: make([]float64, dim)}
	if metric == Cosine {
		y.sizes = make([]float64, dim)
	}
	var distances, ratios, spans []float64
	for i, found := range others {
		if len(found) > 0 {
			distances = append(distances, found[0].Distance)
			spans = append(spans, apart(metric, sample[i], sample[i], sample[(i+len(sample)/2)%len(sample)]))
			y.addPair(sample[i], found[0])
		}
		if len(found) > 1 {
			ratios = append(ratios, found[0].Distance/found[1].Distance)
		}
	}
	switch {
	case len(distances) > 0:
		y.far = percentile(distances, 1-rare)
		// A blend is of use until the nearest row is no nearer than the mean, which is half a span away.
		y.remote = min(percentile(spans, 0.5)/2, 3*y.far)
	case metric == Cosine: // a lone vector: allow a cue to stray by half its length
		y.far = 0.5 * 0.5 / 2
	case len(sample) > 0:
		y.far = 0.5 * 0.5 * kernel.SumSquares(sample[0])
	}
	y.remote = max(y.remote, y.far)
	if float64(len(ratios))*rare < 5 {
		return y
	}
	// Many near-copies among the rows would put the percentile where no noisy cue could reach it.
	y.ratio = max(percentile(ratios, rare), 0.7*0.7)
	clearances := make([]float64, len(others))
	for i, found := range others {
		if rivals := rivalsOf(found, y.ratio); len(rivals) > 0 {
			clearances[i] = clearance(metric, sample[i], float64(dim), found[0], rivals)
		}
	}
	y.clearance = max(percentile(clearances, 1-veryRare), leastClearance)
	return y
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

// sampleRows returns up to yardstickRows live vectors, with copies counted once. They are those of
// the lowest hash, so the same rows give the same sample however they are ordered or divided.
func sampleRows(parts []*store.Part) (sample [][]float32) {
	lowest, bound := map[uint32][]float32{}, uint32(math.MaxUint32)
	trim := func() []uint32 {
		hashes := slices.Sorted(maps.Keys(lowest))
		for ; len(hashes) > yardstickRows; hashes = hashes[:len(hashes)-1] {
			bound = hashes[len(hashes)-1]
			delete(lowest, bound)
		}
		return hashes
	}
	for _, part := range parts {
		for row := range part.LiveRows(0) {
			if hash := part.Fingerprint(row) * 0x9e3779b1; hash <= bound {
				if lowest[hash] = part.Vector(row); len(lowest) > 2*yardstickRows {
					trim()
				}
			}
		}
	}
	for _, hash := range trim() {
		sample = append(sample, lowest[hash])
	}
	return sample
}

func percentile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}
