package vecfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/flymem/flymem/internal/parallel"
)

// A Sheet is a text table that is held as it was typed, so that its gaps can be filled and all else
// written back unchanged.
type Sheet struct {
	Columns []SheetColumn
	// Values has a row for each of the table's, in which NaN is a gap. A category is a number from 0,
	// and a date is Unix time. A column of text or of distinct keys is all NaN.
	Values [][]float64

	table
	text     []byte
	encoding encoding.Encoding
	marker   []byte // UTF-8's byte-order mark, if the text had one
	rows     []piece
	starts   []int32 // where each cell starts in its row, row after row
	missing  missingValues
	source   string // the extension of the file that was read
}

const utf8Mark = "\ufeff"

var errNotText = errors.New("only a text table, such as CSV or TSV, can be filled")

// ReadSheet reads all of a text table from in, which errors call name. Besides the usual ways to
// write an unknown value, each of missing is a gap. Options.Columns, if set, are the only columns used.
func ReadSheet(ctx context.Context, name string, in io.Reader, options Options, missing ...string) (*Sheet, error) {
	s := &Sheet{}
	err := s.load(name, in, options)
	if err == nil {
		err = s.cut(options, missing)
	}
	if err == nil {
		err = s.readColumns(ctx, options)
	}
	if err != nil {
		return nil, errorAt(name, NoRow, err)
	}
	return s, nil
}

// load reads the text, and remembers its byte-order mark.
func (s *Sheet) load(name string, in io.Reader, options Options) error {
	src, err := newSource(name, in, options)
	if err != nil {
		return err
	}
	if s.text, err = io.ReadAll(src.content); err != nil {
		return err
	}
	s.source, s.encoding = src.extension(), encoding.Nop
	switch {
	case bytes.HasPrefix(s.text, []byte(utf8Mark)):
		s.marker, s.text = []byte(utf8Mark), s.text[len(utf8Mark):]
	case bytes.HasPrefix(s.text, []byte("\xff\xfe")):
		s.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(s.text, []byte("\xfe\xff")):
		s.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	if s.encoding != encoding.Nop {
		if s.text, err = s.encoding.NewDecoder().Bytes(s.text); err != nil {
			return err
		}
	}
	switch {
	case len(s.text) == 0:
		return errEmpty
	case options.Transpose || options.Array != "":
		return errors.New("--transpose and --array do not apply to filling a table")
	case !isTable(src, s.text):
		return errNotText
	}
	return checkTableOptions(options)
}

// isTable reports whether text, which src held, would be read as a text table.
func isTable(src *source, text []byte) bool {
	head := text[:min(len(text), headSize)]
	f, err := formatOf(src, head)
	return err == nil && slices.Contains([]string{"", "csv", "tsv", "txt"}, f.name) &&
		!isJSON(text, src.extension(), f.name) && !slices.Contains(head, 0)
}

// cut finds the dialect, the header, and every row and cell below it.
func (s *Sheet) cut(options Options, missing []string) error {
	scan := &scanner{data: s.text, line: 1, err: io.EOF}
	if err := scan.findLines(); err != nil {
		return err
	}
	s.dialect, s.mark = sheetDialect(scan, options.Format), '.'
	pieces, err := scan.sample(s.cutRow)
	if err != nil {
		return err
	}
	sample := s.splitAll(pieces)
	s.padded, s.missing = s.isPadded(sample), newMissingValues(missing)
	for _, row := range sample {
		for j, cell := range row.cells {
			if s.missing.texts[string(cell)] && !isNumber(cell, '.') {
				row.cells[j] = nil
			}
		}
	}
	if sample, _, err = s.readHeader(sample, options.Header, true); err != nil {
		return err
	}
	tallies := tallyRows(sample, len(s.columns))
	s.dropEmpty(tallies, len(sample))
	if err := s.learnSample(sample, tallies, options.Decimal); err != nil {
		return err
	}
	if err := scan.skipTo(sample[0].line, s.cutRow); err != nil {
		return err
	}
	if s.rows, err = scan.cut(nil, s.cutRecord, math.MaxInt); err != nil {
		return err
	}
	if n := len(s.rows); n > 1 && totalLabel().Match(s.split(s.rows[n-1].text)[0]) {
		s.rows = s.rows[:n-1] // a row of totals is no record
	}
	return s.findCells()
}

// learnSample sets the columns' kinds and traits, and the decimal mark.
func (s *Sheet) learnSample(sample []sampleRow, tallies []tally, decimal string) error {
	var numbers []int
	for j := range s.columns {
		if s.columns[j].kind = tallies[j].columnKind(); s.columns[j].kind != numberColumn {
			continue
		}
		numbers, s.columns[j].traits = append(numbers, j), traitsOf(sample, j)
		for _, row := range sample {
			if j < len(row.cells) && tallies[j][dressedCell] > 0 {
				row.cells[j] = bareNumber(row.cells[j])
			}
		}
	}
	return s.chooseMark(sample, plan{values: numbers}, decimal)
}

func (s *Sheet) findCells() error {
	for _, row := range s.rows {
		if len(row.text) > maxRecord {
			return lineError{row.line, errLongRecord}
		}
		i := s.first(row.text)
		for range s.columns {
			if i > len(row.text) {
				return lineError{row.line, s.wrongWidth(row.text)}
			}
			s.starts = append(s.starts, int32(i))
			_, i = s.cell(row.text, i)
		}
		if err := s.checkRest(row.text, i); err != nil {
			return lineError{row.line, err}
		}
	}
	return nil
}

// typed returns a cell as it stands in the text, and what it holds without quotes and spaces.
func (s *Sheet) typed(row, column int) (typed, held []byte) {
	text, start := s.rows[row].text, int(s.starts[row*len(s.columns)+column])
	cell, next := s.cell(text, start)
	if !s.spaced() {
		return text[start : next-1], bytes.TrimSpace(cell)
	}
	return cell, bytes.Trim(cell, `"`)
}

func (s *Sheet) readColumns(ctx context.Context, options Options) error {
	roles := planner{plan: plan{id: noColumn}, columns: s.columns, byName: map[string]int{}, taken: make([]bool, len(s.columns))}
	for j := range s.columns {
		roles.byName[label(s.columns, j)] = j
	}
	if err := roles.takeNamed(options.Columns); err != nil {
		return err
	}
	named := slices.Clone(roles.taken)
	if err := roles.takeID(options.ID); err != nil {
		return err
	}
	n := len(s.columns)
	s.Columns, s.Values = make([]SheetColumn, n), slices.Collect(slices.Chunk(make([]float64, len(s.rows)*n), n))
	return parallel.For(ctx, options.Threads, n, 1, func(_, j, _ int) error {
		c, kind := s.columns[j], ""
		switch {
		case named[j]:
		case len(options.Columns) > 0:
			kind = UnusedColumn
		case roles.taken[j] || c.isKey(false) && (options.ID != NoID || c.words() != "id"):
			kind = KeyColumn
		case c.isTime():
			kind = TimeColumn
		}
		return s.readColumn(j, kind, named[j])
	})
}
