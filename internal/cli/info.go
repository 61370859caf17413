package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).infoCommand) }

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info STORE",
		Short:   "Show a store's number of records, dimension and metric",
		Example: "  flymem info fashion.fly --json",
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.info(ctx, args[0]) }),
	}
}

func (a *app) info(ctx context.Context, dir string) error {
	info, err := flymem.Stat(dir)
	if err != nil {
		return err
	}
	fields := []field{{"count", info.Count}, {"dim", info.Dim}, {"metric", string(info.Metric)}}
	if info.Model != "" {
		fields = append(fields, field{"model", info.Model})
	}
	return a.writeSummary(ctx, fields...)
}
