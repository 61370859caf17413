package vecfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// table parses rows of delimited text.
type table struct {
	dialect
	mark    byte // before a fraction
	padded  bool // a space follows each delimiter, and is no part of the cell
	columns []column
	slots   []int
	kinds   []cellKind // of the metadata
	keys    []string   // of the metadata
}

// openTable works out a table's layout from its first rows.
func openTable(s *scanner, src *source, options Options) (*text, error) {
	if err := s.findLines(); err != nil {
		return nil, err
	}
	if !s.atEnd() && bytes.IndexByte(s.data, s.newline) < 0 {
		return nil, errNeedMore
	}
	t := &table{dialect: detectDialect(s, options.Format), mark: '.'}
	pieces, err := s.sample(t.cutRow)
	if err != nil {
		return nil, err
	}
	rows := t.splitAll(pieces)
	if t.spaced() {
		if words, err := openWords(s, t.dialect, rows, options); words != nil || err != nil {
			return words, err
		}
	}
	t.padded = t.isPadded(rows)
	rows, notes, err := t.readHeader(rows, options.Header, s.atEnd())
	if err != nil {
		return nil, err
	}
	tallies := tallyRows(rows, len(t.columns))
	if t.dropEmpty(tallies, len(rows)) > 0 {
		notes = append(notes, "dropped the empty columns at the end")
	}
	p, err := t.plan(rows, tallies, options)
	if err != nil {
		return nil, err
	}
	if t.mark == ',' {
		notes = append(notes, "decimal commas")
	}
	p.notes = append(notes, p.notes...)
	layout, err := t.describe(rows[0], p, options)
	if err != nil {
		return nil, err
	}
	if sampledAll := s.atEnd() && len(pieces) < sampleRows; !sampledAll && !s.pipe {
		if err := t.survey(src, rows[0].line, p.meta, tallies); err != nil {
			return nil, err
		}
	}
	t.kinds = make([]cellKind, len(t.columns))
	for _, i := range p.meta {
		t.kinds[i] = tallies[i].metaKind()
	}
	result := &text{Layout: layout, scanner: s, cutter: t.cutRecord, parse: t.parse}
	if s.pipe && !s.atEnd() && len(rows) < fewRows {
		result.checks = append(result.checks, t.watchText(tallies, p))
	}
	if t.slots[0] < 0 && p.vector == noColumn {
		result.checks = append(result.checks, watchTotals(label(t.columns, 0), result.Dim))
	}
	return result, s.skipTo(rows[0].line, t.cutRow)
}

// plan gives the columns their kinds and roles, and settles the decimal mark.
func (t *table) plan(rows []sampleRow, tallies []tally, options Options) (plan, error) {
	for i := range t.columns {
		c := &t.columns[i]
		c.kind = tallies[i].columnKind()
		if c.kind == vectorColumn && c.marked() {
			c.kind = textColumn
		}
		if options.KeysAsMeta && c.kind == numberColumn {
			c.traits = traitsOf(rows, i)
		}
	}
	p, err := planColumns(t.columns, options)
	if err != nil {
		return plan{}, err
	}
	t.slots = p.slots(len(t.columns))
	if len(options.Columns) == 0 && p.vector == noColumn {
		if err := t.doubtRoles(rows, tallies, p, options); err != nil {
			return plan{}, err
		}
	}
	return p, t.chooseMark(rows, p, options.Decimal)
}

// describe returns the table's layout. A column of whole vectors has the length of its first.
func (t *table) describe(first sampleRow, p plan, options Options) (layout Layout, err error) {
	layout = p.describe(t.formatName(), t.columns)
	layout.Meta = t.nameMeta(p.meta)
	if p.vector == noColumn {
		return layout, nil
	}
	if layout.Dim, err = t.vectorLength(first, p.vector); err != nil {
		return Layout{}, lineError{first.line, err}
	}
	if len(options.Columns) == 0 && t.outnumbered(first.cells[p.vector], p, layout.Dim) {
		return Layout{}, fmt.Errorf("the vector could be column %s or the numeric columns; say which with --columns", quote(label(t.columns, p.vector)))
	}
	return layout, nil
}

func (t *table) isPadded(rows []sampleRow) bool {
	return !slices.ContainsFunc(rows[len(rows)/2:], func(row sampleRow) bool {
		return bytes.Count(row.text, []byte{t.delimiter, ' '}) < max(1, filled(row.cells)-1)
	}) && bytes.Contains(rows[0].text, []byte{t.delimiter, ' '})
}

// nameMeta sets the keys of these columns, and returns them. A name loses metaPrefix unless it
// would then be another's.
func (t *table) nameMeta(meta []int) (keys []string) {
	plain := map[string]bool{}
	for _, i := range meta {
		plain[label(t.columns, i)] = !t.columns[i].marked()
	}
	t.keys = make([]string, len(t.columns))
	for _, i := range meta {
		if t.keys[i] = strings.TrimPrefix(label(t.columns, i), metaPrefix); plain[t.keys[i]] {
			t.keys[i] = label(t.columns, i)
		}
		keys = append(keys, t.keys[i])
	}
	return keys
}

func (t *table) formatName() string {
	switch t.delimiter {
	case '\t':
		return "TSV"
	case ' ':
		return "text"
	}
	return "CSV"
}

// dropEmpty drops the last columns if they have neither name nor cells. Without a header, an empty
// column may be a cue's unknown, so only one is dropped, and only if several rows agree.
func (t *table) dropEmpty(tallies []tally, rows int) int {
	n := len(t.columns)
	for n > 1 && t.columns[n-1].name == "" && tallies[n-1].known() == 0 {
		n--
	}
	if n > 1 && rows > 2 && t.columns[n-1].name == strconv.Itoa(n-1) && t.columns[0].name == "0" && tallies[n-1].known() == 0 && tallies[n-2].known() == rows {
		n--
	}
	dropped := len(t.columns) - n
	t.columns = t.columns[:n]
	return dropped
}

func (t *table) chooseMark(rows []sampleRow, p plan, setting string) (err error) {
	switch setting {
	case "comma":
		t.mark = ','
	case "":
		numbers := slices.DeleteFunc(slices.Concat(p.values, p.meta), func(i int) bool { return t.columns[i].kind != numberColumn })
		t.mark, err = decimalMark(rows, numbers, t.delimiter)
	}
	return err
}

func (t *table) vectorLength(row sampleRow, column int) (int, error) {
	if column >= len(row.cells) {
		return 0, t.wrongWidth(row.text)
	}
	n, err := lengthOf(row.cells[column])
	if err != nil {
		return 0, inColumn(label(t.columns, column), err)
	}
	return n, nil
}

// outnumbered reports whether a list with no brackets, which may be a map position, is no longer
// than the numeric columns beside it.
func (t *table) outnumbered(list []byte, p plan, dim int) bool {
	numbers := slices.DeleteFunc(slices.Clone(p.meta), func(i int) bool { return t.columns[i].kind != numberColumn })
	return len(numbers) >= dim && !listStart().Match(list)
}

// survey tallies metadata over the whole file, by a reading of its own, so that a column has one
// type however late its first fraction comes. Columns of text or fractions are settled already.
func (t *table) survey(src *source, line int, meta []int, tallies []tally) error {
	open, last := make([]bool, len(t.columns)), noColumn
	for _, i := range meta {
		if kind := tallies[i].metaKind(); kind != textCell && kind != pointCell {
			open[i], last, tallies[i] = true, i, tally{}
		}
	}
	if last == noColumn {
		return nil
	}
	again, err := newSource(src.name, io.NewSectionReader(src.stored, 0, src.stored.Size()), src.options)
	if err != nil {
		return err
	}
	s, err := newScanner(again)
	if err != nil {
		return err
	}
	s.newline = t.newline
	var pieces []piece
	for err = s.skipTo(line, t.cutRow); err == nil; {
		pieces, err = s.batch(pieces, t.cutRecord, sampleRows)
		for _, p := range pieces {
			for column, i := 0, t.first(p.text); column <= last && i <= len(p.text); column++ {
				var cell []byte
				if cell, i = t.cell(p.text, i); open[column] {
					tallies[column][classify(bytes.TrimSpace(cell))]++
				}
			}
		}
	}
	return nil // the reading proper meets any error again, and knows its row
}
