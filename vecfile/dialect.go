package vecfile

import (
	"bytes"
	"errors"
	"fmt"
)

// maxColumns bounds a table's columns. It is above MaxDim for the sake of metadata and transposing.
const maxColumns = 1 << 18

var (
	errOpenQuote   = errors.New("a quoted cell is never closed")
	errManyColumns = fmt.Errorf("a row is over the limit of %d columns", maxColumns)
)

// A dialect is how a table's text divides into rows and cells.
type dialect struct {
	delimiter byte // a space stands for any run of spaces and tabs, and then quotes are plain text
	newline   byte
}

func (d dialect) spaced() bool { return d.delimiter == ' ' }

// cutRow is a cutter that skips rows with nothing in their cells.
func (d dialect) cutRow(data []byte, atEnd bool) (start, end, used int, err error) {
	for from := 0; ; {
		if end < from || end == 0 {
			if end = bytes.IndexByte(data[from:], d.newline) + from; end < from {
				if !atEnd {
					return 0, 0, 0, nil
				}
				end = len(data)
			}
		}
		at := bytes.IndexByte(data[from:end], '"') + from
		if at < from || d.spaced() {
			break
		}
		from = at + 1
		if before := bytes.TrimRight(data[:at], " "); len(before) > 0 && before[len(before)-1] != d.delimiter {
			continue
		}
		if from = closeQuote(data, at); from < 0 {
			if atEnd {
				err = errOpenQuote
			}
			return 0, 0, 0, err
		}
	}
	used = min(end+1, len(data))
	row := bytes.TrimRight(data[:end], "\r\x1a")
	for _, c := range row {
		if c != d.delimiter && c != ' ' && c != '\t' {
			return 0, len(row), used, nil
		}
	}
	return 0, 0, used, nil
}

// closeQuote returns the position after the quoted cell that opens at data[at], or -1.
func closeQuote(data []byte, at int) int {
	for {
		n := bytes.IndexByte(data[at+1:], '"')
		if n < 0 {
			return -1
		}
		if at += n + 2; at == len(data) || data[at] != '"' {
			return at
		}
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func skipBlanks(row []byte, i int) int {
	for i < len(row) && isBlank(row[i]) {
		i++
	}
	return i
}

// first returns where a row's first cell starts.
func (d dialect) first(row []byte) int {
	if d.spaced() {
		return skipBlanks(row, 0)
	}
	return 0
}

// after returns where the next cell starts if one ends at row[end]. That is past len(row) after
// the last cell.
func (d dialect) after(row []byte, end int) (next int, ok bool) {
	if !d.spaced() {
		return end + 1, end == len(row) || row[end] == d.delimiter
	}
	if next = skipBlanks(row, end); next == len(row) {
		return next + 1, true
	}
	return next, next > end
}

// cell returns the cell that starts at row[i], without its quotes, and where the next starts.
func (d dialect) cell(row []byte, i int) (cell []byte, next int) {
	end := i
	if d.spaced() {
		for end < len(row) && !isBlank(row[end]) {
			end++
		}
		next, _ = d.after(row, end)
		return row[i:end], next
	}
	for end < len(row) && row[end] == ' ' {
		end++
	}
	if open := end; open < len(row) && row[open] == '"' {
		if closed := closeQuote(row, open); closed > 0 {
			for end = closed; end < len(row) && row[end] == ' '; {
				end++
			}
			if next, ok := d.after(row, end); ok {
				if cell = row[open+1 : closed-1]; bytes.IndexByte(cell, '"') >= 0 {
					cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
				}
				return cell, next
			}
		}
	}
	if n := bytes.IndexByte(row[end:], d.delimiter); n >= 0 {
		return row[i : end+n], end + n + 1
	}
	return row[i:], len(row) + 1
}

// split returns a row's cells, trimmed, but stops one past maxColumns.
func (d dialect) split(row []byte) (cells [][]byte) {
	for i := d.first(row); i <= len(row) && len(cells) <= maxColumns; {
		var cell []byte
		cell, i = d.cell(row, i)
		cells = append(cells, bytes.TrimSpace(cell))
	}
	return cells
}

var (
	numeralBytes   = byteSet("0123456789.eE+-")
	betweenNumbers = byteSet(",;| \t\"")
)

// tooManyNumbers returns the position at which data has run to more numbers on a line than any dialect
// could accept, or -1. It spares reading all of such a line, and splitting it in every way.
func tooManyNumbers(data []byte) int {
	numbers := 0
	for i := 1; i < len(data); i++ {
		switch c := data[i]; {
		case numeralBytes[c]:
		case !betweenNumbers[c]:
			numbers = 0
		case numeralBytes[data[i-1]]:
			if numbers++; numbers > 2*maxColumns { // a decimal comma makes two of one
				return i
			}
		}
	}
	return -1
}
