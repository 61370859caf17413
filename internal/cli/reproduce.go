package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/experiment"
)

func init() { register((*app).reproduceCommand) }

func (a *app) reproduceCommand() *cobra.Command {
	var (
		chosen  experiment.Reproduction
		options experiment.Options
	)
	command := &cobra.Command{
		Use:   "reproduce NAME",
		Short: "Repeat an experiment from a paper",
		Long: `Repeat an experiment, and print its protocol and the published figures beside the
measured ones. Nothing is downloaded: public data come from a folder that you name.

NAME is one of:
`,
		Example: `  flymem reproduce flyhash --data datasets -o flyhash.png`,
		Args: func(command *cobra.Command, args []string) (err error) {
			if err = operands(command, args); err == nil {
				chosen, err = experiment.Find(args[0])
			}
			return err
		},
		RunE: a.run(func(ctx context.Context, _ []string) error {
			options.Threads = a.threads
			return a.reproduce(ctx, chosen, options)
		}),
	}
	for _, r := range experiment.Reproductions() {
		command.Long += fmt.Sprintf("\n  %-10s %s", r.Name, r.About)
		command.ValidArgs = append(command.ValidArgs, r.Name)
	}
	command.Flags().StringVar(&options.Data, "data", "", "read data sets from the folder `PATH` (default: $FLYMEM_DATA)")
	a.studyFlag(command)
	return command
}

func (a *app) reproduce(ctx context.Context, r experiment.Reproduction, options experiment.Options) error {
	report, err := r.Run(ctx, options)
	if err != nil {
		return err
	}
	result := study{text: []byte(report.String()), objects: []any{report}, picture: report.Picture}
	for _, f := range report.Figures {
		result.rows = append(result.rows, []field{
			{"figure", f.Name}, {"published", f.Published}, {"measured", f.Measured}, {"deviation", unlessZero(f.Deviation)},
		})
	}
	return a.writeStudy(ctx, result)
}
