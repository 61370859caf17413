package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/experiment"
	"github.com/flymem/flymem/hopfield"
)

type sweep struct {
	options  experiment.CapacityOptions
	tuning   hopfield.Options
	rules    []string
	recipe   recipe
	patterns string
}

func (a *app) capacityCommand() *cobra.Command {
	var s sweep
	command := &cobra.Command{
		Use:   "capacity",
		Short: "Measure how many patterns each rule holds",
		Long: `Train networks at each load (patterns for each unit), and recall from cues with each
share of units flipped. Ranges are 95% confidence intervals; --json and -o give all.

  exact     the share of cues that end on their own pattern
  overlap   of the answer with that pattern, from -1 to 1
  spurious  the share that rest on neither a pattern nor its inverse
  nearest   the share that picking the nearest pattern would get right
  bits      recalled for each weight
  theory    the load that theory gives the rule, for random patterns`,
		Example: `  flymem hopfield capacity --neurons 200
  flymem hopfield capacity --neurons 256 --rule hebb,mpf --noise 0.1 -o capacity.png
  flymem hopfield capacity --patterns letters/ --rule projection -o capacity.csv`,
		Args: func(command *cobra.Command, args []string) (err error) {
			if s.options.Units == 0 && s.patterns == "" {
				return errors.New("capacity needs --neurons N or --patterns FILE")
			}
			for _, name := range s.rules {
				if s.tuning.Rule, err = hopfield.ParseRule(name); err != nil {
					return err
				}
				s.options.Rules = append(s.options.Rules, s.tuning)
			}
			return operands(command, args)
		},
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.capacity(ctx, s) }),
	}
	flags := command.Flags()
	flags.Var(checked(&s.options.Units, parseCount), "neurons", "use random patterns of `N` units")
	flags.StringVar(&s.patterns, "patterns", "", "sample the patterns from `FILE` instead")
	flags.StringSliceVar(&s.rules, "rule", []string{"hebb", "storkey", "projection"}, "measure these `RULES`")
	flags.Float64SliceVar(&s.options.Loads, "load", nil, "try these `LOADS` (default: 0.05 to 1)")
	flags.Float64SliceVar(&s.options.Noises, "noise", nil, "flip these `SHARES` of units (default: 0,0.1)")
	flags.Lookup("load").DefValue, flags.Lookup("noise").DefValue = "", "" // or help shows "[]" too
	flags.Var(checked(&s.options.Networks, parseCount), "networks", "train `N` networks at each load (default: 10)")
	flags.Var(checked(&s.options.Cues, parseCount), "cues", "try at most `N` patterns in each (default: 50)")
	flags.Uint64Var(&s.options.Seed, "seed", 0, "pick patterns and noise by the number `N`")
	a.studyFlag(command)
	ruleFlags(command, &s.tuning)
	s.recipe.flags(command)
	a.inputFlags(command)
	return command
}

func (a *app) capacity(ctx context.Context, s sweep) (err error) {
	if s.patterns != "" {
		rule := hopfield.Modern // unless some rule needs them binary
		if slices.ContainsFunc(s.options.Rules, func(o hopfield.Options) bool { return !o.Rule.Real() }) {
			rule = hopfield.Auto
		}
		if s.options.Patterns, _, err = a.readPatterns(ctx, []string{s.patterns}, &s.recipe, rule, 0); err != nil {
			return err
		}
	}
	s.options.Threads = a.threads
	curves, err := experiment.Capacity(ctx, s.options)
	if err != nil {
		return err
	}
	result := study{picture: curves.Plot()}
	var shown [][]field
	for _, p := range curves {
		result.objects, result.rows = append(result.objects, p), append(result.rows, pointFields(p))
		mean := func(e experiment.Estimate) string { return fmt.Sprintf("%.3f", e.Mean) }
		shown = append(shown, []field{
			{"rule", p.Rule}, {"states", p.States}, {"noise", p.Noise}, {"load", p.Load}, {"patterns", p.Patterns},
			{"exact", fmt.Sprintf("%.3f (%.2f-%.2f)", p.Exact.Mean, p.Exact.Low, p.Exact.High)},
			{"overlap", mean(p.Overlap)}, {"spurious", mean(p.Spurious)}, {"nearest", mean(p.Nearest)},
			{"bits", mean(p.BitsPerWeight)}, {"bytes", p.Bytes}, {"theory", unlessZero(p.Theory)},
		})
	}
	result.text = tableOf(shown)
	return a.writeStudy(ctx, result)
}

// pointFields has the names that JSON gives a point, with a column for each end of an interval.
func pointFields(p experiment.CapacityPoint) []field {
	interval := func(name string, e experiment.Estimate) []field {
		return []field{{name, e.Mean}, {name + "_low", e.Low}, {name + "_high", e.High}}
	}
	return slices.Concat(
		[]field{
			{"rule", string(p.Rule)}, {"states", string(p.States)}, {"units", p.Units},
			{"patterns", p.Patterns}, {"load", p.Load}, {"noise", p.Noise},
		},
		interval("exact", p.Exact), interval("close", p.Close), interval("overlap", p.Overlap),
		interval("spurious", p.Spurious), interval("nearest", p.Nearest), interval("bits_per_weight", p.BitsPerWeight),
		[]field{{"bytes", p.Bytes}, {"theory_load", unlessZero(p.Theory)}},
	)
}
