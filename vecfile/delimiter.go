package vecfile

import (
	"bytes"
	"slices"
)

// A sampleRow is a row from the start of a table.
type sampleRow struct {
	piece
	cells [][]byte
}

// splitAll splits rows until it has seen plenty of cells.
func (d dialect) splitAll(pieces []piece) (rows []sampleRow) {
	cells := 0
	for _, p := range pieces {
		rows = append(rows, sampleRow{p, d.split(p.text)})
		if cells += len(rows[len(rows)-1].cells); cells > 4*maxColumns {
			break
		}
	}
	return rows
}

// usualWidth returns the commonest number of cells in the rows that hold numbers, or else in all.
func usualWidth(rows []sampleRow) int {
	votes, best := map[int]int{}, 0
	for _, row := range rows {
		votes[len(row.cells)]++
		if holdsNumbers(row.cells) && row.text[0] != '#' {
			votes[len(row.cells)] += sampleRows
		}
		if votes[len(row.cells)] > votes[best] {
			best = len(row.cells)
		}
	}
	return best
}

// underNames reports whether the first row with numbers lies below as many names as the table is wide.
func underNames(rows []sampleRow, width int) bool {
	at := slices.IndexFunc(rows, func(row sampleRow) bool { return holdsNumbers(row.cells) })
	return at > 0 && len(rows[at-1].cells) == width
}

// A trial is what a dialect makes of a table's first rows.
type trial struct {
	dialect
	rows  []sampleRow
	width int
}

func (s *scanner) try(delimiter byte) trial {
	d := dialect{delimiter, s.newline}
	pieces, _ := s.peek(d.cutRow, 32) // a wrong delimiter may well leave a quote open
	rows := d.splitAll(pieces)
	return trial{d, rows, usualWidth(rows)}
}

// mayDivide rules out a delimiter that the text does not hold.
func (s *scanner) mayDivide(delimiter byte) bool {
	return bytes.IndexByte(s.data, delimiter) >= 0 || delimiter == ' ' && s.mayDivide('\t')
}

// count sorts the cells of the later rows, which are below any title. Gaps are numbers, and a list is two.
func (t trial) count() (numbers, others, lists int) {
	for _, row := range t.rows[len(t.rows)/2:] {
		for _, cell := range row.cells {
			switch kind := classify(cell); {
			case kind == listCell:
				numbers, lists = numbers+2, lists+1
			case kind.numeric() && (kind != dressedCell || !t.spaced()) || kind == missingCell:
				numbers++
			default:
				others++
			}
		}
	}
	return numbers, others, lists
}

func (t trial) lastCells() [][]byte { return t.rows[len(t.rows)-1].cells }

// detectDialect picks the first delimiter that leaves nothing but numbers. Failing that, it prefers one
// that fits a header, and then the most numbers and the least else. Spaces are the last resort, unless
// they leave nothing but numbers.
func detectDialect(s *scanner, format string) dialect {
	candidates := "\t;,| "
	switch format {
	case "tsv":
		return dialect{'\t', s.newline}
	case "txt", "glove", "word2vec":
		return dialect{' ', s.newline}
	case "csv":
		candidates = ";,"
	}
	best, bestScore, found, bestNamed := dialect{',', s.newline}, 0, false, false
	for _, delimiter := range []byte(candidates) {
		if delimiter != ',' && !s.mayDivide(delimiter) {
			continue
		}
		t := s.try(delimiter)
		if delimiter == ',' && !found && t.width == 1 && listStart().Match(t.lastCells()[0]) {
			return t.dialect // one column of vectors in brackets
		}
		if t.width < 2 {
			continue
		}
		numbers, others, lists := t.count()
		switch named := underNames(t.rows, t.width); {
		case t.spaced():
			if !found || others == 0 && best.delimiter == ',' {
				return t.dialect
			}
		case others+lists == 0 && delimiter != ',' && holdsNumbers(t.lastCells()):
			return t.dialect
		case numbers > 0 && (!found || named && !bestNamed || named == bestNamed && numbers-others > bestScore):
			best, bestScore, found, bestNamed = t.dialect, numbers-others, true, named
		}
	}
	return best
}

// sheetDialect is detectDialect for a table that may hold no numbers at all. Where that finds no
// table, it takes the delimiter that gives the most columns.
func sheetDialect(s *scanner, format string) dialect {
	best := s.try(detectDialect(s, format).delimiter)
	if format == "tsv" || format == "txt" || len(best.rows) == 0 {
		return best.dialect
	}
	isProse := best.spaced() && (!holdsNumbers(best.lastCells()) || len(best.rows[0].cells) < best.width-1)
	if best.width > 1 && !isProse {
		return best.dialect
	}
	best.width = 1
	for _, delimiter := range []byte("\t;,|") {
		if t := s.try(delimiter); t.width > best.width {
			best = t
		}
	}
	return best.dialect
}
