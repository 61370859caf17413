package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/hopfield"
)

// listedUnstable is how many unstable patterns training explains.
const listedUnstable = 10

type training struct {
	options hopfield.Options
	recipe  recipe
	path    string
	add     bool
}

func (a *app) trainCommand() *cobra.Command {
	t := training{options: hopfield.Options{Rule: hopfield.Auto}}
	command := &cobra.Command{
		Use:   "train PATTERNS...",
		Short: "Store patterns in a network",
		Long: `Store the rows of each file, or pictures, in the network of -o, and say whether all
are stable. Rows hold 0 and 1, or -1 and 1. Pictures become black and white.

  auto                 keeps every pattern stable, however alike they are
  hebb                 the rule of 1982
  storkey, projection  pairwise weights that hold more
  mpf                  minimum probability flow, which holds the most of those
  dense, exponential   sharper energies, which keep the patterns themselves
  modern, sparsemax    for real values, and grey or colour pictures
  willshaw, bcpnn      for patterns with few units on`,
		Example: `  flymem hopfield train letters/ -o letters.hop --size 32x32
  flymem hopfield train bits.csv -o bits.hop --rule hebb --states 01`,
		Args: func(command *cobra.Command, args []string) error {
			if t.path == "" {
				return errors.New("train needs -o NET")
			}
			return operands(command, args)
		},
		RunE: a.run(func(ctx context.Context, args []string) error { return a.train(ctx, args, t) }),
	}
	command.Flags().StringVarP(&t.path, "output", "o", "", "save the network as `NET`")
	command.Flags().Var(choice((*string)(&t.options.Rule), ruleNames()...), "rule", "learn by `RULE`")
	command.Flags().BoolVar(&t.add, "add", false, "add to the network in NET, by its own rule")
	ruleFlags(command, &t.options)
	t.recipe.flags(command)
	for _, name := range []string{"rule", "states", "clip", "degree", "beta", "winners", "size", "threshold"} {
		command.MarkFlagsMutuallyExclusive("add", name)
	}
	return command
}

func (a *app) train(ctx context.Context, paths []string, t training) (err error) {
	var network *hopfield.Network
	units := 0
	if t.add {
		if network, t.recipe, err = loadNetwork(ctx, t.path); err != nil {
			return err
		}
		t.options, units = network.Options(), network.Units()
	}
	patterns, ids, err := a.readPatterns(ctx, paths, &t.recipe, t.options.Rule, units)
	if err != nil {
		return err
	}
	if !t.add {
		text, _ := json.Marshal(t.recipe) // it holds only text and finite numbers
		t.options.Meta = map[string]string{recipeKey: string(text)}
		if network, err = hopfield.New(len(patterns[0]), t.options); err != nil {
			return err
		}
	}
	offered := len(network.IDs()) + len(patterns)
	if err := network.Store(ctx, patterns, ids...); err != nil {
		return err
	}
	unstable, err := network.Unstable(ctx)
	if err != nil {
		return err
	}
	if err := network.Save(t.path); err != nil {
		return err
	}
	fields, held := networkFields(network), len(network.IDs())
	if replaced := offered - held; replaced > 0 {
		fields = append(fields, field{"replaced", replaced})
	}
	return a.writeTraining(ctx, append(fields, field{"stable", held - len(unstable)}), unstable, network.Options().Winners)
}

func (a *app) writeTraining(ctx context.Context, fields []field, unstable []hopfield.Standing, winners int) error {
	if a.json {
		rows := [][]field{}
		for _, s := range unstable {
			rows = append(rows, []field{{"id", s.ID}, {"why", whyUnstable(s, winners)}})
		}
		return a.writeSummary(ctx, append(fields, field{"unstable", rows})...)
	}
	for _, s := range unstable[:min(len(unstable), listedUnstable)] {
		fields = append(fields, field{"unstable", s.ID + ": " + whyUnstable(s, winners)})
	}
	if len(unstable) > 0 {
		fields = append(fields, field{"advice", "--rule auto keeps binary patterns stable; flymem hopfield inspect lists all"})
	}
	return a.writeSummary(ctx, fields...)
}

func whyUnstable(s hopfield.Standing, winners int) string {
	cause := "of crosstalk from the other patterns"
	if s.Confusable {
		cause = fmt.Sprintf("it is too like %s (overlap %.2f)", s.Rival, s.Overlap)
	}
	if winners > 0 {
		cause += fmt.Sprintf(", or because it does not have just %d on", winners)
	}
	return fmt.Sprintf("%d of its units would change, because %s", s.Unstable, cause)
}
