package vecfile

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flymem/flymem/internal/encode"
)

// csvSink writes a header, and then the head, the vector and the metadata of each row.
type csvSink struct {
	*spool
	out       io.Writer
	separator byte
}

func (s csvSink) finish(ctx context.Context) (leftOut []string, err error) {
	if err := s.rewind(); err != nil {
		return nil, err
	}
	var b []byte
	for _, name := range s.header() {
		b = append(encode.Cell(b, name), s.separator)
	}
	if err := s.writeLine(b); err != nil {
		return nil, err
	}
	if s.dim > 0 && slices.ContainsFunc(s.meta, func(c heldColumn) bool { return c.kinds != heldText }) {
		leftOut = []string{"the types of metadata"}
	}
	return leftOut, s.each(ctx, func(row *heldRow) error {
		b = s.appendCells(b[:0], row)
		return s.writeLine(b)
	})
}

// header gives every column its own name: one that is taken gets a prefix. Metadata beside a vector
// always has one, lest it be read back as part of the vector.
func (s csvSink) header() (names []string) {
	taken := map[string]bool{}
	unique := func(prefix, name string) string {
		for taken[name] {
			name = prefix + name
		}
		taken[name] = true
		return name
	}
	for _, column := range s.head {
		names = append(names, unique("_", column.name))
	}
	for i := range s.dim {
		name := "v" + strconv.Itoa(i)
		if len(s.options.Columns) == s.dim {
			name = s.options.Columns[i]
		}
		if strings.HasPrefix(name, metaPrefix) {
			name = "vector." + name
		}
		names = append(names, unique("vector.", name))
	}
	for _, column := range s.meta {
		name := column.name
		if s.dim > 0 {
			name = metaPrefix + name
		}
		names = append(names, unique(metaPrefix, name))
	}
	return names
}

func (s csvSink) appendCells(b []byte, row *heldRow) []byte {
	for i := range row.head {
		if value := &row.head[i]; value.kind == heldFloat {
			b = encode.Measure(b, value.float)
		} else {
			b = value.appendCell(b)
		}
		b = append(b, s.separator)
	}
	for _, v := range row.vector {
		if !math.IsNaN(float64(v)) {
			b = encode.Float(b, float64(v), 32)
		}
		b = append(b, s.separator)
	}
	for i := range row.meta {
		b = append(row.meta[i].appendCell(b), s.separator)
	}
	return b
}

func (v *heldValue) appendCell(b []byte) []byte {
	switch v.kind {
	case heldText:
		return encode.TextCell(b, v.text)
	case heldInt:
		return strconv.AppendInt(b, v.whole, 10)
	}
	return encode.Cell(b, v.boxed())
}

// writeLine takes cells that each end in a separator.
func (s csvSink) writeLine(cells []byte) error {
	cells[len(cells)-1] = '\n'
	_, err := s.out.Write(cells)
	return err
}
