package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/fill"
	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).fillCommand) }

func (a *app) fillCommand() *cobra.Command {
	var missing []string
	command := &cobra.Command{
		Use:   "fill TABLE",
		Short: "Fill the gaps in a table",
		Long: `Write a copy of TABLE, a CSV or other text table, with its gaps filled from what the
rest of it shows. Every other cell stays as it was typed. It needs no store.

Empty cells, NA, N/A, #N/A and NaN are gaps. Columns of integers and categories get
valid values only. Keys, timestamps and free text are never made up, and a gap that
nothing explains is left as it is.

The report gives each column's error on known cells that were hidden and filled
again, beside that of filling them with the mean or the commonest category.`,
		Example: `  flymem fill readings.csv -o filled.csv
  flymem fill survey.csv -o filled.csv --missing '?' --missing -999`,
		Args: operands,
		RunE: a.run(func(ctx context.Context, args []string) error { return a.fill(ctx, args[0], missing) }),
	}
	parse := func(path string) (string, error) { return path, vecfile.CheckSheetPath(path) }
	command.Flags().VarP(checked(&a.output, parse), "output", "o", "write the filled table to `FILE`")
	command.Flags().StringArrayVar(&missing, "missing", nil, "another `VALUE` that stands for a gap; may be repeated")
	a.inputFlags(command)
	command.Flag("array").Hidden, command.Flag("transpose").Hidden = true, true // which suit no table
	_ = command.MarkFlagRequired("output")                                      // which exists
	return command
}

func (a *app) fill(ctx context.Context, path string, missing []string) error {
	var sheet *vecfile.Sheet
	if err := interruptible(ctx, func() (err error) {
		sheet, err = a.readSheet(ctx, path, missing)
		return err
	}); err != nil {
		return err
	}
	options := fill.Options{Kinds: make([]fill.Kind, len(sheet.Columns)), Threads: a.threads}
	for j, column := range sheet.Columns {
		if column.Labels {
			options.Kinds[j] = fill.Category
		} else if column.Kind == vecfile.IntegerColumn {
			options.Kinds[j] = fill.Integer
		}
	}
	model, err := fill.Learn(ctx, sheet.Values, options)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = model.Close() }() // it holds nothing to keep
	filled, reports, err := model.Fill(ctx, sheet.Values)
	if err != nil {
		return err
	}
	if err := sheet.WriteFile(ctx, a.output, filled); err != nil {
		return err
	}
	return a.write(context.WithoutCancel(ctx), a.fillReport(sheet.Columns, reports))
}

func (a *app) readSheet(ctx context.Context, path string, missing []string) (*vecfile.Sheet, error) {
	options := a.input
	options.Threads = a.threads
	if path == "-" {
		return vecfile.ReadSheet(ctx, "standard input", a.stdin, options, missing...)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read from
	return vecfile.ReadSheet(ctx, path, file, options, missing...)
}

// fillReport has a line of JSON for each column, or else a table.
func (a *app) fillReport(columns []vecfile.SheetColumn, reports []fill.Report) (b []byte) {
	t, filled, left := newTable("column", "kind", "filled", "left", "error", "error of mean", "note"), 0, 0
	for j, column := range columns {
		r := reports[j]
		if !column.Fillable() {
			r = fill.Report{Left: column.Gaps, Error: math.NaN(), Baseline: math.NaN()}
		}
		filled, left = filled+r.Filled, left+r.Left
		if a.json {
			b = append(appendObject(b, []field{{"column", column.Name}, {"kind", column.Kind}, {"filled", r.Filled}, {"left", r.Left},
				{"error", r.Error}, {"mean_error", r.Baseline}, {"explained", r.Explained}}), '\n')
			continue
		}
		t.addText(column.Name)
		t.addText(column.Kind)
		t.addInt(r.Filled)
		t.addInt(r.Left)
		t.addText(errorText(r.Error, column.Labels))
		t.addText(errorText(r.Baseline, column.Labels))
		t.addText(whyLeft(column, r))
	}
	if a.json {
		return b
	}
	return fmt.Appendf(t.flush(b), "filled %s, left %d\n", counted(filled, "cell"), left)
}

func errorText(v float64, isShare bool) string {
	switch {
	case math.IsNaN(v):
		return ""
	case isShare:
		return fmt.Sprintf("%.0f%% wrong", 100*v)
	case v >= 1000 && v < 1e12:
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func whyLeft(column vecfile.SheetColumn, r fill.Report) string {
	switch {
	case r.Left == 0 || column.Kind == vecfile.UnusedColumn:
		return ""
	case !column.Fillable():
		return "never made up"
	case math.IsNaN(r.Error):
		return "too little to go by"
	case r.Baseline == 0 && !r.Explained:
		return "it never varies"
	case !r.Explained:
		return "no other column explains it"
	}
	return "those rows lack what explains it"
}
