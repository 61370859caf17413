package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/flymem/flymem/internal/decode"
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
	if n := t.dropEmpty(tallies, len(rows)); n > 0 {
		notes = append(notes, "dropped the empty columns at the end")
	}
	for i := range t.columns {
		if t.columns[i].kind = tallies[i].columnKind(); t.columns[i].kind == vectorColumn && t.columns[i].marked() {
			t.columns[i].kind = textColumn
		}
		if options.KeysAsMeta && t.columns[i].kind == numberColumn {
			t.columns[i].traits = traitsOf(rows, i)
		}
	}
	p, err := planColumns(t.columns, options)
	if err != nil {
		return nil, err
	}
	t.slots = p.slots(len(t.columns))
	if len(options.Columns) == 0 && p.vector == noColumn {
		if err := t.doubtRoles(rows, tallies, p, options); err != nil {
			return nil, err
		}
	}
	if err := t.chooseMark(rows, p, options.Decimal); err != nil {
		return nil, err
	}
	if t.mark == ',' {
		notes = append(notes, "decimal commas")
	}
	p.notes = append(notes, p.notes...)
	result := &text{Layout: p.describe(t.formatName(), t.columns), scanner: s, cutter: t.cutRecord, parse: t.parse}
	result.Meta = t.nameMeta(p.meta)
	if p.vector != noColumn {
		if result.Dim, err = t.vectorLength(rows[0], p.vector); err != nil {
			return nil, lineError{rows[0].line, err}
		}
		if len(options.Columns) == 0 && t.outnumbered(rows[0].cells[p.vector], p, result.Dim) {
			return nil, fmt.Errorf("the vector could be column %s or the numeric columns; say which with --columns", quote(label(t.columns, p.vector)))
		}
	}
	whole := s.atEnd() && len(pieces) < sampleRows
	if !whole && !s.pipe && len(p.meta) > 0 {
		if err := t.survey(src, rows[0].line, p.meta, tallies); err != nil {
			return nil, err
		}
	}
	t.kinds = make([]cellKind, len(t.columns))
	for _, i := range p.meta {
		t.kinds[i] = tallies[i].metaKind()
	}
	if s.pipe && !s.atEnd() && len(rows) < fewRows {
		result.checks = append(result.checks, t.watchText(tallies, p))
	}
	if t.slots[0] < 0 && p.vector == noColumn {
		result.checks = append(result.checks, watchTotals(label(t.columns, 0), result.Dim))
	}
	return result, s.skipTo(rows[0].line, t.cutRow)
}

// findLines sets how a table's lines end, and refuses a first one that is far too long.
func (s *scanner) findLines() error {
	s.newline = '\n'
	if bytes.IndexByte(s.data, '\n') < 0 && bytes.IndexByte(s.data[:max(0, len(s.data)-1)], '\r') >= 0 {
		s.newline = '\r'
	}
	if at := tooManyNumbers(s.data[:min(len(s.data), maxRecord/4)]); at >= 0 {
		return lineError{s.line + bytes.Count(s.data[:at], []byte{s.newline}), errManyColumns}
	}
	return nil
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

// skipTo drops the records above a line.
func (s *scanner) skipTo(line int, next cutter) error {
	for s.line < line {
		_, _, used, err := next(s.data, s.atEnd())
		if used == 0 && err == nil {
			if s.atEnd() {
				return errTruncated
			}
			err = s.extend()
		}
		if err != nil {
			return err
		}
		s.skip(used)
	}
	return nil
}

// readHeader names the columns, and returns the rows below any title and header.
func (t *table) readHeader(rows []sampleRow, setting string, atEnd bool) (_ []sampleRow, notes []string, err error) {
	for i, row := range rows {
		if len(row.cells) > maxColumns {
			return nil, nil, lineError{row.line, errManyColumns}
		}
		if names, ok := bytes.CutPrefix(row.text, []byte("# ")); ok && len(row.cells) > 1 && !holdsNumbers(row.cells) { // as numpy.savetxt writes a header
			if cells := t.split(names); len(cells) == len(rows[len(rows)/2].cells) {
				rows[i].cells = cells
			}
		}
	}
	width := usualWidth(rows)
	for top := rows[0]; t.isTitle(rows, width) && (setting != "no" || len(rows[0].cells) != width); {
		rows, notes = rows[1:], []string{"skipped the title " + quote(string(bytes.TrimRight(top.text, string(t.delimiter))))}
	}
	header := setting == "yes"
	if setting == "" {
		if header, err = hasHeader(rows, width, atEnd); err != nil {
			return nil, nil, err
		}
	}
	names := rows[0].cells
	if !header {
		for i := range width {
			t.columns = append(t.columns, column{name: strconv.Itoa(i)})
		}
		return rows, notes, nil
	}
	if len(rows) == 1 {
		return nil, nil, fmt.Errorf("%w of numbers below line %d", errNeedMore, rows[0].line)
	}
	if len(names) == width-1 { // R leaves its row names out of the header
		if names = append(names, nil); len(rows[1].cells[len(rows[1].cells)-1]) > 0 {
			names = slices.Insert(names[:width-1], 0, nil)
			notes = append(notes, "took the first column for row names, as the header is one short")
		}
	}
	for _, cell := range names {
		if t.spaced() {
			cell = bytes.Trim(cell, `"`)
		}
		name, err := decode.Text(unguard(cell))
		if err != nil {
			return nil, nil, lineError{rows[0].line, err}
		}
		t.columns = append(t.columns, column{name: name})
	}
	if t.columns[0].name == "" && slices.Contains(t.columns, column{name: "Unnamed: 0"}) { // pandas saved its index twice
		t.columns[0].name = "Unnamed: 0.new"
	}
	if len(rows) > 2 && namesAgain(rows[1].cells, rows[2].cells) {
		notes = append(notes, fmt.Sprintf("skipped a second header on line %d", rows[1].line))
		rows = slices.Delete(rows, 1, 2)
	}
	if setting == "" && holdsNumbers(names) {
		notes = append(notes, fmt.Sprintf("took line %d for a header (--header no reads it as a row)", rows[0].line))
	}
	return rows[1:], notes, nil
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
	return len(numbers) >= dim && !listStart.Match(list)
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
