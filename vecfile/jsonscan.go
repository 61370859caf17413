package vecfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/flymem/flymem/internal/decode"
)

// Package decode finds where JSON values start and end, so that lists of numbers can go straight
// to parseList. Whatever else has structure goes to encoding/json.

// A field is a member of an object, or an element of a list, which has no name.
type field struct {
	name  string
	value []byte
}

// fieldsOf divides a whole object or list. With an error, it returns the fields before it.
func fieldsOf(value []byte, most int) (fields []field, err error) {
	err = decode.Members(value, func(name string, value []byte) error {
		if len(fields) == most {
			return fmt.Errorf("a JSON list or object is over the limit of %d members", most)
		}
		fields = append(fields, field{name, value})
		return nil
	})
	return fields, err
}

// jsonKind says what a value is. NaN and Infinity are numbers, as Python writes them.
func jsonKind(value []byte) cellKind {
	switch value[0] {
	case '"', '{':
		return textCell
	case '[':
		if listStart().Match(value[:min(len(value), 256)]) {
			return listCell
		}
		return stringsCell
	}
	return classify(value)
}

// jsonMeta returns a value as metadata, or nil for a missing one. What metadata has no type for is
// kept as its JSON text.
func jsonMeta(value []byte) (any, error) {
	switch value[0] {
	case '"':
		return decode.String(value)
	case '[', '{':
		if list, ok := parseStrings(value); ok {
			return list, nil
		}
		var tagged map[string]time.Time
		if json.Unmarshal(value, &tagged) == nil && len(tagged) == 1 {
			if t, ok := tagged["$time"]; ok {
				return t, nil
			}
		}
		var compact bytes.Buffer
		if json.Compact(&compact, value) != nil {
			return nil, decode.Unexpected(value)
		}
		return decode.Text(compact.Bytes())
	}
	switch kind := classify(value); kind {
	case missingCell, integerCell, boolCell:
		return metaValue(value, kind, '.')
	case codeCell:
		return string(value), nil
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil || math.IsInf(number, 0) {
		return nil, fmt.Errorf("%s is not a finite number", quote(string(value)))
	}
	return number, nil
}

// jsonID returns an id as it is written.
func jsonID(value []byte) (string, error) {
	switch {
	case value[0] == '"':
		return decode.String(value)
	case string(value) == "null":
		return "", nil
	case isNumber(value, '.'):
		return string(value), nil
	}
	return "", fmt.Errorf("%s is not a string or a number", quote(string(value)))
}

// A sequence cuts the values that follow one another in JSON Lines, or in one list or object.
type sequence struct {
	opener  byte // of the list or object, or 0
	opened  bool
	closed  bool
	wantSep bool
}

func (q *sequence) cut(data []byte, atEnd bool) (start, end, used int, err error) {
	if used = decode.SkipSpace(data, 0); used > 0 {
		return 0, 0, used, nil
	}
	switch {
	case len(data) == 0 && atEnd && q.opener != 0 && !q.closed:
		return 0, 0, 0, decode.ErrOpen
	case len(data) == 0:
		return 0, 0, 0, nil
	case q.closed:
		return 0, 0, 0, errors.New("more follows the end of the JSON; if each line is a record, use --format jsonl")
	case q.opener != 0 && !q.opened:
		q.opened = true
		return 0, 0, 1, nil
	case q.opener != 0 && data[0] == q.opener+2:
		q.closed = true
		return 0, 0, 1, nil
	case q.wantSep && data[0] == ',':
		q.wantSep = false
		return 0, 0, 1, nil
	case q.wantSep && q.opener != 0:
		return 0, 0, 0, decode.Unexpected(data)
	case q.opener == '{':
		_, _, end, err = decode.Member(data, 0)
	default:
		end, err = decode.ValueEnd(data, 0)
	}
	if !atEnd && (errors.Is(err, decode.ErrOpen) || end == len(data) && data[end-1] != ']' && data[end-1] != '}') {
		return 0, 0, 0, nil
	}
	q.wantSep = err == nil
	return 0, end, end, err
}

func jsonQuoted(s string) []byte {
	quoted, _ := json.Marshal(s) // a string always can be
	return quoted
}
