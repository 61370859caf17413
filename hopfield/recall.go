package hopfield

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/parallel"
)

// Order is the order in which units are updated. The sparse and modern rules always update all at once.
type Order int

// The orders.
const (
	Random      Order = iota // one unit at a time, each picked at random, as in the 1982 paper
	Shuffled                 // every unit once in a random order, and then again in another
	InTurn                   // every unit once in a fixed order, and then again
	Synchronous              // all units at once
)

// Tie is what a unit does when its field equals its threshold.
type Tie int

// The tie rules.
const (
	TieStay Tie = iota
	TieOn
	TieOff
)

const (
	defaultSteps  = 1000
	defaultSweeps = 100
)

// RecallOptions steer a recall. The zero value is the dynamics of the 1982 paper.
type RecallOptions struct {
	// Seed picks whatever is random. The same network, cue and seed give the same result.
	Seed  uint64
	Order Order
	// Sequence is the order for InTurn, and lists every unit once. The default is 0, 1, 2 and so on.
	Sequence []int
	Tie      Tie
	// Temperature, on the scale of the energy, makes updates random, so that the state never rests.
	// A step is then as many updates as there are units. The sparse and modern rules take none.
	Temperature float64
	// Hold keeps the known units of the cue as they are.
	Hold bool
	// MaxSteps ends a recall with the status Limit. The default is 100 flips for each unit, 1,000
	// synchronous steps, or 100 steps at a temperature.
	MaxSteps int
	// Watch is called with the starting state, and after each step. Calls never overlap.
	Watch func(Step)
	// Threads bounds the cores that many recalls share. The default is all.
	Threads int
}

// Step is one moment of a recall. Its slices are the watcher's to keep.
type Step struct {
	Number int // 0 for the start
	Unit   int // the unit that flipped, or −1 if the step was not a single flip
	State  []float32
	Energy float64
	// Overlaps has one for each pattern, in the order of [Network.IDs]: 1 for the same state and −1
	// for its inverse. For real values it is the cosine.
	Overlaps []float64
}

// Status says what a recall found.
type Status string

// The statuses.
const (
	Stored   Status = "stored"   // it ended on a stored pattern
	Inverse  Status = "inverse"  // it ended on a stored pattern with every unit flipped
	Spurious Status = "spurious" // it came to rest on something else
	Cycle    Status = "cycle"    // it came back to an earlier state, and would for ever
	Limit    Status = "limit"    // it was still moving after MaxSteps
)

// Result is where a recall ended.
type Result struct {
	Status Status
	// ID names the pattern, if the status is Stored or Inverse.
	ID     string
	State  []float32
	Energy float64
	// Steps counts the updates that changed the state: single flips, or synchronous steps.
	Steps int
	// Nearest names the pattern nearest to State, and Overlap is as in a [Step].
	Nearest string
	Overlap float64
}

func (o RecallOptions) check(m *memory) error {
	switch {
	case o.Order < Random || o.Order > Synchronous || o.Tie < TieStay || o.Tie > TieOff:
		return errors.New("no such order or tie rule")
	case o.MaxSteps < 0:
		return fmt.Errorf("at most %d steps, want 0 or more", o.MaxSteps)
	case o.Temperature < 0 || !finite(o.Temperature):
		return fmt.Errorf("the temperature is %v, want 0 or more", o.Temperature)
	case o.Temperature > 0 && (m.taken.Rule.Real() || m.taken.Rule.Sparse()):
		return fmt.Errorf("the rule %s takes no temperature", m.taken.Rule)
	case len(o.Sequence) == 0:
		return nil
	case o.Order != InTurn:
		return errors.New("a sequence needs the order InTurn")
	}
	for i, unit := range slices.Sorted(slices.Values(o.Sequence)) {
		if unit != i || len(o.Sequence) != m.units {
			return fmt.Errorf("the sequence must list each of the %d units once", m.units)
		}
	}
	return nil
}

// Recall starts from cue, and updates units until none would change.
func (n *Network) Recall(ctx context.Context, cue []float32, options RecallOptions) (Result, error) {
	results, err := n.RecallAll(ctx, [][]float32{cue}, options)
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// RecallAll recalls from many cues, on all cores. Cue i has the seed options.Seed + i.
func (n *Network) RecallAll(ctx context.Context, cues [][]float32, options RecallOptions) ([]Result, error) {
	results := make([]Result, len(cues))
	err := n.current.Load().recallEach(ctx, len(cues), options,
		func(i int) []float32 { return cues[i] }, func(i int, r Result) { results[i] = r })
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Outcome is one kind of ending, and how many trials had it.
type Outcome struct {
	Status Status
	ID     string
	Count  int
}

// Trials recalls from one cue with that many seeds, and returns the outcomes, the commonest first.
func (n *Network) Trials(ctx context.Context, cue []float32, trials int, options RecallOptions) ([]Outcome, error) {
	const maxTrials = 1 << 24
	if trials < 1 || trials > maxTrials {
		return nil, fmt.Errorf("hopfield: %d trials, want 1 to %d", trials, maxTrials)
	}
	var counting sync.Mutex
	counts := map[Outcome]int{}
	err := n.current.Load().recallEach(ctx, trials, options, func(int) []float32 { return cue }, func(_ int, r Result) {
		counting.Lock()
		defer counting.Unlock()
		counts[Outcome{Status: r.Status, ID: r.ID}]++
	})
	if input := (*InputError)(nil); errors.As(err, &input) {
		input.Index = 0
	}
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for outcome, count := range counts {
		outcomes = append(outcomes, Outcome{outcome.Status, outcome.ID, count})
	}
	slices.SortFunc(outcomes, func(a, b Outcome) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.ID, b.ID), cmp.Compare(a.Status, b.Status))
	})
	return outcomes, nil
}

func (m *memory) recallEach(ctx context.Context, count int, options RecallOptions, cue func(int) []float32, done func(int, Result)) error {
	if err := options.check(m); err != nil {
		return wrap(err)
	}
	if options.Watch != nil {
		options.Threads = 1
	}
	return parallel.For(ctx, options.Threads, count, 1+count/256, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			result, err := m.recall(ctx, cue(i), options, i)
			if err != nil {
				return cmp.Or[error](ctx.Err(), &InputError{"cue", i, err})
			}
			done(i, result)
		}
		return nil
	})
}

func (m *memory) recall(ctx context.Context, cue []float32, options RecallOptions, index int) (Result, error) {
	if err := m.checkLength(cue); err != nil {
		return Result{}, err
	}
	if m.model == nil {
		return m.recallReal(ctx, cue, options)
	}
	d, ok := m.descents.Get().(*descent)
	if !ok {
		d = m.newDescent()
	}
	defer m.descents.Put(d)
	d.how = options
	d.source.Seed(options.Seed+uint64(index), 0)
	if err := d.start(cue); err != nil {
		return Result{}, err
	}
	unrest, err := d.run(ctx)
	return d.result(unrest), err
}
