package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/result"
	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).searchCommand) }

func (a *app) searchCommand() *cobra.Command {
	var options flymem.SearchOptions
	command := &cobra.Command{
		Use:   "search STORE QUERIES",
		Short: "Find the records nearest to each query",
		Long: `Find the records in STORE that are nearest to each row of the file QUERIES.

A query without an id is named by its row, from 0. Hits come nearest first, and
their distances are exact even when the search is not.

With -o, CSV and Parquet have a row for each hit, npy has a row of ids for each
query, and PNG shows each query beside its hits.`,
		Example: `  flymem search fashion.fly t10k-images-idx3-ubyte.gz
  flymem search notes.fly questions.csv -o hits.csv
  flymem search notes.fly questions.csv --where 'year >= 2020' --within 0.3
  flymem search notes.fly - -k 3 --json < question.npy`,
		Args:        operands,
		Annotations: takesCollections,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.readingWhere(ctx, args[0], options.Where, options.Params, func(memory backend) error {
				return a.search(ctx, memory, args[1], options)
			})
		}),
	}
	searchFlags(command, &options)
	narrowingFlags(command, &options)
	exactFlag(command, &options.Exact)
	a.partialFlag(command)
	a.outputFlag(command)
	return command
}

func (a *app) search(ctx context.Context, memory backend, path string, options flymem.SearchOptions) error {
	return a.writeHits(ctx, memory, options.K, func(out *results[[]flymem.Hit]) error {
		return a.readQueries(ctx, path, "searching", options.K, func(c *chunk) ([][]flymem.Hit, error) {
			hits, err := memory.SearchBatch(ctx, c.vectors(), options)
			if err != nil {
				return nil, err
			}
			return hits, out.write(ctx, c, hits)
		})
	})
}

// writeHits gives find the place where up to k hits for each query go.
func (a *app) writeHits(ctx context.Context, memory backend, k int, find func(*results[[]flymem.Hit]) error) error {
	if format, _ := vecfile.OutputFormat(a.output); k == 0 && (format == "npy" || format == "png") {
		return fmt.Errorf("%s has a fixed number of hits for each query, so --within needs -k too", a.output)
	}
	file, err := a.hitFile(ctx, memory, k)
	if err != nil {
		return err
	}
	out := &results[[]flymem.Hit]{
		app: a, appendJSON: result.Hits, addRows: addHits, addToFile: file.add,
		table: newTable("query", "rank", "id", "distance", "meta"),
	}
	return out.during(ctx, file.options, func() error { return find(out) })
}

func addHits(t *table, query string, hits []flymem.Hit) {
	for i, hit := range hits {
		t.addText(query)
		t.addInt(i + 1)
		t.addText(hit.ID)
		t.addMeasure(hit.Distance)
		t.addMeta(hit.Meta)
	}
}
