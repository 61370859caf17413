package flyhash

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/flymem/flymem/internal/parallel"
)

// Inverse maps expansions and tags back to rows. What centring took from a row
// is lost, so it gives x − mean(x), or for a learned circuit x less its
// [Circuit.Centre]. Make one with [Circuit.Inverse]. It is safe for concurrent use.
type Inverse struct {
	circuit *Circuit
	factors factors
	packed  func() []float32 // of the factors, made for the first guess
}

// maxInverseInputs bounds AᵀA to 512 MiB.
const maxInverseInputs = 1 << 13

// Inverse factorises AᵀA, once, in float64. It takes 8 × inputs² bytes however
// many cells there are, and a quarter more to guess. It refuses more than 8,192 inputs.
func (c *Circuit) Inverse(ctx context.Context) (*Inverse, error) {
	if !c.made() {
		return nil, errUnwired
	}
	if c.inputs > maxInverseInputs {
		return nil, fmt.Errorf("the circuit has %d inputs, and at most %d can be inverted", c.inputs, maxInverseInputs)
	}
	gram, err := c.gram(ctx)
	if err != nil {
		return nil, err
	}
	factors, ok := factorise(gram, c.inputs)
	if !ok {
		return nil, errors.New("the circuit's matrix is too ill-conditioned to invert")
	}
	return &Inverse{c, factors, sync.OnceValue(factors.packed)}, nil
}

// Rank returns the rank of the circuit's matrix. If that is below the number of
// inputs, many rows have the same expansion, and Solve gives the shortest.
func (v *Inverse) Rank() int { return v.factors.u.Rows }

// Solve returns A⁺y, the row whose expansion is nearest to y. At full rank it
// undoes [Circuit.Expand] exactly, but for rounding.
func (v *Inverse) Solve(y []float32) ([]float32, error) {
	if v.circuit == nil {
		return nil, errUnwired
	}
	if err := checkRow(y, v.circuit.options.Cells, math.MaxFloat32); err != nil {
		return nil, fmt.Errorf("not an expansion of this circuit: %w", err)
	}
	x := v.circuit.newCellReader().sum(y)
	v.factors.solve(x)
	return rounded(x, 1)
}

// sum returns Aᵀy.
func (r *cellReader) sum(y []float32) []float64 {
	x := make([]float64, r.circuit.inputs)
	for cell, sum := range y {
		if sum != 0 {
			r.add(x, cell, float64(sum))
		}
	}
	return x
}

func rounded(x []float64, factor float64) ([]float32, error) {
	if !(floats.Norm(x, math.Inf(1))*factor <= math.MaxFloat32) {
		return nil, errors.New("the row is too large for float32")
	}
	return scaled(x, factor), nil
}

const guessSteps = 40

// Guess returns a row that would have about this tag. It uses all that a tag
// says: the winners' values, and that no loser was above the weakest winner. A
// binary tag says nothing of a row's length, so its guess has length 1.
func (v *Inverse) Guess(tag Tag) ([]float32, error) {
	c := v.circuit
	if c == nil {
		return nil, errUnwired
	}
	if len(tag.Cells) == 0 {
		return nil, errors.New("the tag has no cells")
	}
	if err := tag.check(c.options.Cells); err != nil {
		return nil, err
	}
	g := guess{Inverse: v, tag: tag, reader: c.newCellReader(), w: c.borrow(1), errors: make([]float32, c.options.Cells)}
	defer c.workspaces.Put(g.w)
	x := g.start()
	// Alternate between the expansions that fit the tag and those that rows have, with Nesterov's momentum.
	ahead := slices.Clone(x)
	for step := range guessSteps {
		g.measure(ahead)
		next := g.correction()
		floats.Add(next, ahead)
		floats.SubTo(ahead, next, x)
		floats.AddScaledTo(ahead, next, float64(step)/float64(step+3), ahead)
		x = next
	}
	if length := floats.Norm(x, 2); len(tag.Values) == 0 && length > 0 {
		return rounded(x, 1/length)
	}
	return rounded(x, g.unit)
}

// GuessBatch is [Inverse.Guess] for many tags, on at most so many threads, or on all cores for 0.
// A bad tag gives a [*RowError].
func (v *Inverse) GuessBatch(ctx context.Context, tags []Tag, threads int) ([][]float32, error) {
	rows := make([][]float32, len(tags))
	if err := parallel.For(ctx, threads, len(tags), 1, func(_, i, _ int) (err error) {
		if rows[i], err = v.Guess(tags[i]); err != nil {
			return &RowError{Row: i, Err: err}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return rows, nil
}

// guess is the state of one call of Guess.
type guess struct {
	*Inverse
	tag       Tag
	unit      float64 // of values, such that float32 sums cannot overflow
	threshold float32 // between winners and losers
	errors    []float32
	reader    *cellReader
	w         *workspace
}

// start returns the least-squares row for the tag with its losers at zero, and sets the threshold.
func (g *guess) start() []float64 {
	g.unit = math.SmallestNonzeroFloat32
	for i := range g.tag.Cells {
		g.unit = max(g.unit, math.Abs(g.tag.value(i)))
	}
	for i, cell := range g.tag.Cells {
		g.errors[cell] = float32(g.tag.value(i) / g.unit)
	}
	x := g.correction()
	if len(g.tag.Values) > 0 {
		g.threshold = float32(float64(slices.Min(g.tag.Values)) / g.unit)
	} else {
		g.expand(x)
		g.threshold = -slices.Max(g.w.selector.Smallest(g.w.keys, len(g.tag.Cells)).Keys)
	}
	return x
}

// expand sets the workspace's keys to −Ax.
func (g *guess) expand(x []float64) {
	for i, v := range x {
		g.w.rows[i] = float32(-v)
	}
	g.w.rows[len(x)] = 0
	g.circuit.multiply(g.w)
}

// measure sets the errors to how far each cell must move for the expansion of x to fit the tag.
func (g *guess) measure(x []float64) {
	g.expand(x)
	for cell, key := range g.w.keys {
		g.errors[cell] = min(g.threshold+key, 0)
	}
	for i, cell := range g.tag.Cells {
		if key := g.w.keys[cell]; len(g.tag.Values) > 0 {
			g.errors[cell] = float32(g.tag.value(i)/g.unit) + key
		} else {
			g.errors[cell] = max(g.threshold+key, 0)
		}
	}
}

// correction returns the change to a centred row that best makes up the errors.
func (g *guess) correction() []float64 {
	x := g.reader.sum(g.errors)
	if packed := g.packed(); packed != nil {
		g.factors.solveRoughly(packed, x, g.w.rows[:len(x)])
	} else {
		g.factors.solve(x)
	}
	if g.circuit.centre == nil {
		floats.AddConst(-meanOf(x), x)
	}
	return x
}
