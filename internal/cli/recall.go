package cli

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/result"
	"github.com/flymem/flymem/vecfile"
)

// previewItems is how much of a vector, or of a list of rivals, a table shows.
const previewItems = 4

func init() { register((*app).recallCommand) }

func (a *app) recallCommand() *cobra.Command {
	var options flymem.RecallOptions
	var mask string
	command := &cobra.Command{
		Use:   "recall STORE CUES",
		Short: "Restore stored records from partial or noisy cues",
		Long: `Restore a record of STORE from each row of the file CUES. In a cue, NaN, an empty
cell, null or a transparent pixel means "unknown", and distances are measured over
the known values only.

  match      one record is clearly the nearest
  ambiguous  others are almost as near; they are listed as rivals
  unknown    nothing stored is near enough, so no record is given

The margin is the second nearest distance over the nearest. It is inf (null in
JSON) if the cue fits exactly or there is no second record. The table shows how
each vector starts; --json and -o give all of it.

Up to half of a picture may be damaged without being marked. For one picture,
-o writes the stored original at its full size, or fails if there is none.`,
		Example: `  flymem recall photos.fly torn.jpg -o whole.png
  flymem recall readings.fly gaps.npy --blend --json`,
		Args:        operands,
		Annotations: takesCollections,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.readingWhere(ctx, args[0], options.Where, options.Params, func(memory backend) error {
				return a.recall(ctx, memory, args[1], mask, options)
			})
		}),
	}
	command.Flags().BoolVar(&options.Blend, "blend", false, "keep the known values; fill gaps from nearby records")
	command.Flags().StringVar(&mask, "mask", "", "treat as unknown what is not 0 in `FILE`, or is white in a picture")
	whereFlags(command, &options.Where, &options.Params)
	exactFlag(command, &options.Exact)
	a.outputFlag(command)
	return command
}

func (a *app) recall(ctx context.Context, memory backend, path, mask string, options flymem.RecallOptions) error {
	out := results[flymem.Answer]{
		app: a, appendJSON: result.Answer, addRows: addAnswer, addToFile: writeAnswer,
		table: newTable("cue", "status", "id", "distance", "margin", "rivals", "vector", "meta"),
	}
	restores := a.restoresPicture(path) && !options.Blend
	work := func() error {
		return a.readCues(ctx, path, mask, func(c *chunk) error {
			answers, err := a.recallChunk(ctx, memory, c, options)
			if err == nil {
				err = out.write(ctx, c, answers)
			}
			if err != nil || !restores {
				return err
			}
			return a.restorePicture(ctx, memory, c.file, answers[0])
		})
	}
	if restores {
		return work()
	}
	return out.during(ctx, a.writeOptions("cue", "status", "id", "distance", "margin", "rivals"), work)
}

// writeAnswer keeps a row for every cue, so one that recalls nothing gives a vector of unknowns.
func writeAnswer(w *vecfile.Writer, c *chunk, i int, answer flymem.Answer) error {
	head := []any{c.name(i), string(answer.Status), answer.ID, answer.Distance, answer.Margin, nil}
	if len(answer.Rivals) > 0 {
		rivals := make([]string, len(answer.Rivals))
		for j, rival := range answer.Rivals {
			rivals[j] = rival.ID
		}
		head[5] = rivals
	}
	if answer.Status == flymem.Unknown {
		head[2], answer.Vector = nil, slices.Repeat([]float32{float32(math.NaN())}, len(c.records[i].Vector))
	}
	return w.WriteRow(head, answer.Vector, answer.Meta)
}

func addAnswer(t *table, cue string, answer flymem.Answer) {
	t.addText(cue)
	t.addText(string(answer.Status))
	t.addText(answer.ID)
	t.addMeasure(answer.Distance)
	t.addMeasure(answer.Margin)
	t.addText(preview(answer.Rivals, func(hit flymem.Hit) string { return hit.ID }))
	t.addText(preview(answer.Vector, func(v float32) string { return strconv.FormatFloat(float64(v), 'g', 4, 32) }))
	t.addMeta(answer.Meta)
}

func preview[T any](items []T, format func(T) string) string {
	shown := make([]string, 0, previewItems+1)
	for _, item := range items[:min(len(items), previewItems)] {
		shown = append(shown, format(item))
	}
	if len(items) > previewItems {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ",")
}
