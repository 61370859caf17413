package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/flymem/flymem/internal/decode"
)

func filled(cells [][]byte) (n int) {
	for _, cell := range cells {
		if len(cell) > 0 {
			n++
		}
	}
	return n
}

// isTitle reports whether the first of rows stands above a table of this width.
func (d dialect) isTitle(rows []sampleRow, width int) bool {
	cells := rows[0].cells
	if len(rows) == 1 || len(cells[0]) == 0 {
		return false
	}
	if kind := classify(cells[0]); kind.numeric() || kind == listCell || kind == missingCell {
		return false
	}
	aboveHeader := slices.ContainsFunc(rows[1:min(len(rows), fewRows)], func(row sampleRow) bool {
		return len(row.cells) == width && filled(row.cells) >= max(1, width-1) && !holdsNumbers(row.cells)
	})
	switch {
	case len(cells) == width && filled(cells) > 1:
		return aboveHeader && (cells[0][0] == '#' || 2*filled(cells) <= width)
	case len(cells) == width:
		return width > 1 || aboveHeader
	case cells[0][0] == '#' || filled(cells) == 1:
		return true
	case holdsNumbers(cells):
		return aboveHeader
	}
	// Anything else is a header, even of the wrong width, but for a sentence above spaced numbers.
	return aboveHeader || d.spaced() && len(cells) != width-1
}

func tallyRows(rows []sampleRow, width int) []tally {
	tallies := make([]tally, width)
	for _, row := range rows {
		if len(row.cells) == width {
			for i, cell := range row.cells {
				tallies[i][classify(cell)]++
			}
		}
	}
	return tallies
}

// namesAgain reports whether the row below a header is another: it has no numbers, and a different
// name above each of several in the next row.
func namesAgain(row, next [][]byte) bool {
	if len(row) != len(next) || holdsNumbers(row) {
		return false
	}
	names := map[string]bool{}
	for i, cell := range row {
		if classify(next[i]).numeric() {
			if classify(cell) != textCell || names[string(cell)] {
				return false
			}
			names[string(cell)] = true
		}
	}
	return len(names) > 2
}

// climbs reports whether a row has many numbers and each is above the last, as wavelengths are.
func climbs(cells [][]byte) bool {
	var values []float32
	for _, cell := range cells {
		if v, err := parseValue(bytes.Replace(cell, []byte(","), []byte("."), 1), '.'); err == nil && !isMissing(cell) {
			if len(values) > 0 && v <= values[len(values)-1] {
				return false
			}
			values = append(values, v)
		}
	}
	return len(values) >= 10
}

// hasHeader tells whether the first row names the columns, from how it differs from the rest.
func hasHeader(rows []sampleRow, width int, atEnd bool) (bool, error) {
	first := rows[0].cells
	if !holdsNumbers(first) && slices.ContainsFunc(first, func(c []byte) bool { return !isMissing(c) }) {
		return true, nil
	}
	below := tallyRows(rows[1:], width)
	var (
		name             []byte // text that heads a column of numbers
		numbers          int
		counts, rises    = true, true
		years            = true
		last             int
		wholes, fraction int // cells below the numbers
	)
	for i, cell := range first[:min(len(first), width)] {
		switch kind := classify(cell); {
		case kind.numeric():
			n, err := strconv.Atoi(string(cell))
			counts = counts && err == nil && n == numbers
			rises = rises && err == nil && (numbers == 0 || n > last)
			years = years && 1800 <= n && n <= 2200
			numbers, last = numbers+1, n
			wholes, fraction = wholes+below[i][integerCell], fraction+below[i].sum(pointCell, commaCell)
		case bytes.EqualFold(cell, []byte("id")) && i == 0:
			return true, nil
		case kind != missingCell && kind != listCell && below[i].known() > 0 && below[i].columnKind() != textColumn && below[i].columnKind() != otherColumn:
			name = cell
		}
	}
	counts = counts && numbers > 0
	indexed := len(first[0]) == 0 && below[0].known() > 0 && below[0][missingCell] == 0
	switch {
	case counts && len(rows) == 1 && numbers > 1 && !atEnd:
		return false, errNeedMore
	case len(rows) == 1:
		return false, nil
	case counts && indexed, counts && numbers > 1 && (name != nil || wholes == 0 || numbers >= 8 && fraction > 0):
		return true, nil
	case counts && numbers >= 32 && string(rows[1].cells[0]) != strconv.Itoa(numbers):
		return true, nil
	case name != nil:
		return false, lineError{rows[0].line, fmt.Errorf("%s is not a number, but other cells on its line are; correct it, or if the line names the columns use --header yes", quote(string(name)))}
	case counts && numbers > 2, rises && numbers > 1 && (years || wholes == 0 && len(rows)+min(numbers, 3) > 5),
		climbs(first) && !climbs(rows[1].cells):
		return false, lineError{rows[0].line, errors.New("these numbers could be a row or the columns' names; say which with --header no or --header yes")}
	}
	return false, nil
}

// decimalMark tells points from commas in the given columns.
func decimalMark(rows []sampleRow, columns []int, delimiter byte) (byte, error) {
	var seen, sure tally
	var doubt error
	for _, row := range rows {
		for _, i := range columns {
			if i >= len(row.cells) {
				continue
			}
			cell := row.cells[i]
			kind := classify(cell)
			seen[kind]++
			if sure[kind] > 0 || !maybeGrouped().Match(cell) {
				sure[kind]++
			} else if doubt == nil && (kind == commaCell) != (delimiter == ';') {
				doubt = lineError{row.line, fmt.Errorf("%s could be a fraction or thousands; for a fraction use --decimal %s, or else save the numbers ungrouped",
					quote(string(cell)), map[cellKind]string{pointCell: "point", commaCell: "comma"}[kind])}
			}
		}
	}
	switch {
	case sure[commaCell] > sure[pointCell]:
		return ',', nil
	case sure[pointCell] > 0:
		return '.', nil
	case doubt != nil && (seen[commaCell] > 0 || seen[integerCell] > 0):
		return 0, doubt
	case seen[commaCell] > 0:
		return ',', nil
	}
	return '.', nil
}

// readHeader names the columns, and returns the rows below any title and header.
func (t *table) readHeader(rows []sampleRow, setting string, atEnd bool) (_ []sampleRow, notes []string, err error) {
	for i, row := range rows {
		if len(row.cells) > maxColumns {
			return nil, nil, lineError{row.line, errManyColumns}
		}
		if names, ok := bytes.CutPrefix(row.text, []byte("# ")); ok && len(row.cells) > 1 && !holdsNumbers(row.cells) { // as numpy.savetxt writes a header
			if cells := t.split(names); len(cells) == len(rows[len(rows)/2].cells) {
				rows[i].cells = cells
			}
		}
	}
	width := usualWidth(rows)
	for top := rows[0]; t.isTitle(rows, width) && (setting != "no" || len(rows[0].cells) != width); {
		rows, notes = rows[1:], []string{"skipped the title " + quote(string(bytes.TrimRight(top.text, string(t.delimiter))))}
	}
	header := setting == "yes"
	if setting == "" {
		if header, err = hasHeader(rows, width, atEnd); err != nil {
			return nil, nil, err
		}
	}
	names := rows[0].cells
	if !header {
		for i := range width {
			t.columns = append(t.columns, column{name: strconv.Itoa(i)})
		}
		return rows, notes, nil
	}
	if len(rows) == 1 {
		return nil, nil, fmt.Errorf("%w of numbers below line %d", errNeedMore, rows[0].line)
	}
	if len(names) == width-1 { // R leaves its row names out of the header
		if names = append(names, nil); len(rows[1].cells[len(rows[1].cells)-1]) > 0 {
			names = slices.Insert(names[:width-1], 0, nil)
			notes = append(notes, "took the first column for row names, as the header is one short")
		}
	}
	for _, cell := range names {
		if t.spaced() {
			cell = bytes.Trim(cell, `"`)
		}
		name, err := decode.Text(unguard(cell))
		if err != nil {
			return nil, nil, lineError{rows[0].line, err}
		}
		t.columns = append(t.columns, column{name: name})
	}
	if t.columns[0].name == "" && slices.Contains(t.columns, column{name: "Unnamed: 0"}) { // pandas saved its index twice
		t.columns[0].name = "Unnamed: 0.new"
	}
	if len(rows) > 2 && namesAgain(rows[1].cells, rows[2].cells) {
		notes = append(notes, fmt.Sprintf("skipped a second header on line %d", rows[1].line))
		rows = slices.Delete(rows, 1, 2)
	}
	if setting == "" && holdsNumbers(names) {
		notes = append(notes, fmt.Sprintf("took line %d for a header (--header no reads it as a row)", rows[0].line))
	}
	return rows[1:], notes, nil
}
