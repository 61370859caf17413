package encode

import (
	"strings"
	"time"
)

// Cell appends a value of metadata as a cell of CSV or TSV. A list is a JSON array, and nil is empty.
func Cell(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return b
	case string:
		return TextCell(b, v)
	case time.Time:
		return appendTime(b, v)
	case []string:
		return TextCell(b, string(Value(nil, v)))
	}
	return Value(b, value)
}

// TextCell puts an apostrophe before text that a spreadsheet would take for a formula. Text that
// looks as if that had been done gets another, so that a reader can always take one away.
func TextCell(b []byte, text string) []byte {
	quoted := needsQuotes(text)
	if quoted {
		b, text = append(b, '"'), strings.ReplaceAll(text, `"`, `""`)
	}
	if rest := strings.TrimLeft(text, "'"); rest != "" && strings.IndexByte("=+-@\t\r", rest[0]) >= 0 {
		b = append(b, '\'')
	}
	if b = append(b, text...); quoted {
		b = append(b, '"')
	}
	return b
}

// splits marks every separator that a spreadsheet may split at, whichever the file uses.
var splits = [256]bool{',': true, ';': true, '\t': true, '"': true, '\r': true, '\n': true}

func needsQuotes(text string) bool {
	for i := range len(text) {
		if splits[text[i]] {
			return true
		}
	}
	return text == "" || text[0] == ' ' || text[len(text)-1] == ' '
}
