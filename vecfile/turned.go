package vecfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// turned reads each column of a text file as a record, for which it holds all the numbers.
type turned struct {
	Layout
	ids    []string // nil if the columns have no names
	rows   [][]float32
	vector []float32
	column int
}

// openTurned names each record by its column's header, and each value by its row's id or, failing
// that, by the only other column if that is text.
func openTurned(t *text, expected []string) (decoder, error) {
	d := &turned{ids: t.Columns}
	var names []column
	for {
		record, err := t.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if len(d.rows) == MaxDim {
			return nil, fmt.Errorf("with --transpose, a record would be over the limit of %d values", MaxDim)
		}
		name := record.ID
		if t.ID == "" && len(t.Meta) == 1 {
			name, _ = record.Meta[t.Meta[0]].(string)
		}
		if name != "" {
			names = append(names, column{name: name})
		}
		d.rows = append(d.rows, slices.Clone(record.Vector))
	}
	d.Layout = Layout{Format: t.Format, Dim: len(d.rows), Rows: t.Dim, Confirmed: true, Notes: append(t.Notes, "transposed")}
	if d.ids != nil {
		d.ID = "the header"
	}
	named := len(names) == len(d.rows)
	if len(t.Meta) > 0 && (t.ID != "" || !named) {
		d.Notes = append(d.Notes, "left out "+quoteAll(t.Meta))
	}
	if named {
		if err := d.name(names, expected); err != nil {
			return nil, err
		}
	}
	d.vector = make([]float32, d.Dim)
	return d, nil
}

// name keeps the names of the values, and puts the values in the order that a store expects.
func (d *turned) name(names []column, expected []string) error {
	if len(expected) == 0 {
		all := plan{id: noColumn}
		for i := range names {
			all.values = append(all.values, i)
		}
		d.Columns = all.describe(d.Format, names).Columns
		return nil
	}
	p, err := planColumns(names, Options{ID: NoID, Expected: expected})
	if err != nil {
		return err
	}
	var rows [][]float32
	for _, i := range p.values {
		rows = append(rows, d.rows[i])
	}
	d.rows, d.Dim, d.Columns = rows, len(rows), p.describe(d.Format, names).Columns
	return nil
}

func (d *turned) layout() Layout { return d.Layout }

func (d *turned) next() (record Record, _ error) {
	if d.column == d.Rows {
		return record, io.EOF
	}
	for i, row := range d.rows {
		d.vector[i] = row[d.column]
	}
	if d.ids != nil {
		record.ID = d.ids[d.column]
	}
	d.column++
	record.Vector = d.vector
	return record, nil
}
