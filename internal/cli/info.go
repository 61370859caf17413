package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).infoCommand) }

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "info STORE",
		Short:       "Show a store's number of records, dimension, metric and columns",
		Example:     "  flymem info fashion.fly --json",
		Args:        operands,
		Annotations: takesCollections,
		RunE:        a.run(func(ctx context.Context, args []string) error { return a.info(ctx, args[0]) }),
	}
}

func (a *app) info(ctx context.Context, dir string) error {
	info, err := a.stat(ctx, dir)
	if err != nil {
		return err
	}
	fields := []field{{"count", info.Count}, {"dim", info.Dim}, {"metric", string(info.Metric)}}
	if info.Model != "" {
		fields = append(fields, field{"model", info.Model})
	}
	if columns := info.Layout.Columns; len(columns) > 0 && a.json {
		fields = append(fields, field{"columns", columns})
	} else if len(columns) > 0 {
		fields = append(fields, field{"columns", listed(columns)})
	}
	fields = append(fields, a.scaleFields(info.Scales)...)
	if p := vecfile.Picture(info.Layout.Picture); p.Width > 0 && a.json {
		fields = append(fields, pictureField(p))
	} else if p.Width > 0 {
		fields = append(fields, field{"picture", pictureText(p)})
	}
	return a.writeSummary(ctx, fields...)
}
