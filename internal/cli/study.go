package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/experiment"
	"github.com/flymem/flymem/vecfile"
)

// A study is the result of an experiment, in each form that it can be asked for.
type study struct {
	text    []byte    // for reading
	objects []any     // for JSON
	rows    [][]field // for any other table: at least one, all with the same names
	picture experiment.Picture
}

// studyFlag gives command -o FILE for writeStudy.
func (a *app) studyFlag(command *cobra.Command) {
	parse := func(path string) (string, error) {
		if format, err := vecfile.OutputFormat(path); (err != nil || format == "npy") && !isPicturePath(path) {
			return "", errors.New("the name must end in .csv, .tsv, .jsonl, .json or .parquet, or for a picture in .png or .svg")
		}
		return path, nil
	}
	command.Flags().VarP(checked(&a.output, parse), "output", "o", "write to `FILE`: .csv, .tsv, .jsonl, .json or .parquet; or also draw a .png or .svg")
}

func isPicturePath(path string) bool { return experiment.CheckPicturePath(path) == nil }

// writeStudy writes a study to the file of -o or, if there is none or it is a picture, to standard output.
func (a *app) writeStudy(ctx context.Context, s study) error {
	var lines [][]byte
	for _, object := range s.objects {
		line, err := json.Marshal(object)
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	if a.output != "" && !isPicturePath(a.output) {
		return a.writeStudyFile(ctx, lines, s.rows)
	}
	// The picture comes first, since a closed pipe ends the command without complaint.
	var unsaved error
	if a.output != "" {
		unsaved = s.picture.Save(a.output)
	}
	if a.json {
		s.text = append(bytes.Join(lines, []byte("\n")), '\n')
	}
	return cmp.Or(unsaved, a.write(ctx, s.text))
}

func (a *app) writeStudyFile(ctx context.Context, lines [][]byte, rows [][]field) error {
	return a.writeFile(ctx, vecfile.WriteOptions{Head: namesOf(rows[0])}, func(w *vecfile.Writer) error {
		if strings.HasPrefix(w.Format(), "json") {
			for _, line := range lines {
				if err := w.WriteJSON(line); err != nil {
					return err
				}
			}
			return nil
		}
		for _, row := range rows {
			var values []any
			for _, f := range row {
				values = append(values, f.value)
			}
			if err := w.WriteRow(values, nil, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

func namesOf(fields []field) (names []string) {
	for _, f := range fields {
		names = append(names, f.name)
	}
	return names
}

// tableOf lays rows out under the names of their fields.
func tableOf(rows [][]field) []byte {
	if len(rows) == 0 {
		return nil
	}
	t := newTable(namesOf(rows[0])...)
	for _, f := range slices.Concat(rows...) {
		switch v := f.value.(type) {
		case nil:
			t.addText("")
		case float64:
			t.addText(strconv.FormatFloat(v, 'g', 3, 64))
		default:
			t.addText(fmt.Sprint(v))
		}
	}
	return t.flush(nil)
}

// unlessZero returns nil for a figure that is 0 where there is none.
func unlessZero(v float64) any {
	if v == 0 {
		return nil
	}
	return v
}
