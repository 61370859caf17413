package vecfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flymem/flymem/internal/decode"
)

// cellKind is what a cell of a table looks like.
type cellKind int

const (
	missingCell cellKind = iota
	integerCell
	pointCell   // any other number that has no comma
	commaCell   // a number with a decimal comma
	codeCell    // digits that a number would not keep: 007, +4930123456, or too many for int64
	dressedCell // a number with grouped digits, a currency or a per cent sign
	listCell    // of numbers
	boolCell
	timeCell
	stringsCell // a JSON array of strings
	markCell    // stands where a number could not be had
	textCell
	cellKinds
)

func (k cellKind) numeric() bool { return integerCell <= k && k <= dressedCell }

var (
	dressedNumber = pattern(`^[-+(]?[$€£¥]?\pZ?-?(\d{1,3}([,.'’\pZ]\d{3})+|\d+)([.,]\d+)?\pZ?[%$€£]?[-)]?$`)
	// maybeGrouped could be a whole number of thousands as well as a fraction.
	maybeGrouped = pattern(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	noNumber     = pattern(`^([-–—?.]+|#[A-Z/0]+[!?]|(?i:n\.[ad]\.))$`)
	listStart    = pattern(`^(array|tensor)?[\[({][\[(\s]*([-+]?\.?\d|np\.|(?i:nan|null|none|-?inf)\b)`)
)

// classify takes a trimmed cell.
func classify(cell []byte) cellKind {
	switch {
	case isMissing(cell):
		return missingCell
	case isNumber(cell, '.'):
		return classifyNumber(cell)
	case isNumber(cell, ','):
		return commaCell
	case len(cell) < 32 && dressedNumber().Match(cell):
		return dressedCell
	case len(cell) < 12 && noNumber().Match(cell):
		return markCell
	case isList(cell):
		return listCell
	case bytes.EqualFold(cell, []byte("true")) || bytes.EqualFold(cell, []byte("false")):
		return boolCell
	}
	if _, ok := parseTime(cell); ok {
		return timeCell
	}
	if _, ok := parseStrings(cell); ok {
		return stringsCell
	}
	return textCell
}

// classifyNumber takes a number that has no comma.
func classifyNumber(cell []byte) cellKind {
	digits := bytes.TrimLeft(cell, "+-")
	if slices.ContainsFunc(digits, func(c byte) bool { return c < '0' || c > '9' }) {
		return pointCell
	}
	padded, telephone := len(digits) > 1 && digits[0] == '0', cell[0] == '+' && len(digits) >= 8
	if _, err := strconv.ParseInt(string(cell), 10, 64); err != nil || padded || telephone {
		return codeCell
	}
	return integerCell
}

// isList knows a list in brackets by its ends. One without must not pass for a telephone number.
func isList(cell []byte) bool {
	if strings.IndexByte("])}", cell[len(cell)-1]) >= 0 && listStart().Match(cell[:min(len(cell), 64)]) {
		return true
	}
	if !bytes.ContainsAny(cell, " ,;") || bytes.ContainsAny(cell, "([{") {
		return false
	}
	values, err := parseList(nil, cell)
	return err == nil && (len(values) >= 8 || len(values) > 1 && bytes.ContainsRune(cell, '.'))
}

func holdsNumbers(cells [][]byte) bool {
	return slices.ContainsFunc(cells, func(cell []byte) bool {
		kind := classify(cell)
		return kind.numeric() || kind == listCell
	})
}

var isoLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", time.DateOnly,
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z0700",
}

// parseTime reads ISO 8601 only, since 01/02/2024 is two different days. No zone means UTC.
func parseTime(cell []byte) (time.Time, bool) {
	if len(cell) >= len(time.DateOnly) && cell[4] == '-' {
		spelled := strings.Replace(string(cell), " ", "T", 1)
		for _, layout := range isoLayouts {
			if t, err := time.Parse(layout, spelled); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// parseStrings reads a JSON list that holds nothing but strings.
func parseStrings(cell []byte) ([]string, bool) {
	var items []*string // nil for a null
	if cell[0] != '[' || json.Unmarshal(cell, &items) != nil || slices.Contains(items, nil) {
		return nil, false
	}
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = *item
	}
	return list, true
}

// unguard removes the apostrophe that keeps a spreadsheet from taking text for a formula.
func unguard(cell []byte) []byte {
	if rest := bytes.TrimLeft(cell, "'"); len(rest) > 0 && len(rest) < len(cell) && strings.IndexByte("=+-@\t\r", rest[0]) >= 0 {
		return cell[1:]
	}
	return cell
}

// A tally counts a column's cells by kind.
type tally [cellKinds]int

func (t *tally) sum(from, to cellKind) (n int) {
	for _, count := range t[from : to+1] {
		n += count
	}
	return n
}

func (t *tally) numbers() int { return t.sum(integerCell, dressedCell) }
func (t *tally) known() int   { return t.sum(integerCell, textCell) }

// columnKind goes by most of the cells, so that a bad one does not change a column's role.
func (t *tally) columnKind() columnKind {
	switch {
	case t.known() == 0, t.numbers() > 0 && 2*t.numbers() >= t.known()-t[markCell]:
		return numberColumn
	case 2*t[listCell] >= t.known():
		return vectorColumn
	case t.sum(markCell, textCell) > 0:
		return textColumn
	}
	return otherColumn
}

// metaKind returns the type of a column of metadata: missingCell if nothing tells. Numbers with a
// stray cell or a few in a hundred are still numbers, so that those cells are reported.
func (t *tally) metaKind() cellKind {
	for _, kind := range []cellKind{missingCell, boolCell, timeCell, stringsCell} {
		if t.known() == 0 || kind != missingCell && t[kind] == t.known() {
			return kind
		}
	}
	numbers := t.sum(integerCell, commaCell)
	switch strays := t.known() - numbers; {
	case t[codeCell] > 0 || strays > numbers || strays > max(1, numbers/50):
		return textCell
	case numbers == t[integerCell]:
		return integerCell
	}
	return pointCell
}

// metaValue reads a cell in a column of this kind. It returns nil for a missing value.
func metaValue(cell []byte, kind cellKind, mark byte) (any, error) {
	if kind == textCell {
		if len(cell) == 0 {
			return nil, nil
		}
		return decode.Text(unguard(cell))
	}
	if cell = bytes.TrimSpace(cell); isMissing(cell) {
		return nil, nil
	}
	found := classify(cell)
	switch {
	case kind == missingCell:
		var one tally
		one[found]++
		return metaValue(cell, one.metaKind(), mark)
	case kind == integerCell && found == integerCell:
		return strconv.ParseInt(string(cell), 10, 64)
	case kind == integerCell || kind == pointCell:
		value, err := strconv.ParseFloat(numeral(cell, mark), 64)
		if err != nil || math.IsInf(value, 0) {
			return nil, fmt.Errorf("%s is not a finite number, as the column's other cells are", quote(string(cell)))
		}
		return value, nil
	case kind != found:
		return nil, fmt.Errorf("%s is not of the same type as the cells above it", quote(string(cell)))
	case kind == boolCell:
		return len(cell) == len("true"), nil
	case kind == timeCell:
		t, _ := parseTime(cell)
		return t, nil
	}
	list, _ := parseStrings(cell)
	return list, nil
}
