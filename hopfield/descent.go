package hopfield

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

var infinity = float32(math.Inf(1))

// descent is a binary state on its way down the energy, with the scratch space that models need.
type descent struct {
	*memory
	how    RecallOptions
	source rand.PCG
	random *rand.Rand

	state, free, unstable bitset
	everyUnit             bitset
	fields                []float32 // each less its unit's threshold
	slack                 float32   // a field within this of zero is a tie
	written               float32   // how the cue wrote off
	pulling               int       // how many patterns had a part in the fields of a dense rule
	steps                 int
	visited               []uint32 // earlier states, one after another

	known, notUp, notDown, column bitset
	near                          bitset // a bit for each pattern
	overlaps, set, unset, tables  []float32
	spare                         []float32
	flips, candidates             []int
	selector                      kernel.Selector
}

func (m *memory) newDescent() *descent {
	d, patterns := &descent{memory: m, fields: raw.Make[float32](kernel.Pad(m.units))}, kernel.Pad(m.table.count)
	for _, b := range []*bitset{&d.state, &d.free, &d.unstable, &d.everyUnit, &d.known, &d.notUp, &d.notDown} {
		*b = newBitset(m.units)
	}
	d.overlaps, d.set, d.unset = raw.Make[float32](patterns), raw.Make[float32](patterns), raw.Make[float32](patterns)
	d.tables, d.near, d.random = raw.Make[float32](4*patterns), newBitset(patterns), rand.New(&d.source)
	kernel.PackWithin(d.everyUnit, d.fields[:m.units], 0, 0)
	return d
}

var errNothingKnown = errors.New("no unit is known")

// start sets the state to cue. An unknown unit takes the value that the known ones favour.
func (d *descent) start(cue []float32) (err error) {
	var unknown int
	if d.written, unknown, err = pack(d.state, d.known, cue, d.off); err != nil {
		return err
	}
	for w, word := range d.everyUnit {
		d.free[w] = word &^ d.known[w]
	}
	switch {
	case unknown == d.units:
		return errNothingKnown
	case unknown > 0 && !d.taken.Rule.Sparse():
		d.model.guess(d, d.free)
		for unit := range d.free.all() {
			if field := d.fields[unit]; field > d.slack || field >= -d.slack && d.random.IntN(2) == 1 {
				d.state.flip(unit)
			}
		}
	}
	if !d.how.Hold {
		copy(d.free, d.everyUnit)
	}
	d.steps, d.visited = 0, d.visited[:0]
	d.model.refresh(d)
	return nil
}

func (d *descent) flipBits(units []int) {
	for _, unit := range units {
		d.state.flip(unit)
	}
}

// findUnstable marks the free units that an update would flip, and counts them.
func (d *descent) findUnstable() int {
	if d.taken.Rule.Sparse() {
		d.findLosers()
		return d.unstable.count()
	}
	kernel.PackWithin(d.notUp, d.fields, -infinity, d.slack)
	kernel.PackWithin(d.notDown, d.fields, -d.slack, infinity)
	notUp, notDown, free, unstable, tie := d.notUp.wide(), d.notDown.wide(), d.free.wide(), d.unstable.wide(), d.how.Tie
	for w, on := range d.state.wide() {
		up, down := ^notUp[w], ^notDown[w]
		switch tie {
		case TieOn:
			up = ^down
		case TieOff:
			down = ^up
		}
		unstable[w] = (on&down | up&^on) & free[w]
	}
	return d.unstable.count()
}

// unstableUnits counts the units of a state that an update would flip.
func (d *descent) unstableUnits(state bitset) int {
	copy(d.state, state)
	copy(d.free, d.everyUnit)
	d.model.refresh(d)
	return d.findUnstable()
}

// run updates the state, and returns Cycle or Limit if it does not come to rest.
func (d *descent) run(ctx context.Context) (Status, error) {
	together := d.how.Order == Synchronous || d.taken.Rule.Sparse()
	limit := cmp.Or(d.how.MaxSteps, defaultSteps)
	if !together {
		limit = cmp.Or(d.how.MaxSteps, defaultSweeps*d.units)
	}
	order, turn := d.sweepOrder(), 0
	d.report(-1)
	if d.how.Temperature > 0 {
		return Limit, d.wander(ctx, order)
	}
	d.rush(limit)
	for count := d.findUnstable(); count > 0; count = d.findUnstable() {
		if !together && d.steps+count <= limit && d.slide() {
			continue
		}
		unit := -1
		switch {
		case together:
			if d.revisits() {
				return Cycle, nil
			}
		case d.how.Order == Random:
			// Picking a stable unit changes nothing, so picking among the unstable ones gives
			// each sequence of flips the same chance as the paper's picking among all.
			unit = d.unstable.nth(d.random.IntN(count))
		default:
			for ; unit < 0 || !d.unstable.has(unit); turn = (turn + 1) % len(order) {
				if turn == 0 && d.how.Order == Shuffled {
					d.shuffle(order)
				} else if turn == 0 && d.revisits() {
					return Cycle, nil
				}
				unit = order[turn]
			}
		}
		if d.steps == limit {
			return Limit, nil
		}
		if d.flips = append(d.flips[:0], unit); together {
			d.flips = slices.AppendSeq(d.flips[:0], d.unstable.all())
		}
		d.model.flip(d, d.flips...)
		d.steps++
		d.report(unit)
		if err := ctx.Err(); err != nil {
			return "", err
		}
	}
	return "", nil
}

// slide flips all the unstable units, if one pattern pulls alone and nobody watches. Every order of
// single flips would end in the same state, after as many steps.
func (d *descent) slide() bool {
	if m, ok := d.model.(*dense); !ok || !m.alone(d) || d.how.Watch != nil || d.how.Tie != TieStay {
		return false
	}
	d.flips = slices.AppendSeq(d.flips[:0], d.unstable.all())
	d.model.flip(d, d.flips...)
	d.steps += len(d.flips)
	return true
}

// sweepOrder returns the units in the order of a sweep, if the updates come in sweeps.
func (d *descent) sweepOrder() []int {
	switch {
	case len(d.how.Sequence) > 0:
		return d.how.Sequence
	case d.how.Order == Shuffled || d.how.Order == InTurn || d.how.Temperature > 0:
		return slices.Collect(d.everyUnit.all())
	}
	return nil
}

func (d *descent) shuffle(order []int) {
	d.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
}

// revisits records the state, and reports whether it had been recorded before.
func (d *descent) revisits() bool {
	for earlier := range slices.Chunk(d.visited, len(d.state)) {
		if slices.Equal(earlier, d.state) {
			return true
		}
	}
	d.visited = append(d.visited, d.state...)
	return false
}

// wander runs Glauber dynamics, a sweep to a step: a unit turns on with the chance 1/(1 + exp(−gap/T)).
func (d *descent) wander(ctx context.Context, order []int) error {
	for d.steps < cmp.Or(d.how.MaxSteps, defaultSweeps) && ctx.Err() == nil {
		if d.how.Order == Shuffled {
			d.shuffle(order)
		}
		d.flips = d.flips[:0]
		for _, unit := range order {
			if d.how.Order == Random {
				unit = d.random.IntN(d.units)
			}
			on := d.random.Float64()*(1+math.Exp(-d.model.gap(d, unit)/d.how.Temperature)) < 1
			switch {
			case on == d.state.has(unit) || !d.free.has(unit):
			case d.how.Order == Synchronous:
				d.flips = append(d.flips, unit)
			default:
				d.model.flip(d, unit)
			}
		}
		d.model.flip(d, d.flips...)
		d.steps++
		d.report(-1)
	}
	return ctx.Err()
}

func (d *descent) report(unit int) {
	if d.how.Watch == nil {
		return
	}
	step := Step{Number: d.steps, Unit: unit, State: d.state.values(d.units, d.written), Energy: d.model.energy(d)}
	d.table.overlaps(d.overlaps, d.state)
	for _, z := range d.overlaps[:d.table.count] {
		step.Overlaps = append(step.Overlaps, float64(z)/float64(d.units))
	}
	d.how.Watch(step)
}

// result names the state. unrest is what run returned.
func (d *descent) result(unrest Status) Result {
	r := Result{Status: cmp.Or(unrest, Spurious), State: d.state.values(d.units, d.written), Steps: d.steps, Energy: d.model.energy(d)}
	if d.table.count == 0 {
		return r
	}
	if _, measured := d.model.(*dense); !measured {
		d.table.overlaps(d.overlaps, d.state)
	}
	overlaps, whole := d.overlaps[:d.table.count], float32(d.units)
	nearest := argMax(overlaps)
	r.Nearest, r.Overlap = d.ids[nearest], float64(overlaps[nearest])/float64(d.units)
	if unrest != "" && d.how.Temperature == 0 {
		return r
	}
	if overlaps[nearest] == whole {
		r.Status, r.ID = Stored, r.Nearest
	} else if p := slices.Index(overlaps, -whole); p >= 0 {
		r.Status, r.ID = Inverse, d.ids[p]
	}
	return r
}
