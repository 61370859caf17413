package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/flymem/flymem/internal/decode"
)

// isMissing reports whether a trimmed cell is one of the usual ways to write an unknown value.
func isMissing(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "null", "NULL", "None":
		return true
	case "#NV", "#N/D", "#N/B": // a spreadsheet's #N/A in other languages
		return true
	}
	return false
}

// numeral respells a trimmed cell for strconv, or returns "" if it holds what strconv would take
// but a table does not mean as a number.
func numeral(cell []byte, mark byte) string {
	if bytes.ContainsAny(cell, "_xX") || mark == ',' && bytes.ContainsRune(cell, '.') {
		return ""
	}
	return strings.Replace(strings.Replace(string(cell), string(mark), ".", 1), "−", "-", 2)
}

// parseValue reads a whole cell as a value of a vector.
func parseValue(cell []byte, mark byte) (float32, error) {
	cell = bytes.TrimSpace(cell)
	if value, end, ok := decode.Decimal(cell, 0, mark); ok && end == len(cell) {
		return value, nil
	}
	if isMissing(cell) {
		return float32(math.NaN()), nil
	}
	value, err := strconv.ParseFloat(numeral(cell, mark), 32)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large for float32", quote(string(cell)))
	case err != nil:
		return 0, notNumber(cell)
	}
	return float32(value), nil
}

func notNumber(cell []byte) error { return fmt.Errorf("%s is not a number", quote(string(cell))) }

// isNumber reports whether a trimmed cell is a number with this decimal mark.
func isNumber(cell []byte, mark byte) bool {
	if _, end, ok := decode.Decimal(cell, 0, mark); ok && end == len(cell) {
		return true
	}
	if isMissing(cell) || cell[len(cell)-1] == ',' || cell[0] == ',' {
		return false
	}
	_, err := strconv.ParseFloat(numeral(cell, mark), 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

// listWrapper is what NumPy 2 and PyTorch print around numbers.
var listWrapper = pattern(`np\.(?:float|u?int)\d+|^array|^tensor|, dtype=[\w.]+`)

// parseList appends the numbers in a list such as [1, 2], (1 2) or 1;2 to values. Nested lists are
// flattened.
func parseList(values []float32, list []byte) ([]float32, error) {
	if bytes.IndexByte(list, '(') >= 0 {
		list = listWrapper().ReplaceAll(list, nil)
	}
	afterComma := true
	for i := 0; i < len(list); {
		if len(values) > MaxDim {
			return nil, fmt.Errorf("the vector is over the limit of %d values", MaxDim)
		}
		if listMarks[list[i]] {
			if list[i] == ',' || list[i] == ';' {
				if afterComma {
					return nil, fmt.Errorf("value %d is left out", len(values))
				}
				afterComma = true
			}
			i++
			continue
		}
		value, end, ok := decode.Decimal(list, i, '.')
		if !ok || end < len(list) && !listMarks[list[end]] {
			for end = i; end < len(list) && !listMarks[list[end]]; {
				end++
			}
			word := bytes.Trim(list[i:end], `"'`)
			if string(word) == "..." {
				return nil, errors.New(`the vector was cut short with "..." when it was saved`)
			}
			var err error
			if value, err = parseValue(word, '.'); err != nil {
				return nil, fmt.Errorf("value %d: %w", len(values), err)
			}
		}
		values, i, afterComma = append(values, value), end, false
	}
	return values, nil
}

var listMarks = byteSet("[](){},; \t\r\n")

// fillVector reads a list that must be as long as vector.
func fillVector(vector []float32, list []byte) error {
	values, err := parseList(vector[:0:len(vector)], list)
	switch {
	case err != nil || len(values) == len(vector):
		return err
	case isMissing(list):
		return errors.New("the vector is missing")
	}
	return fmt.Errorf("the vector has %d values, but the first has %d", len(values), len(vector))
}

// lengthOf returns the number of values in the list that sets a file's dimension.
func lengthOf(list []byte) (int, error) {
	values, err := parseList(nil, list)
	switch {
	case err != nil:
		return 0, err
	case len(values) == 0:
		return 0, errors.New("the vector is empty")
	case len(values) > MaxDim:
		return 0, tooWide(len(values))
	}
	return len(values), nil
}
