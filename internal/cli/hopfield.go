package cli

import (
	"github.com/spf13/cobra"

	"github.com/flymem/flymem/hopfield"
)

func init() { register((*app).hopfieldCommand) }

func (a *app) hopfieldCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hopfield",
		Short: "Train, recall from and study Hopfield networks",
		Example: `  flymem hopfield train letters/ -o letters.hop
  flymem hopfield recall letters.hop smudged.png -o restored.png`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.trainCommand(), a.networkRecallCommand(), a.inspectCommand(), a.capacityCommand())
	return command
}

// ruleFlags gives command the flags that tune a rule.
func ruleFlags(command *cobra.Command, options *hopfield.Options) {
	flags := command.Flags()
	flags.Var(choice((*string)(&options.States), string(hopfield.PlusMinus), string(hopfield.ZeroOne)),
		"states", "the dynamics, whatever the file holds: `pm1|01` (default: pm1)")
	flags.BoolVar(&options.Clip, "clip", false, "hebb: keep only the sign of each weight")
	flags.Var(checked(&options.Degree, parseCount), "degree", "dense: the power `N` in the energy (default: 3)")
	flags.Float64Var(&options.Beta, "beta", 0, "exponential, modern, sparsemax: the sharpness `B`")
	flags.Var(checked(&options.Winners, parseCount), "winners", "willshaw, bcpnn: keep `K` units on")
}

func ruleNames() (names []string) {
	for _, rule := range hopfield.Rules() {
		names = append(names, string(rule))
	}
	return names
}

func networkFields(network *hopfield.Network) []field {
	options := network.Options()
	return []field{
		{"rule", string(options.Rule)}, {"states", string(options.States)},
		{"units", network.Units()}, {"patterns", len(network.IDs())}, {"bytes", network.Bytes()},
	}
}
