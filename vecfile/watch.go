package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
)

// A check sees each record of a text file in order, and finds what no row shows by itself.
type check func(record Record, line int) error

// watchText guards a layout told from the first few rows of a pipe. It fails once a column taken
// for text proves to be numbers that began with a bad cell.
func (t *table) watchText(tallies []tally, p plan) check {
	type watched struct {
		lead  int // numbers less other cells
		first error
	}
	columns := map[string]*watched{}
	var names []string
	for _, i := range p.meta {
		if tallies[i].columnKind() == textColumn {
			names = append(names, label(t.columns, i))
			columns[label(t.columns, i)] = &watched{}
		}
	}
	return func(record Record, line int) error {
		for _, name := range names {
			w := columns[name]
			switch cell, ok := record.Meta[name].(string); {
			case !ok:
			case isNumber(bytes.TrimSpace([]byte(cell)), t.mark):
				if w.lead++; w.lead > 0 && w.first != nil {
					return w.first
				}
			default:
				if w.lead--; w.first == nil {
					w.first = fmt.Errorf("on line %d, %w", line, inColumn(name, notNumber([]byte(cell))))
				}
			}
		}
		return nil
	}
}

var (
	totalLabel = pattern(`^(?i:(grand |sub)?totals?|sum):?$`)
	errTotals  = errors.New("this row is the total of those above it, not a record; remove it")
)

// watchTotals fails at a spreadsheet's row of sums, which its id or first column calls a total.
func watchTotals(first string, dim int) check {
	sums, rows := make([]float64, dim), 0
	return func(record Record, _ int) error {
		name, _ := record.Meta[first].(string)
		isTotal := rows > 1 && (totalLabel().MatchString(record.ID) || totalLabel().MatchString(name))
		for i, value := range record.Vector {
			if isTotal && math.Abs(sums[i]-float64(value)) > 1e-3*(1+math.Abs(sums[i])) {
				isTotal = false
			}
			sums[i] += float64(value)
		}
		if rows++; isTotal {
			return errTotals
		}
		return nil
	}
}
