package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).noveltyCommand) }

func (a *app) noveltyCommand() *cobra.Command {
	var options flyhash.FilterOptions
	command := &cobra.Command{
		Use:   "novelty FILE",
		Short: "Score how new each row of a stream is",
		Long: `Score each row as it arrives, from 0 for one just seen to 1 for one unlike any
seen lately. Each column counts in units of its own recent spread.`,
		Example: `  flymem novelty readings.csv --horizon 5000`,
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.novelty(ctx, args[0], options) }),
	}
	command.Flags().Var(checked(&options.Horizon, parseCount), "horizon", "forget a row over the next `N` (default 1024)")
	a.inputFlags(command)
	a.outputFlag(command)
	return command
}

func (a *app) novelty(ctx context.Context, path string, options flyhash.FilterOptions) error {
	out := results[float64]{app: a, table: newTable("id", "novelty"),
		appendJSON: func(b []byte, name string, novelty float64) []byte {
			return append(encode.Measure(append(encode.String(append(b, `{"id":`...), name), `,"novelty":`...), novelty), '}')
		},
		addRows: func(t *table, name string, novelty float64) { t.addText(name); t.addMeasure(novelty) },
		addToFile: func(w *vecfile.Writer, c *chunk, i int, novelty float64) error {
			return w.WriteRow([]any{c.name(i)}, []float32{float32(novelty)}, nil)
		},
	}
	circuit, err := flyhash.NewFilterCircuit(flyhash.Responses, 0)
	if err != nil {
		return err
	}
	w := watcher{circuit: circuit, options: options, threads: a.threads}
	return out.during(ctx, vecfile.WriteOptions{Columns: []string{"novelty"}}, func() error {
		return a.readRows(ctx, path, "scoring", func(c *chunk) error {
			novelties, err := w.score(ctx, c.vectors())
			if err != nil {
				return err
			}
			return out.write(ctx, c, novelties)
		})
	})
}

// leastWindow is the default horizon, and the fewest rows that settled receptors are tuned to.
const leastWindow = 1024

// watcher is a filter behind receptors that follow the stream. They are tuned after 1, 2, 4…
// rows and then once a window, and each time a new filter is shown the last window again.
type watcher struct {
	circuit *flyhash.Circuit
	options flyhash.FilterOptions
	threads int

	receptors *flyhash.Receptors
	filter    *flyhash.Filter
	recent    [][]float32 // at most two windows
	due       int         // the length of recent at the next tuning
}

func (w *watcher) score(ctx context.Context, rows [][]float32) (novelties []float64, err error) {
	for len(rows) > 0 {
		if len(w.recent) == w.due {
			if err := w.tune(ctx, rows[:1]); err != nil {
				return nil, err
			}
		}
		next := rows[:min(len(rows), w.due-len(w.recent))]
		more, err := w.observe(ctx, next)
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

// tune takes the recent rows as its sample, or first if there are none yet.
func (w *watcher) tune(ctx context.Context, first [][]float32) (err error) {
	w.recent = slices.Delete(w.recent, 0, max(len(w.recent)-max(w.options.Horizon, leastWindow), 0))
	w.due = max(2*len(w.recent), 1)
	sample := w.recent
	if len(sample) == 0 {
		sample = first
	}
	if w.receptors, err = flyhash.NewReceptors(sample, 0); err != nil {
		return err
	}
	w.filter, err = flyhash.NewFilter(w.circuit, w.options)
	for i := 0; i < len(w.recent) && err == nil; i += chunkRows {
		_, err = w.observe(ctx, w.recent[i:min(i+chunkRows, len(w.recent))])
	}
	return err
}

func (w *watcher) observe(ctx context.Context, rows [][]float32) ([]float64, error) {
	responses, err := w.receptors.Respond(ctx, rows, w.threads)
	if err != nil {
		return nil, err
	}
	return w.filter.ObserveBatch(ctx, responses, w.threads)
}
