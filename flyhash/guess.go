package flyhash

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
)

const guessSteps = 40

// Guess returns a row that would have about this tag. It uses all that a tag
// says: the winners' values, and that no loser was above the weakest winner. A
// binary tag says nothing of a row's length, so its guess has length 1.
func (v *Inverse) Guess(tag Tag) ([]float32, error) {
	rows, err := v.GuessBatch(context.Background(), []Tag{tag}, 1)
	if bad, ok := errors.AsType[*RowError](err); ok {
		err = bad.Err
	}
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

// GuessBatch returns what [Inverse.Guess] gives for each tag, on at most so many threads, or on all
// cores for 0. It is faster even on one. A bad tag gives a [*RowError].
func (v *Inverse) GuessBatch(ctx context.Context, tags []Tag, threads int) ([][]float32, error) {
	if v.circuit == nil {
		return nil, errUnwired
	}
	rows, together := make([][]float32, len(tags)), min(len(tags)/parallel.Workers(threads)+1, kernel.Lanes)
	if err := parallel.For(ctx, threads, len(tags), together, func(_, lo, hi int) (err error) {
		g := v.newGuesser()
		for i := lo; i < hi; i++ {
			if err := g.start(tags[i]); err != nil {
				return &RowError{Row: i, Err: err}
			}
		}
		g.refine(ctx)
		for i := lo; i < hi; i++ {
			if rows[i], err = g.guesses[i-lo].row(); err != nil {
				return &RowError{Row: i, Err: err}
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return rows, nil
}

// A guesser works on up to kernel.Lanes guesses in step, so that they are expanded side by side.
type guesser struct {
	*Inverse
	guesses []guess
	reader  *cellReader
	change  []float64 // Aᵀe, for the errors e of the cells
	scratch []float32
	high    kernel.List // the losers that are above the threshold
}

func (v *Inverse) newGuesser() *guesser {
	inputs := v.circuit.inputs
	return &guesser{Inverse: v, reader: v.circuit.newCellReader(), change: make([]float64, inputs), scratch: raw.Make[float32](kernel.Pad(inputs))}
}

type guess struct {
	tag       Tag
	unit      float64 // of values, such that float32 sums cannot overflow
	threshold float32 // between winners and losers
	x, ahead  []float64
}

// start adds the least-squares row for a tag with its losers at zero.
func (g *guesser) start(tag Tag) error {
	if len(tag.Cells) == 0 {
		return errors.New("the tag has no cells")
	}
	if err := tag.check(g.circuit.options.Cells); err != nil {
		return err
	}
	unit := float64(math.SmallestNonzeroFloat32)
	for i := range tag.Cells {
		unit = max(unit, math.Abs(tag.value(i)))
	}
	clear(g.change)
	for i, cell := range tag.Cells {
		g.reader.add(g.change, int(cell), tag.value(i)/unit)
	}
	g.solve()
	g.guesses = append(g.guesses, guess{tag: tag, unit: unit, x: slices.Clone(g.change), ahead: slices.Clone(g.change)})
	return nil
}

// refine alternates between the expansions that fit each tag and those that rows have, with
// Nesterov's momentum.
func (g *guesser) refine(ctx context.Context) {
	put := func(_ *workspace, r int, dst []float32, stride int) error {
		for i, v := range g.guesses[r].ahead {
			dst[i*stride] = float32(-v)
		}
		return nil
	}
	for step := 0; step < guessSteps && ctx.Err() == nil; step++ {
		_ = g.circuit.project(len(g.guesses), put, func(r int, w *workspace) { // put never fails
			one := &g.guesses[r]
			if step == 0 {
				one.findThreshold(w)
			}
			g.measure(one, w)
			g.solve()
			momentum := float64(step) / float64(step+3)
			for i, change := range g.change {
				next := one.ahead[i] + change
				one.x[i], one.ahead[i] = next, next+momentum*(next-one.x[i])
			}
		})
	}
}

func (one *guess) findThreshold(w *workspace) {
	if len(one.tag.Values) > 0 {
		one.threshold = float32(float64(slices.Min(one.tag.Values)) / one.unit)
	} else {
		one.threshold = -slices.Max(w.selector.Smallest(w.keys, len(one.tag.Cells)).Keys)
	}
}

// measure sets change from how far each cell must move for the keys to fit the tag. It spoils them.
func (g *guesser) measure(one *guess, w *workspace) {
	clear(g.change)
	for i, cell := range one.tag.Cells {
		miss := max(one.threshold+w.keys[cell], 0)
		if len(one.tag.Values) > 0 {
			miss = float32(one.tag.value(i)/one.unit) + w.keys[cell]
		}
		g.reader.add(g.change, int(cell), float64(miss))
		w.keys[cell] = math.MaxFloat32
	}
	g.high.AtMost(&kernel.List{Keys: w.keys, IDs: w.selector.Places(len(w.keys))}, -one.threshold)
	for i, cell := range g.high.IDs {
		g.reader.add(g.change, int(cell), float64(one.threshold+g.high.Keys[i]))
	}
}

// solve turns change into the change to a centred row that best makes up the errors.
func (g *guesser) solve() {
	if u := g.rough(); u != nil {
		g.factors.solveRoughly(u, g.change, g.scratch)
	} else {
		g.factors.solve(g.change)
	}
	if g.circuit.centre == nil {
		floats.AddConst(-meanOf(g.change), g.change)
	}
}

func (one *guess) row() ([]float32, error) {
	if length := floats.Norm(one.x, 2); len(one.tag.Values) == 0 && length > 0 {
		return rounded(one.x, 1/length)
	}
	return rounded(one.x, one.unit)
}
