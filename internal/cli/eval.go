package cli

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).evalCommand) }

func (a *app) evalCommand() *cobra.Command {
	var options flymem.SearchOptions
	command := &cobra.Command{
		Use:   "eval STORE QUERIES",
		Short: "Measure the accuracy and speed of search",
		Long: `Search STORE for each row of the file QUERIES, with the index and exactly.

  accuracy   the share of the true k nearest that the index found
  qps        queries a second with the index, on all the cores in use
  exact_qps  queries a second when comparing with every record`,
		Example: `  flymem eval fashion.fly t10k-images-idx3-ubyte.gz
  flymem eval notes.fly questions.npy --accuracy 0.95 --threads 1`,
		Args: operands,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.readingWhere(ctx, args[0], options.Where, options.Params, inFolder(func(memory *flymem.Memory) error {
				return a.eval(ctx, memory, args[0], args[1], options)
			}))
		}),
	}
	searchFlags(command, &options)
	narrowingFlags(command, &options)
	return command
}

func (a *app) eval(ctx context.Context, memory *flymem.Memory, dir, path string, options flymem.SearchOptions) error {
	indexed := timedSearch{memory: memory, options: options}
	exact := indexed
	exact.options.Exact = true
	queries, wanted, found := 0, 0, 0.0
	err := a.readQueries(ctx, path, "measuring", options.K, func(c *chunk) ([][]flymem.Hit, error) {
		hits, err := indexed.run(ctx, c)
		if err != nil {
			return nil, err
		}
		truth, err := exact.run(ctx, c)
		if err != nil {
			return nil, err
		}
		n := 0
		for _, each := range truth {
			n += len(each)
		}
		queries, wanted = queries+len(hits), wanted+n
		found += flymem.Accuracy(hits, truth) * float64(n)
		return truth, nil
	})
	if err != nil {
		return err
	}
	if wanted == 0 && options.Where == "" && options.Within == nil {
		return fmt.Errorf("%s: the store is empty", dir)
	}
	if wanted == 0 {
		return fmt.Errorf("%s: no query has a hit, so there is nothing to measure", dir)
	}
	fields := []field{
		{"accuracy", math.Round(found/float64(wanted)*1e6) / 1e6},
		{"qps", indexed.rate(queries)},
		{"exact_qps", exact.rate(queries)},
		{"queries", queries},
	}
	if options.K > 0 {
		fields = append(fields, field{"k", options.K})
	}
	return a.writeSummary(ctx, fields...)
}

// timedSearch adds up the time that one kind of search takes.
type timedSearch struct {
	memory  *flymem.Memory
	options flymem.SearchOptions
	elapsed time.Duration
}

func (s *timedSearch) run(ctx context.Context, c *chunk) ([][]flymem.Hit, error) {
	queries := c.vectors()
	if c.first == 0 { // whatever a store prepares on first use is not part of its speed
		if _, err := s.memory.SearchBatch(ctx, queries[:1], s.options); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	hits, err := s.memory.SearchBatch(ctx, queries, s.options)
	s.elapsed += time.Since(start)
	return hits, err
}

// rate returns queries a second, to one decimal place. A coarse clock may have seen no time pass.
func (s *timedSearch) rate(queries int) float64 {
	return math.Round(10*float64(queries)/max(s.elapsed, time.Microsecond).Seconds()) / 10
}
