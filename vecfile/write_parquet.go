package vecfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/flymem/flymem/internal/encode"
)

const (
	// parquetBatchValues are gathered before the library is called.
	parquetBatchValues = 1 << 13
	// parquetGroupBytes bounds a row group, which is held in memory.
	parquetGroupBytes = 64 << 20
	// parquetMetaColumns bounds typed metadata, where every row takes room in every column.
	parquetMetaColumns = 1000
)

// parquetSink writes the head's columns, "vector" as a list of floats, and "meta". That is a group
// with a typed field for each name or, if they cannot all be typed, one column of JSON.
type parquetSink struct {
	*spool
	out io.Writer
}

// orderedGroup keeps its fields in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g *orderedGroup) Fields() []parquet.Field { return g.fields }

func (g *orderedGroup) add(name string, node parquet.Node) {
	g.Group[name] = node
	g.fields = append(g.fields, parquet.Group{name: node}.Fields()...)
}

// parquetNode returns nil if no one type holds all of the column's values.
func (c heldColumn) parquetNode() parquet.Node {
	switch c.kinds {
	case heldText, heldNothing:
		return parquet.Optional(parquet.Encoded(parquet.String(), &parquet.Plain))
	case heldBool:
		return parquet.Optional(parquet.Leaf(parquet.BooleanType))
	case heldInt:
		return parquet.Optional(parquet.Int(64))
	case heldFloat:
		return parquet.Optional(parquet.Leaf(parquet.DoubleType))
	case heldList:
		return parquet.Optional(parquet.List(parquet.String()))
	case heldInstant:
		return parquet.Optional(parquet.Timestamp(parquet.Nanosecond))
	}
	return nil
}

func (s parquetSink) schema(typed bool) (*parquet.Schema, error) {
	root := &orderedGroup{Group: parquet.Group{}}
	for _, column := range s.head {
		node := column.parquetNode()
		if node == nil {
			return nil, fmt.Errorf("the values of %q have no one Parquet type", column.name)
		}
		root.add(column.name, node)
	}
	if s.dim > 0 {
		root.add("vector", parquet.List(parquet.Leaf(parquet.FloatType)))
	}
	if !typed {
		root.add("meta", parquet.Optional(parquet.JSON()))
	} else if len(s.meta) > 0 {
		meta := &orderedGroup{Group: parquet.Group{}}
		for _, column := range s.meta {
			meta.add(column.name, column.parquetNode())
		}
		root.add("meta", parquet.Optional(meta))
	}
	return parquet.NewSchema("flymem", root), nil
}

func (s parquetSink) finish(ctx context.Context) ([]string, error) {
	if err := s.rewind(); err != nil {
		return nil, err
	}
	typed := len(s.meta) <= parquetMetaColumns &&
		!slices.ContainsFunc(s.meta, func(c heldColumn) bool { return c.name == "" || c.parquetNode() == nil })
	schema, err := s.schema(typed)
	if err != nil {
		return nil, err
	}
	writer := parquet.NewGenericWriter[any](s.out, schema, parquet.Compression(&parquet.Snappy))
	batch := &parquetBatch{writer: writer, columns: make([][]parquet.Value, len(schema.Columns()))}
	err = s.each(ctx, func(row *heldRow) error {
		s.addRow(batch, row, typed)
		if batch.values < parquetBatchValues {
			return nil
		}
		return batch.flush()
	})
	if err = cmp.Or(err, batch.flush()); err != nil {
		return nil, err
	}
	return nil, writer.Close()
}

func (s parquetSink) addRow(batch *parquetBatch, row *heldRow, typed bool) {
	batch.column = 0
	for i := range row.head {
		batch.addField(&row.head[i], 0)
	}
	if s.dim > 0 {
		for i, v := range row.vector {
			batch.add(parquet.FloatValue(v), min(i, 1), 1)
		}
		batch.column++
	}
	hasMeta := slices.ContainsFunc(row.meta, func(value heldValue) bool { return value.kind != heldNothing })
	switch {
	case typed && hasMeta:
		for i := range row.meta {
			batch.addField(&row.meta[i], 1)
		}
	case typed:
		for range row.meta {
			batch.addField(&heldValue{}, 0)
		}
	case hasMeta:
		meta := map[string]any{}
		for i, value := range row.meta {
			if value.kind != heldNothing {
				meta[s.meta[i].name] = value.boxed()
			}
		}
		batch.addField(&heldValue{kind: heldText, text: string(encode.Meta(nil, meta))}, 0)
	default:
		batch.addField(&heldValue{}, 0)
	}
}

// parquetBatch gathers whole rows, column by column.
type parquetBatch struct {
	writer  *parquet.GenericWriter[any]
	columns [][]parquet.Value
	texts   []byte // which the values in columns point into
	column  int    // the one that add appends to
	values  int    // in columns
	flushed int64  // the file's size after the last row group
}

func (p *parquetBatch) add(value parquet.Value, repetition, definition int) {
	p.columns[p.column] = append(p.columns[p.column], value.Level(repetition, definition, p.column))
	p.values++
}

func (p *parquetBatch) addText(text string, repetition, definition int) {
	p.texts = append(p.texts, text...)
	p.add(parquet.ByteArrayValue(p.texts[len(p.texts)-len(text):]), repetition, definition)
	p.values += len(text) / 64 // so that long texts make a short batch
}

// addField adds an optional field, which lies within depth optional groups that are present,
// and moves on to the next column.
func (p *parquetBatch) addField(value *heldValue, depth int) {
	switch value.kind {
	case heldText:
		p.addText(value.text, 0, depth+1)
	case heldBool:
		p.add(parquet.BooleanValue(value.other == true), 0, depth+1)
	case heldInt:
		p.add(parquet.Int64Value(value.whole), 0, depth+1)
	case heldFloat:
		p.add(parquet.DoubleValue(value.float), 0, depth+1)
	case heldInstant:
		instant, _ := value.other.(time.Time)
		p.add(parquet.Int64Value(instant.UnixNano()), 0, depth+1)
	case heldList:
		list, _ := value.other.([]string)
		for i, item := range list {
			p.addText(item, min(i, 1), depth+2)
		}
		if len(list) == 0 {
			p.add(parquet.NullValue(), 0, depth+1)
		}
	default:
		p.add(parquet.NullValue(), 0, depth)
	}
	p.column++
}

func (p *parquetBatch) flush() error {
	if p.values == 0 {
		return nil
	}
	for i, column := range p.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(p.columns[i]); err != nil {
			return err
		}
		p.columns[i] = p.columns[i][:0]
	}
	if p.values, p.texts = 0, p.texts[:0]; p.writer.Size()-p.flushed < parquetGroupBytes {
		return nil
	}
	err := p.writer.Flush()
	p.flushed = p.writer.Size()
	return err
}
