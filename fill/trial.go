package fill

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/parallel"
)

const (
	folds         = 5       // a trial's network has not seen the fifth of the rows that it belongs to
	trialCells    = 600     // how many cells of a column are hidden, if it has them
	allTrialCells = 1 << 15 // a wide table's columns make do with fewer
	trialGroups   = 10      // a row's cells are hidden in up to this many turns
)

// A trial is a row with some of its known cells hidden.
type trial struct {
	row      int
	state    []float32 // of the row, before they are
	columns  []int
	outcomes []outcome // one for each of columns, from the last time that it was run
}

// chooseTrials hides cells of the first rows. A table with rows to spare needs only the first fold.
func (l *lesson) chooseTrials() {
	random, hidden := rand.New(rand.NewPCG(3, 3)), make([]int, len(l.columns))
	cue, enough := make([]float32, l.width()), min(max(allTrialCells/len(l.columns), trialCells/4), trialCells)
	used := 1 // folds
	for fold := range folds {
		for row := fold; row < len(l.rows); row += folds {
			var columns []int
			known := 0
			l.encode(cue, l.rows[row])
			for j := range l.columns {
				if !l.columns[j].knownIn(cue) {
					continue
				}
				if known++; hidden[j] < enough {
					columns, hidden[j] = append(columns, j), hidden[j]+1
				}
			}
			if len(columns) == 0 {
				continue
			}
			random.Shuffle(len(columns), func(a, b int) { columns[a], columns[b] = columns[b], columns[a] })
			state := slices.Clone(cue)
			for group := range slices.Chunk(columns, 1+len(l.columns)/(trialGroups+1)) {
				if len(group) < known { // or there would be nothing to go by
					l.trials, used = append(l.trials, l.newTrial(row, state, group)), fold+1
				}
			}
		}
	}
	l.networks = make([]*network, used)
}

func (l *lesson) newTrial(row int, state []float32, columns []int) trial {
	t := trial{row, state, columns, make([]outcome, len(columns))}
	for k, j := range columns {
		truth := state[l.columns[j].lo:l.columns[j].hi]
		t.outcomes[k] = outcome{value: l.rows[row][j], truth: truth, guesses: make(guesses, ways*len(truth))}
	}
	return t
}

// try runs trials with the focuses of drafts, and returns the plans that do best in them.
func (l *lesson) try(ctx context.Context, trials []trial, d *donors, drafts []plan) ([]plan, error) {
	drafts = slices.Clone(drafts)
	for j := range drafts {
		drafts[j].blends = true // so that every way is guessed
	}
	err := parallel.For(ctx, len(l.guessers), len(trials), 32, func(worker, lo, hi int) (err error) {
		for i := lo; i < hi && err == nil; i++ {
			err = l.run(ctx, l.guessers[worker], d, drafts, &trials[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	byColumn := make([][]*outcome, len(l.columns))
	for _, t := range trials {
		for k, j := range t.columns {
			if !drafts[j].skip {
				byColumn[j] = append(byColumn[j], &t.outcomes[k])
			}
		}
	}
	plans := make([]plan, len(l.columns))
	return plans, parallel.For(ctx, l.options.Threads, len(plans), 1, func(_, j, _ int) error {
		plans[j] = newPlan(&l.columns[j], byColumn[j])
		plans[j].focus = drafts[j].focus
		return nil
	})
}

// run sets the outcomes of a trial, but for the columns that are skipped.
func (l *lesson) run(ctx context.Context, g *guesser, d *donors, drafts []plan, t *trial) error {
	if !slices.ContainsFunc(t.columns, func(j int) bool { return !drafts[j].skip }) {
		return nil
	}
	copy(g.cue, t.state)
	for _, j := range t.columns {
		l.columns[j].hide(g.cue)
	}
	g.settle(l.networks[t.row%folds], g.cue)
	self := -1
	if d != nil && t.row < len(d.of) {
		self = int(d.of[t.row])
	}
	return g.guessEach(ctx, d, drafts, t.columns, self, func(k int, all guesses) {
		copy(t.outcomes[k].guesses, all)
		t.outcomes[k].doubt = g.doubt(&l.columns[t.columns[k]])
	})
}
