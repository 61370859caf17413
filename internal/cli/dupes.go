package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/internal/result"
	"github.com/flymem/flymem/pictures"
	"github.com/flymem/flymem/vecfile"
)

// sheetAcross is the most pictures of a group that a contact sheet has in one line.
const sheetAcross = 12

func init() { register((*app).dupesCommand) }

func (a *app) dupesCommand() *cobra.Command {
	var options flymem.DupesOptions
	command := &cobra.Command{
		Use:   "dupes STORE",
		Short: "List the records that are copies of each other",
		Long: `List the groups of copies in STORE, each around the record to keep: the largest
picture, or else the oldest record. Each copy is within the distance shown of the
one to keep, so groups never chain. Nothing is deleted.

By default a copy lies far nearer than the store's distinct records do, and a
picture is one if it differs only by size, compression or brightness. Pictures
whose files are gone are left out.

With -o, CSV and Parquet have a row for each copy, and PNG has a line for each
group, with the one to keep first.`,
		Example: `  flymem dupes photos.fly
  flymem dupes photos.fly -o sheet.png
  flymem dupes notes.fly --within 0.02 --json`,
		Args: operands,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.readingWhere(ctx, args[0], options.Where, options.Params, inFolder(func(memory *flymem.Memory) error {
				return a.dupes(ctx, memory, options)
			}))
		}),
	}
	command.Flags().Func("within", "count as copies all records within this `DISTANCE`", func(text string) error {
		within, err := strconv.ParseFloat(text, 64)
		if err != nil || !encode.Finite(within) || within < 0 {
			return errors.New("must be a number, 0 or more")
		}
		options.Within = &within
		return nil
	})
	whereFlags(command, &options.Where, &options.Params)
	a.outputFlag(command)
	output := command.Flag("output")
	output.Usage = strings.Replace(output.Usage, ".npy, ", "", 1)
	return command
}

func (a *app) dupes(ctx context.Context, memory *flymem.Memory, options flymem.DupesOptions) error {
	format, _ := vecfile.OutputFormat(a.output)
	if format == "npy" {
		return fmt.Errorf("%s: npy cannot hold groups; use .csv, .jsonl, .parquet or .png", a.output)
	}
	groups, leftOut, err := pictures.Dupes(ctx, memory, options)
	if err != nil {
		return err
	}
	a.bar.clear()
	if len(leftOut) > 0 {
		a.complain(fmt.Sprintf("left out %s whose files are gone or have changed: %s", counted(len(leftOut), "record"), listed(leftOut)))
	}
	switch {
	case len(groups) == 0 && format == "png":
		a.complain("no copies, so nothing was drawn")
		return nil
	case len(groups) == 0 && format == "" && !a.json:
		a.complain("no copies")
		return nil
	case format == "png":
		return a.drawGroups(ctx, memory, groups)
	}
	out := results[flymem.Group]{
		app: a, appendJSON: appendGroup, addRows: addGroup, addToFile: writeGroup,
		table: newTable("keep", "dupe", "distance", "within"),
	}
	keeps := &chunk{records: make([]flymem.Record, len(groups))}
	return out.during(ctx, a.writeOptions("keep", "dupe", "distance", "within"), func() error { return out.write(ctx, keeps, groups) })
}

func appendGroup(b []byte, _ string, g flymem.Group) []byte {
	b = encode.String(append(b, `{"keep":`...), g.Keep)
	b = result.Measure(append(b, `,"within":`...), g.Within)
	return append(encode.Array(append(b, `,"dupes":`...), g.Dupes, result.Hit), '}')
}

func addGroup(t *table, _ string, g flymem.Group) {
	for _, hit := range g.Dupes {
		t.addText(g.Keep)
		t.addText(hit.ID)
		t.addMeasure(hit.Distance)
		t.addMeasure(g.Within)
	}
}

func writeGroup(w *vecfile.Writer, _ *chunk, _ int, g flymem.Group) error {
	for _, hit := range g.Dupes {
		if err := w.WriteRow([]any{g.Keep, hit.ID, hit.Distance, g.Within}, nil, hit.Meta); err != nil {
			return err
		}
	}
	return nil
}

// drawGroups starts each line with the record to keep. A large group takes several.
func (a *app) drawGroups(ctx context.Context, memory *flymem.Memory, groups []flymem.Group) error {
	options := a.writeOptions("ids", "distances")
	for _, g := range groups {
		options.Across = min(max(options.Across, 1+len(g.Dupes)), sheetAcross)
	}
	return a.writeFile(ctx, options, func(w *vecfile.Writer) error {
		for _, g := range groups {
			for copies := range slices.Chunk(g.Dupes, options.Across-1) {
				keep, err := memory.Get(ctx, g.Keep)
				if err == nil {
					err = drawBeside(ctx, w, memory, keep.Vector, copies, options.Across-1)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
