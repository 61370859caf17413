package vecfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/flymem/flymem/internal/decode"
)

// cutRecord is cutRow without comments: lines that start with # and are no row of the table.
func (t *table) cutRecord(data []byte, atEnd bool) (start, end, used int, err error) {
	start, end, used, err = t.cutRow(data, atEnd)
	if end > 0 && data[0] == '#' {
		if cells := t.split(data[:end]); len(cells) == 1 && len(t.columns) > 1 || string(cells[0]) == "#" && t.spaced() {
			end = 0
		}
	}
	return start, end, used, err
}

func (t *table) wrongWidth(row []byte) error {
	return fmt.Errorf("the row has %d cells, but the table has %d columns", len(t.split(row)), len(t.columns))
}

func (t *table) parse(row []byte, vector []float32) (record Record, err error) {
	i := t.first(row)
	quick := t.mark != t.delimiter
	for column, slot := range t.slots {
		if i > len(row) {
			return record, t.wrongWidth(row)
		}
		if slot >= 0 && quick {
			if value, end, ok := decode.Decimal(row, i, t.mark); ok {
				if end < len(row) && row[end] == t.delimiter && !t.spaced() {
					vector[slot], i = value, end+1
					continue
				}
				if next, ok := t.after(row, end); ok {
					vector[slot], i = value, next
					continue
				}
			}
		}
		if t.padded && column > 0 && i < len(row) && row[i] == ' ' {
			i++
		}
		var cell []byte
		cell, i = t.cell(row, i)
		if err := t.parseCell(cell, column, vector, &record); err != nil {
			if filled(t.split(row)) > len(t.columns) {
				return record, t.wrongWidth(row)
			}
			return record, inColumn(label(t.columns, column), err)
		}
	}
	return record, t.checkRest(row, i)
}

// checkRest refuses a row that holds anything from row[i] on, after its last column.
func (t *table) checkRest(row []byte, i int) error {
	for i <= len(row) {
		var cell []byte
		if cell, i = t.cell(row, i); !isMissing(bytes.TrimSpace(cell)) {
			return t.wrongWidth(row)
		}
	}
	return nil
}

func (t *table) parseCell(cell []byte, column int, vector []float32, record *Record) (err error) {
	if t.spaced() && len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' { // as R writes text
		cell = cell[1 : len(cell)-1]
	}
	switch slot := t.slots[column]; slot {
	case slotDropped:
	case slotID:
		record.ID, err = decode.Text(unguard(cell))
	case slotVector:
		err = fillVector(vector, bytes.TrimSpace(cell))
	case slotMeta:
		var value any
		value, err = metaValue(cell, t.kinds[column], t.mark)
		record.setMeta(t.keys[column], value)
	default:
		if vector[slot], err = parseValue(cell, t.mark); err != nil {
			err = errors.New(err.Error() + adviceFor(bytes.TrimSpace(cell), t.mark))
		}
	}
	return err
}

// adviceFor says what to do about a cell that is nearly a number.
func adviceFor(cell []byte, mark byte) string {
	switch kind := classify(cell); {
	case kind == commaCell && mark == '.':
		return " with a decimal point; see --decimal"
	case kind == pointCell && mark == ',':
		return " with a decimal comma; see --decimal"
	case kind == dressedCell:
		return "; save plain numbers, or leave the column out with --columns"
	}
	return ""
}
