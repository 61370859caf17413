package vecfile

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/flymem/flymem/internal/parquet"
)

func isParquet(head []byte) bool { return hasMagic(head, parquet.Magic+"\x15") }

// parquetTable decodes a Parquet file, with a cursor on each column that has a role.
type parquetTable struct {
	Layout
	left    int
	vectors interface{ next() ([]float32, error) }
	id      *parquetField // or nil
	meta    []*parquetField
}

func openParquet(src *source) (decoder, error) {
	if src.options.Transpose {
		return nil, errors.New("--transpose does not apply to Parquet; transpose the table before saving it")
	}
	in, err := src.takeWhole()
	if err != nil {
		return nil, err
	}
	file, err := parquet.Open(in)
	if err != nil {
		return nil, err
	}
	if file.Rows == 0 {
		return nil, errNoRows
	}
	columns := parquetColumns(file)
	p, err := planColumns(columns, src.options)
	if err != nil {
		return nil, err
	}
	leaveOutBytes(&p, file, columns)
	t := &parquetTable{Layout: p.describe("Parquet", columns), left: file.Rows}
	field := func(i int) *parquetField { return newParquetField(file, file.Columns[i], label(columns, i)) }
	if p.vector != noColumn {
		t.vectors, t.Dim, err = newParquetLists(file, field(p.vector))
	} else {
		t.vectors, err = newParquetBands(file.Rows, p.values, field)
	}
	if err != nil {
		return nil, err
	}
	if p.id != noColumn {
		t.id = field(p.id)
	}
	names := map[string]bool{}
	for _, name := range t.Meta {
		names[name] = true
	}
	for at, i := range p.meta {
		f := field(i)
		if name, ok := strings.CutPrefix(f.name, f.column.Path[0]+"."); ok && f.inMeta() && !names[name] {
			t.Meta[at], names[name] = name, true
		}
		t.meta = append(t.meta, f)
	}
	t.Rows, t.Confirmed = file.Rows, plausible(float64(file.Rows)*float64(t.Dim), in.Size())
	return t, nil
}

// parquetColumns describes the leaves of the schema. The fields of a struct are named as parent.field,
// and are no part of the vector unless they are lists or are asked for; nor is a DataFrame's index.
func parquetColumns(file *parquet.File) []column {
	var pandas struct {
		Index []any `json:"index_columns"` // names, or an object for a range
	}
	_ = json.Unmarshal([]byte(file.Property("pandas")), &pandas) // other writers leave no such note
	index := map[string]bool{}
	for _, entry := range pandas.Index {
		if name, ok := entry.(string); ok {
			index[name] = true
		}
	}
	columns := make([]column, len(file.Columns))
	for i, c := range file.Columns {
		columns[i] = column{name: strings.Join(c.Path, "."), kind: otherColumn}
		numeric := c.Kind == parquet.Integer || c.Kind == parquet.Float || c.Kind == parquet.Decimal
		switch {
		case c.List() && numeric:
			columns[i].kind = vectorColumn
		case c.List() || len(c.Path) > 1 || index[columns[i].name] && !isIndex(columns, i):
		case numeric:
			columns[i].kind = numberColumn
		case c.Kind == parquet.Text:
			columns[i].kind = textColumn
		}
	}
	return columns
}

// leaveOutBytes drops from the metadata the columns of raw bytes, such as whole pictures.
func leaveOutBytes(p *plan, file *parquet.File, columns []column) {
	var dropped []string
	p.meta = slices.DeleteFunc(p.meta, func(i int) bool {
		if file.Columns[i].Kind == parquet.Bytes {
			dropped = append(dropped, label(columns, i))
		}
		return file.Columns[i].Kind == parquet.Bytes
	})
	if len(dropped) > 0 {
		p.notes = append(p.notes, "left out the bytes in "+quoteAll(dropped))
	}
}

func (t *parquetTable) layout() Layout { return t.Layout }

func (t *parquetTable) next() (record Record, err error) {
	if t.left == 0 {
		return Record{}, io.EOF
	}
	t.left--
	if record.Vector, err = t.vectors.next(); err != nil {
		return Record{}, err
	}
	if t.id != nil {
		if record.ID, err = t.id.nextID(); err != nil {
			return Record{}, t.id.place(err)
		}
	}
	for at, f := range t.meta {
		if err := f.addTo(&record, t.Meta[at]); err != nil {
			return Record{}, f.place(err)
		}
	}
	return record, nil
}

// parquetField is a column that is being read.
type parquetField struct {
	name   string
	column *parquet.Column
	cursor *parquet.Cursor
	batch  parquet.Batch
}

func newParquetField(file *parquet.File, column *parquet.Column, name string) *parquetField {
	return &parquetField{name: name, column: column, cursor: file.Cursor(column)}
}

func (f *parquetField) place(err error) error { return inColumn(f.name, err) }
