package vecfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"golang.org/x/text/transform"
)

// CheckSheetPath refuses a name whose extension promises a format other than a text table.
func CheckSheetPath(path string) error {
	if format, err := OutputFormat(path); err == nil && format != "csv" && format != "tsv" {
		return errors.New("a filled table is text, so name it .csv, .tsv or .txt")
	}
	return nil
}

// WriteFile makes path hold the table as it was read, with each gap of a fillable column replaced
// by its value in filled, unless that is NaN. The delimiter changes only if path ends in .csv or
// .tsv and the table's own name did not; .gz and .zst compress. The file appears whole or not at all.
func (s *Sheet) WriteFile(ctx context.Context, path string, filled [][]float64) error {
	text, err := s.render(filled)
	if err = cmp.Or(err, CheckSheetPath(path)); err != nil {
		return errorAt(path, NoRow, err)
	}
	plain, _ := splitCompression(path)
	switch extension := strings.ToLower(filepath.Ext(plain)); {
	case extension == s.source:
	case extension == ".tsv" && s.delimiter != '\t':
		text = s.redelimit(text, '\t')
	case extension == ".csv" && (s.delimiter == '\t' || s.spaced()):
		text = s.redelimit(text, ',')
	}
	return replace(ctx, path, func(out io.Writer, _ string) error {
		encoded := transform.NewReader(bytes.NewReader(text), s.encoding.NewEncoder())
		if _, err := io.Copy(out, io.MultiReader(bytes.NewReader(s.marker), encoded)); err != nil {
			return errorAt(path, NoRow, err)
		}
		return nil
	})
}

func (s *Sheet) render(filled [][]float64) ([]byte, error) {
	if len(filled) != len(s.Values) {
		return nil, fmt.Errorf("%d rows do not fit a table of %d", len(filled), len(s.Values))
	}
	text, done := make([]byte, 0, len(s.text)+len(s.text)/2), 0
	for i, row := range filled {
		if len(row) != len(s.Columns) {
			return nil, fmt.Errorf("row %d has %d values, but the table has %d columns", i, len(row), len(s.Columns))
		}
		for j, value := range row {
			c := &s.Columns[j]
			if !math.IsNaN(s.Values[i][j]) || math.IsNaN(value) || !c.Fillable() {
				continue
			}
			if math.IsInf(value, 0) || c.Labels && (value < 0 || value >= float64(len(c.levels))) {
				return nil, fmt.Errorf("row %d: %w", i, inColumn(c.Name, fmt.Errorf("%v is not one of its values", value)))
			}
			gap, _ := s.typed(i, j)
			start := cap(s.text) - cap(gap) // both end where the text's memory does
			text, done = append(text, s.text[done:start]...), start+len(gap)
			if s.padded && j > 0 {
				text = append(text, ' ')
			}
			if c.Labels {
				text = append(text, c.levels[int(value)]...)
			} else {
				text = append(text, c.style.format(value, s.dialect, s.mark)...)
			}
		}
	}
	return append(text, s.text[done:]...), nil
}

// redelimit returns a table with another delimiter, and with quotes around the cells that hold it.
func (d dialect) redelimit(text []byte, delimiter byte) (out []byte) {
	for len(text) > 0 {
		_, end, used, err := d.cutRow(text, true)
		if err != nil || used == 0 {
			break
		}
		if end == 0 { // a row of empty cells
			end = len(bytes.TrimRight(text[:used], "\r\n"))
		}
		row := text[:end]
		for i := d.first(row); i <= len(row); {
			cell, next := d.cell(row, i)
			if bytes.IndexByte(cell, delimiter) >= 0 {
				cell = []byte(`"` + strings.ReplaceAll(string(cell), `"`, `""`) + `"`)
			} else if !d.spaced() {
				cell = row[i : next-1]
			}
			if out, i = append(out, cell...), next; i <= len(row) {
				out = append(out, delimiter)
			}
		}
		out, text = append(out, text[end:used]...), text[used:]
	}
	return append(out, text...)
}
