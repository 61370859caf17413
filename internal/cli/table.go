package cli

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/flymem/flymem/internal/encode"
)

const columnGap = 2

// table lines up text in columns, a batch of rows at a time. Cells are added row by row, from the
// left. Columns only ever widen. One that has held nothing is left out, and when it first holds
// something the header is written again.
type table struct {
	header []string
	widths []int // 0 for a column that is left out
	grew   bool  // a column has appeared since the header was written
	text   []byte
	cells  []cell
}

type cell struct{ end, width int }

func newTable(header ...string) *table {
	return &table{header: header, widths: make([]int, len(header))}
}

func (t *table) addText(text string) { t.endCell(appendVisible(t.text, text)) }

func (t *table) addInt(n int) { t.endCell(strconv.AppendInt(t.text, int64(n), 10)) }

func (t *table) addMeasure(v float64) { t.endCell(encode.Measure(t.text, v)) }

func (t *table) addMeta(meta map[string]any) {
	if len(meta) == 0 {
		t.addText("")
		return
	}
	t.endCell(encode.Meta(t.text, meta))
}

// endCell takes t.text with one more cell appended.
func (t *table) endCell(text []byte) {
	column, width := len(t.cells)%len(t.header), utf8.RuneCount(text[len(t.text):])
	if width > t.widths[column] {
		t.grew = t.grew || t.widths[column] == 0
		t.widths[column] = max(width, len(t.header[column]))
	}
	t.text, t.cells = text, append(t.cells, cell{len(text), width})
}

// flush appends the rows that were added since it was last called.
func (t *table) flush(b []byte) []byte {
	if t.grew {
		for column, name := range t.header {
			b = t.appendCell(b, column, []byte(name), len(name))
		}
	}
	start := 0
	for i, c := range t.cells {
		b = t.appendCell(b, i%len(t.header), t.text[start:c.end], c.width)
		start = c.end
	}
	t.text, t.cells, t.grew = t.text[:0], t.cells[:0], false
	return b
}

func (t *table) appendCell(b []byte, column int, text []byte, width int) []byte {
	if t.widths[column] > 0 {
		b = append(b, text...)
		for range t.widths[column] - width + columnGap {
			b = append(b, ' ')
		}
	}
	if column == len(t.header)-1 {
		b = append(bytes.TrimRight(b, " "), '\n')
	}
	return b
}
