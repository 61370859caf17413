// Package novelty scores a stream of rows whose units are not known beforehand.
package novelty

import (
	"context"
	"errors"
	"slices"

	"github.com/flymem/flymem/flyhash"
)

const (
	// leastWindow is the default horizon, and the fewest rows that settled receptors are tuned to.
	leastWindow = 1024
	// replayRows is how many rows a new filter is shown at a time.
	replayRows = 4096
)

// Watcher is a filter behind receptors that follow the stream. They are tuned after 1, 2, 4…
// rows and then once a window, and each time a new filter is shown the last window again.
// It is not safe for concurrent use.
type Watcher struct {
	circuit *flyhash.Circuit
	options flyhash.FilterOptions
	threads int

	receptors *flyhash.Receptors
	filter    *flyhash.Filter
	recent    [][]float32 // at most two windows
	due       int         // the length of recent at the next tuning
}

// New returns a Watcher to which every row is novel.
func New(options flyhash.FilterOptions, threads int) (*Watcher, error) {
	circuit, err := flyhash.NewFilterCircuit(flyhash.Responses, 0)
	if err != nil {
		return nil, err
	}
	filter, err := flyhash.NewFilter(circuit, options)
	return &Watcher{circuit: circuit, options: options, threads: threads, filter: filter}, err
}

// Observe returns the novelty of each row in turn, and makes it familiar.
func (w *Watcher) Observe(ctx context.Context, rows [][]float32) (novelties []float64, err error) {
	for len(rows) > 0 {
		if len(w.recent) == w.due {
			if err := w.tune(ctx, rows[:1]); err != nil {
				return nil, err
			}
		}
		next := rows[:min(len(rows), w.due-len(w.recent))]
		more, err := w.show(ctx, next)
		if bad, ok := errors.AsType[*flyhash.RowError](err); ok {
			bad.Row += len(novelties)
		}
		if err != nil {
			return nil, err
		}
		for _, row := range next {
			w.recent = append(w.recent, slices.Clone(row))
		}
		novelties, rows = append(novelties, more...), rows[len(next):]
	}
	return novelties, nil
}

// Novelty returns what Observe would for each row if it came next, and observes none.
func (w *Watcher) Novelty(ctx context.Context, rows [][]float32) ([]float64, error) {
	if len(w.recent) == 0 {
		return slices.Repeat([]float64{1}, len(rows)), nil
	}
	if len(w.recent) == w.due {
		if err := w.tune(ctx, nil); err != nil {
			return nil, err
		}
	}
	responses, err := w.receptors.Respond(ctx, rows, w.threads)
	if err != nil {
		return nil, err
	}
	return w.filter.NoveltyBatch(ctx, responses, w.threads)
}

// History returns the rows that decide all later scores, and how many of them the receptors are tuned to.
func (w *Watcher) History() (rows [][]float32, tuned int) { return slices.Clone(w.recent), w.due / 2 }

// Resume takes a new Watcher to where the one that gave a History was.
func (w *Watcher) Resume(ctx context.Context, rows [][]float32, tuned int) error {
	for _, row := range rows[:tuned] {
		w.recent = append(w.recent, slices.Clone(row))
	}
	w.due = tuned
	_, err := w.Observe(ctx, rows[tuned:])
	return err
}

// tune takes the recent rows as its sample, or first if there are none yet. An error changes nothing.
func (w *Watcher) tune(ctx context.Context, first [][]float32) (err error) {
	next := *w
	next.recent = slices.Clone(w.recent[max(len(w.recent)-max(w.options.Horizon, leastWindow), 0):])
	next.due = max(2*len(next.recent), 1)
	sample := next.recent
	if len(sample) == 0 {
		sample = first
	}
	if w.receptors == nil {
		next.receptors, err = flyhash.NewReceptors(sample, 0)
	} else {
		next.receptors, err = w.receptors.Retune(sample)
	}
	if err != nil {
		return err
	}
	if next.filter, err = flyhash.NewFilter(w.circuit, w.options); err != nil {
		return err
	}
	for rows := range slices.Chunk(next.recent, replayRows) {
		if _, err := next.show(ctx, rows); err != nil {
			return err
		}
	}
	*w = next
	return nil
}

func (w *Watcher) show(ctx context.Context, rows [][]float32) ([]float64, error) {
	responses, err := w.receptors.Respond(ctx, rows, w.threads)
	if err != nil {
		return nil, err
	}
	return w.filter.ObserveBatch(ctx, responses, w.threads)
}
