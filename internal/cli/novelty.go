package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/internal/novelty"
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
	watcher, err := novelty.New(options, a.threads)
	if err != nil {
		return err
	}
	return out.during(ctx, vecfile.WriteOptions{Columns: []string{"novelty"}}, func() error {
		return a.readRows(ctx, path, "scoring", func(c *chunk) error {
			novelties, err := watcher.Observe(ctx, c.vectors())
			if err != nil {
				return err
			}
			return out.write(ctx, c, novelties)
		})
	})
}
