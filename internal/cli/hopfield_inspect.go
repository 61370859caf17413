package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/vecfile"
)

func (a *app) inspectCommand() *cobra.Command {
	var weights bool
	var seed uint64
	command := &cobra.Command{
		Use:   "inspect NET",
		Short: "Show how well a network holds each pattern",
		Long: `Describe NET, and then each pattern:

  unstable    how many of its units an update would change
  noise       the most flipped units, as a share, from which 9 cues in 10 come back
  rival       the pattern most like it or like its inverse, with their overlap
  confusable  whether the two are much more alike than random patterns`,
		Example: `  flymem hopfield inspect letters.hop
  flymem hopfield inspect bits.hop --weights -o weights.npy`,
		Args: func(command *cobra.Command, args []string) error {
			if weights != (a.output != "") {
				return errors.New("--weights and -o FILE go together")
			}
			return operands(command, args)
		},
		RunE: a.run(func(ctx context.Context, args []string) error {
			network, err := hopfield.Load(ctx, args[0])
			if err != nil {
				return err
			}
			if weights {
				return a.writeWeights(ctx, network)
			}
			return a.inspect(ctx, network, seed)
		}),
	}
	command.Flags().BoolVar(&weights, "weights", false, "write the weights to the file of -o instead, a row for each unit")
	command.Flags().Uint64Var(&seed, "seed", 0, "pick the noise by the number `N`")
	a.outputFlag(command)
	return command
}

func (a *app) inspect(ctx context.Context, network *hopfield.Network, seed uint64) error {
	standings, err := network.Inspect(ctx)
	if err != nil {
		return err
	}
	tolerances, err := network.Tolerances(ctx, seed)
	if err != nil {
		return err
	}
	rows := [][]field{}
	for p, s := range standings {
		rows = append(rows, []field{
			{"id", s.ID}, {"stable", s.Unstable == 0}, {"unstable", s.Unstable}, {"noise", tolerances[p]},
			{"rival", s.Rival}, {"overlap", s.Overlap}, {"confusable", s.Confusable},
		})
	}
	if a.json {
		return a.writeSummary(ctx, append(networkFields(network), field{"standings", rows})...)
	}
	if err := errors.Join(a.writeSummary(ctx, networkFields(network)...), a.write(ctx, []byte("\n"))); err != nil {
		return err
	}
	return a.write(ctx, tableOf(rows))
}

func (a *app) writeWeights(ctx context.Context, network *hopfield.Network) error {
	weights, thresholds, err := network.Weights()
	if err != nil {
		return err
	}
	return a.writeFile(ctx, vecfile.WriteOptions{Head: []string{"threshold"}}, func(w *vecfile.Writer) (err error) {
		for unit := 0; unit < len(weights) && err == nil; unit++ {
			err = w.WriteRow([]any{thresholds[unit]}, weights[unit], nil)
		}
		return err
	})
}
