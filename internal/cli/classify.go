package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).classifyCommand) }

func (a *app) classifyCommand() *cobra.Command {
	var label string
	command := &cobra.Command{
		Use:   "classify TRAIN TEST",
		Short: "Label rows by the class to which they are least novel",
		Long: `Learn the labels of TRAIN in one pass (FlyNN), and predict one for each row of TEST.
Each column counts in units of its spread in TRAIN.`,
		Example: `  flymem classify known.csv new.csv --label species`,
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.classify(ctx, args[0], args[1], label) }),
	}
	command.Flags().StringVar(&label, "label", "", "take TRAIN's labels from `COLUMN`: its name or, without a header, its number from 0")
	_ = command.MarkFlagRequired("label") // it exists
	a.inputFlags(command)
	a.outputFlag(command)
	return command
}

func (a *app) classify(ctx context.Context, train, test, label string) error {
	rows, labels, numbered, err := a.readLabelled(ctx, train, label)
	if err != nil {
		return err
	}
	inputs := len(rows[0])
	receptors, classifier, err := a.trainClassifier(ctx, rows, labels)
	if err != nil {
		return fmt.Errorf("%s: %w", train, err)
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
			rows := c.vectors()
			for i, row := range rows {
				if numbered >= 0 && len(row) == inputs+1 { // it has labels too
					rows[i] = slices.Concat(row[:numbered], row[numbered+1:])
				}
			}
			responses, err := receptors.Respond(ctx, rows, a.threads)
			if err != nil {
				return err
			}
			predictions, err := classifier.Predict(ctx, responses, a.threads)
			if err != nil {
				return err
			}
			return out.write(ctx, c, predictions)
		})
	})
}

// readLabelled also makes later files match the columns of its rows. If the file names no
// columns and label is the number of one of its rows' values, numbered is that, and otherwise -1.
func (a *app) readLabelled(ctx context.Context, path, label string) (rows [][]float32, labels []string, numbered int, err error) {
	var columns []string
	numbered = -1
	err = a.readRows(ctx, path, "reading", func(c *chunk) error {
		place := slices.Index(c.layout.Columns, label)
		if n, err := strconv.Atoi(label); err == nil && n >= 0 && n < len(c.records[0].Vector) &&
			len(c.layout.Columns)+len(a.input.Columns)+len(c.records[0].Meta) == 0 && c.records[0].ID == "" {
			place, numbered = n, n
		}
		columns = slices.DeleteFunc(slices.Clone(c.layout.Columns), func(name string) bool { return name == label })
		for i, record := range c.records {
			row, name := slices.Clone(record.Vector), ""
			switch value := record.Meta[label]; {
			case place >= 0 && math.Abs(float64(row[place])) >= 1<<24:
				return &flymem.RowError{Row: i, Err: errors.New("the label is too long a number to keep exactly; name the other columns with --columns")}
			case place >= 0:
				name = strconv.FormatFloat(float64(row[place]), 'f', -1, 32)
				row = slices.Delete(row, place, place+1)
			case value != nil:
				name = fmt.Sprint(value)
			case label == c.layout.ID:
				name = record.ID
			}
			if name == "" {
				return &flymem.RowError{Row: i, Err: fmt.Errorf("no label in a column called %q", label)}
			}
			rows, labels = append(rows, row), append(labels, name)
		}
		return nil
	})
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf("%s: there are no rows", path)
	}
	a.layout.Columns = columns
	a.input.Columns = slices.DeleteFunc(a.input.Columns, func(name string) bool { return name == label })
	return rows, labels, numbered, err
}

func (a *app) trainClassifier(ctx context.Context, rows [][]float32, labels []string) (*flyhash.Receptors, *flyhash.Classifier, error) {
	receptors, err := flyhash.NewReceptors(rows, 0)
	if err != nil {
		return nil, nil, err
	}
	circuit, err := flyhash.NewClassifierCircuit(flyhash.Responses, 0)
	if err != nil {
		return nil, nil, err
	}
	classifier, err := flyhash.NewClassifier(circuit, flyhash.ClassifierOptions{})
	advance := progress.Start(ctx, "training", len(rows))
	for first := 0; first < len(rows) && err == nil; first += chunkRows {
		end := min(first+chunkRows, len(rows))
		var responses [][]float32
		if responses, err = receptors.Respond(ctx, rows[first:end], a.threads); err == nil {
			err = classifier.Train(ctx, responses, labels[first:end], a.threads)
		}
		advance(end - first)
	}
	return receptors, classifier, err
}
