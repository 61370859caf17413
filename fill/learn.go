package fill

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
)

const (
	networkRows  = 1 << 13 // how many rows the networks learn from, besides those of sparse columns
	fewestDonors = 1 << 12
	mostDonors   = 1 << 18
)

// ridges are tried in turn, while each does better than the last.
var ridges = []float64{1, 0.2, 0.04, 0.008, 0.001, 0.0001}

// A lesson is the state of learning: the rows in random order, and what tests them.
type lesson struct {
	*Model
	rows     [][]float64
	trials   []trial
	networks []*network // one for each fold that has trials
	guessers []*guesser // one for each worker
}

func (m *Model) learn(ctx context.Context, rows [][]float64) (err error) {
	l := lesson{Model: m, rows: rows, guessers: m.newGuessers()}
	l.chooseTrials()
	advance := progress.Start(ctx, "learning", 2)
	ctx = progress.With(ctx, func(string, int, int) {})
	if err := l.learnNetwork(ctx); err != nil {
		return err
	}
	advance(1)
	defer advance(1)
	return l.learnDonors(ctx)
}

// sample returns the states of the first rows outside a fold, and of later ones that know a column
// which few of those did.
func (l *lesson) sample(fold, count int) (cues [][]float32) {
	cue, seen := make([]float32, l.width()), make([]int, len(l.columns))
	for i, row := range l.rows {
		wanted := len(cues) < count
		for j := 0; j < len(row) && !wanted; j++ {
			wanted = seen[j] < count/8 && l.columns[j].lo < l.columns[j].hi && !math.IsNaN(row[j])
		}
		if wanted && i%folds != fold {
			l.encode(cue, row)
			cues = append(cues, slices.Clone(cue))
			for j, value := range row {
				if !math.IsNaN(value) {
					seen[j]++
				}
			}
		}
	}
	return cues
}

// learnNetwork finds the ridge at which the folds' networks do best, and then learns from all folds.
func (l *lesson) learnNetwork(ctx context.Context) error {
	samples := make([][][]float32, len(l.networks))
	for fold := range samples {
		samples[fold], l.networks[fold] = l.sample(fold, networkRows), newNetwork(l.units)
	}
	rounds := min(max(4e5/(len(samples[0])*l.units+1), 1+128/(l.units+64)), 20)
	best, bestRidge := 0.0, ridges[0]
	for step, ridge := range ridges {
		last := slices.Clone(l.networks)
		err := parallel.For(ctx, l.options.Threads, len(last), 1, func(_, fold, _ int) error {
			l.networks[fold] = last[fold].refine(ctx, samples[fold], ridge, rounds)
			return nil
		})
		if err != nil {
			return err
		}
		plans, err := l.try(ctx, l.trials, nil, make([]plan, len(l.columns)))
		if err != nil {
			return err
		}
		if step > 0 && score(plans, 1e-7) >= best {
			l.networks = last
			break
		}
		best, bestRidge, l.plans = score(plans, 1e-7), ridge, plans
	}
	l.network = l.networks[0].refine(ctx, l.sample(-1, 4*networkRows), bestRidge, rounds)
	return ctx.Err()
}

// learnDonors keeps four times as many donors for as long as that does clearly better. So the time
// that a row takes stops growing with the table once more rows would add nothing.
func (l *lesson) learnDonors(ctx context.Context) error {
	// An index finds a row's own cell, whose other rows are like it even in the hidden columns, and
	// would flatter the trials. So a large table keeps those of the first fold apart, and a small one is scanned.
	var heldOut map[int]bool
	if len(l.rows) > mostScanned {
		heldOut = map[int]bool{}
		for _, t := range l.trials {
			heldOut[t.row] = t.row%folds == 0
		}
	}
	for count := fewestDonors; count <= mostDonors; count *= 4 {
		d, err := l.newDonors(ctx, l.rows[:min(count, len(l.rows))], heldOut)
		if err != nil {
			return err
		}
		plans, err := l.try(ctx, l.trials, d, l.plans)
		if err == nil && count == fewestDonors {
			err = l.tryFocuses(ctx, d, plans)
		}
		if err != nil || !improves(plans, l.plans) {
			return errors.Join(err, d.close())
		}
		l.plans, l.donors, d = plans, d, l.donors
		if err := d.close(); err != nil || count >= len(l.rows) {
			return err
		}
	}
	return nil
}

// tryFocuses gives a focus to each of plans that does much better with one. It costs a search of its own.
func (l *lesson) tryFocuses(ctx context.Context, d *donors, plans []plan) error {
	focuses, err := l.findFocuses(ctx)
	if err != nil {
		return err
	}
	drafts := make([]plan, len(plans))
	for j, focus := range focuses {
		drafts[j] = plan{focus: focus, skip: focus == nil || plans[j].exact}
	}
	// Few columns gain, so a part of the trials first rules out those that clearly do not.
	if len(l.rows) >= trialCells {
		var preview []trial
		for i := 0; i < len(l.trials); i += 6 {
			preview = append(preview, l.trials[i])
		}
		rough, err := l.try(ctx, preview, d, drafts)
		if err != nil {
			return err
		}
		for j := range drafts {
			drafts[j].skip = drafts[j].skip || rough[j].loss > 1.1*plans[j].loss
		}
	}
	focused, err := l.try(ctx, l.trials, d, drafts)
	for j, p := range focused {
		if !drafts[j].skip && p.beats(&plans[j]) {
			plans[j] = p
		}
	}
	return err
}
