package vecfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/flymem/flymem/internal/naming"
)

var errCountsRows = errors.New("the first column counts the rows; make it the id with --id 0, or keep it in the vector with --id none")

// doubtRoles fails if a vector made of columns may well lack one, or have one too many.
func (t *table) doubtRoles(rows []sampleRow, tallies []tally, p plan, options Options) error {
	if options.ID == "" && t.slots[0] >= 0 && t.columns[0].name == "0" && countsRows(rows, tallies) {
		return errCountsRows
	}
	if len(options.Expected) > 0 {
		return nil
	}
	// Beside a numbered run, a column is metadata even if it is all numbers.
	stem, _, numbered := naming.Stem(t.columns[p.values[0]].name)
	last, _, _ := naming.Stem(t.columns[p.values[len(p.values)-1]].name)
	run := numbered && len(p.values) > 1 && stem == last && stem != ""
	for _, i := range p.meta {
		c := t.columns[i]
		own, _, _ := naming.Stem(c.name)
		inRun := run && own == stem && (i < p.values[len(p.values)-1] || tallies[i].numbers() > 0)
		mixed := !run && !c.marked() && 4*tallies[i].numbers() >= tallies[i].known()
		if c.kind != textColumn || i < p.values[0] || !inRun && !mixed {
			continue
		}
		at := slices.IndexFunc(rows, func(row sampleRow) bool { return i < len(row.cells) && classify(row.cells[i]) >= markCell })
		return lineError{rows[at].line, fmt.Errorf("%w; correct it, or if the column is text name the vector's with --columns",
			inColumn(label(t.columns, i), notNumber(rows[at].cells[i])))}
	}
	return nil
}

// countsRows reports whether the first column is an index, from 0 or 1, beside a column of fractions.
func countsRows(rows []sampleRow, tallies []tally) bool {
	first, _ := strconv.Atoi(string(rows[0].cells[0]))
	for i, row := range rows {
		if string(row.cells[0]) != strconv.Itoa(first+i) {
			return false
		}
	}
	return (first == 0 || first == 1) && len(rows) >= fewRows &&
		slices.ContainsFunc(tallies, func(t tally) bool { return t.sum(pointCell, commaCell) > 0 })
}
