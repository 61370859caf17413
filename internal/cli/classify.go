package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).classifyCommand) }

func (a *app) classifyCommand() *cobra.Command {
	var label string
	command := &cobra.Command{
		Use:     "classify TRAIN TEST",
		Short:   "Label rows by the class to which they are least novel",
		Long:    `Learn the labels of TRAIN in one pass (FlyNN), and predict one for each row of TEST.`,
		Example: `  flymem classify known.csv new.csv --label species`,
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.classify(ctx, args[0], args[1], label) }),
	}
	command.Flags().StringVar(&label, "label", "", "take TRAIN's labels from `COLUMN`")
	_ = command.MarkFlagRequired("label") // it exists
	a.inputFlags(command)
	a.outputFlag(command)
	return command
}

func (a *app) classify(ctx context.Context, train, test, label string) error {
	classifier, err := a.trainClassifier(ctx, train, label)
	if err != nil {
		return err
	}
	out := results[flyhash.Prediction]{app: a, table: newTable("id", "label", "novelty"),
		appendJSON: func(b []byte, name string, p flyhash.Prediction) []byte {
			return appendObject(b, []field{{"id", name}, {"label", p.Label}, {"novelty", p.Novelty}})
		},
		addRows: func(t *table, name string, p flyhash.Prediction) {
			t.addText(name)
			t.addText(p.Label)
			t.addMeasure(p.Novelty)
		},
		addToFile: func(w *vecfile.Writer, c *chunk, i int, p flyhash.Prediction) error {
			return w.WriteRow([]any{c.name(i), p.Label, p.Novelty}, nil, nil)
		},
	}
	return out.during(ctx, vecfile.WriteOptions{Head: []string{"id", "label", "novelty"}}, func() error {
		return a.readRows(ctx, test, "classifying", func(c *chunk) error {
			predictions, err := classifier.Predict(ctx, c.vectors(), a.threads)
			if err != nil {
				return err
			}
			return out.write(ctx, c, predictions)
		})
	})
}

// trainClassifier also makes later files match the columns that it learned from.
func (a *app) trainClassifier(ctx context.Context, path, label string) (classifier *flyhash.Classifier, err error) {
	var columns []string
	err = a.readRows(ctx, path, "training", func(c *chunk) error {
		rows, labels, place := c.vectors(), make([]string, len(c.records)), slices.Index(c.layout.Columns, label)
		columns = slices.DeleteFunc(slices.Clone(c.layout.Columns), func(name string) bool { return name == label })
		for i, record := range c.records {
			switch value := record.Meta[label]; {
			case place >= 0 && rows[i][place] == rows[i][place]: // a number, and not NaN
				labels[i] = string(encode.Measure(nil, float64(rows[i][place])))
				rows[i] = slices.Concat(rows[i][:place], rows[i][place+1:])
			case value != nil:
				labels[i] = fmt.Sprint(value)
			case label == c.layout.ID:
				labels[i] = record.ID
			default:
				return &flymem.RowError{Row: i, Err: fmt.Errorf("no label in a column called %q", label)}
			}
		}
		if classifier == nil {
			circuit, err := flyhash.NewDetector(len(rows[0]), 0)
			if err == nil {
				classifier, err = flyhash.NewClassifier(circuit, flyhash.ClassifierOptions{})
			}
			if err != nil {
				return err
			}
		}
		return classifier.Train(ctx, rows, labels, a.threads)
	})
	if err == nil && classifier == nil {
		err = fmt.Errorf("%s: there are no rows", path)
	}
	a.layout.Columns = columns
	a.input.Columns = slices.DeleteFunc(a.input.Columns, func(name string) bool { return name == label })
	return classifier, err
}
