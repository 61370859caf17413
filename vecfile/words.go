package vecfile

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/flymem/flymem/internal/decode"
)

// Word vectors are lines of a token and its values, divided by spaces. word2vec and fastText put
// the numbers of rows and of values on a line above them, and GloVe does not.

// openWords returns nil if rows are not word vectors.
func openWords(s *scanner, d dialect, rows []sampleRow, options Options) (*text, error) {
	forced := options.Format == "glove" || options.Format == "word2vec"
	if !forced && (options.Format != "" || options.Header == "yes" || options.ID != "" || len(options.Columns) > 0) {
		return nil, nil
	}
	if len(rows[0].cells) > maxColumns {
		return nil, lineError{rows[0].line, errManyColumns}
	}
	layout := Layout{Format: "GloVe", ID: "token", Dim: usualWidth(rows) - 1}
	if first := rows[0].cells; len(first) == 2 && len(rows) > 1 {
		count, _ := strconv.Atoi(string(first[0]))
		dim, _ := strconv.Atoi(string(first[1]))
		if count > 0 && dim > 0 && (dim > 1 && len(rows[1].cells) > 2 || classify(rows[1].cells[0]) == textCell) {
			layout.Format, layout.Rows, layout.Dim, rows, forced = "word2vec", count, dim, rows[1:], true
		}
	}
	if !forced && !looksLikeWords(rows, layout.Dim) {
		return nil, nil
	}
	switch {
	case layout.Dim < 1:
		return nil, errNoColumns
	case layout.Dim > MaxDim:
		return nil, tooWide(layout.Dim)
	}
	cut := d.cutRow
	if layout.Rows > 0 {
		cut = counted(cut, layout.Rows)
	}
	return &text{Layout: layout, scanner: s, cutter: cut, parse: parseWord}, s.skipTo(rows[0].line, d.cutRow)
}

// looksLikeWords reports whether the first line ends in dim numbers, and most start with text.
func looksLikeWords(rows []sampleRow, dim int) bool {
	first := rows[0].cells
	if dim < 1 || len(first) <= dim || string(first[0]) == "id" {
		return false
	}
	for _, cell := range first[len(first)-dim:] {
		if !isNumber(cell, '.') {
			return false
		}
	}
	tokens := 0
	for _, row := range rows {
		if kind := classify(row.cells[0]); !kind.numeric() && kind != missingCell {
			tokens++
		}
	}
	return 2*tokens > len(rows)
}

// counted makes a cutter fail at the end unless it has cut this many records.
func counted(next cutter, claimed int) cutter {
	seen := 0
	return func(data []byte, atEnd bool) (start, end, used int, err error) {
		if len(data) == 0 && atEnd {
			if seen != claimed {
				return 0, 0, 0, fmt.Errorf("the first line claims %d rows, but the file holds %d", claimed, seen)
			}
			return 0, 0, 0, nil
		}
		if start, end, used, err = next(data, atEnd); end > start {
			seen++
		}
		return start, end, used, err
	}
}

// parseWord takes the values from the end of the line, since the token may hold spaces.
func parseWord(row []byte, vector []float32) (record Record, err error) {
	rest := bytes.TrimRight(row, " \t")
	var value []byte
	for at := len(vector) - 1; at >= 0; at-- {
		start := len(rest)
		for start > 0 && !isBlank(rest[start-1]) {
			start--
		}
		if start == 0 {
			return record, fmt.Errorf("the line is not a token and %d values", len(vector))
		}
		value = rest[start:]
		if vector[at], err = parseValue(value, '.'); err != nil {
			return record, fmt.Errorf("value %d of %d: %w", at, len(vector), err)
		}
		for rest = rest[:start-1]; len(rest) > 1 && isBlank(rest[len(rest)-1]); {
			rest = rest[:len(rest)-1]
		}
	}
	// A token may end in a number, as "route 66" does, but not in one that looks like the values.
	if at := bytes.LastIndexAny(rest, " \t"); at > 0 {
		if kind := classify(rest[at+1:]); kind == pointCell || kind == integerCell && classify(value) == integerCell {
			return record, fmt.Errorf("the line has more than %d values", len(vector))
		}
	}
	record.ID, err = decode.Text(rest)
	return record, err
}
