package vecfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// This file finds where JSON values start and end, so that lists of numbers can go straight to
// parseList. Whatever else has structure goes to encoding/json.

const maxJSONDepth = 64

var (
	errJSONOpen = errors.New("a JSON value is never closed, so the file is truncated or damaged")
	errJSONDeep = fmt.Errorf("JSON is nested over the limit of %d deep", maxJSONDepth)
	jsonSpace   = byteSet(" \t\r\n")
	jsonEnders  = byteSet(" \t\r\n,:]}")
)

func skipSpace(data []byte, i int) int {
	for i < len(data) && jsonSpace[data[i]] {
		i++
	}
	return i
}

func unexpected(data []byte) error {
	return fmt.Errorf("not valid JSON at %s", quote(string(data[:min(len(data), 20)])))
}

// valueEnd returns where the value at data[i] ends, or errJSONOpen if data ends first.
func valueEnd(data []byte, i int) (int, error) {
	var closers [maxJSONDepth]byte
	for depth := 0; i < len(data); {
		switch c := data[i]; {
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if i++; i > len(data) {
				return 0, errJSONOpen
			}
		case c == '[' || c == '{':
			if depth == maxJSONDepth {
				return 0, errJSONDeep
			}
			closers[depth] = c + 2
			depth++
			if i++; c == '[' {
				i += flatLength(data[i:])
			}
		case depth > 0 && c == closers[depth-1]:
			depth--
			i++
		case c == ']' || c == '}' || depth == 0 && jsonEnders[c]:
			return 0, unexpected(data[i:])
		case depth == 0:
			for i < len(data) && !jsonEnders[data[i]] {
				i++
			}
		default:
			i++
		}
		if depth == 0 {
			return i, nil
		}
	}
	return 0, errJSONOpen
}

// flatLength returns the length of the rest of a list if no string, list or object is in it, or else 0.
func flatLength(rest []byte) int {
	n := max(0, bytes.IndexByte(rest, ']'))
	for _, c := range []byte(`"[{}`) {
		if bytes.IndexByte(rest[:n], c) >= 0 {
			return 0
		}
	}
	return n
}

// A field is a member of an object, or an element of a list, which has no name.
type field struct {
	name  string
	value []byte
}

// memberAt reads the "name": value at data[i].
func memberAt(data []byte, i int) (f field, end int, err error) {
	if end, err = valueEnd(data, i); err != nil {
		return f, 0, err
	}
	if f.name, err = jsonString(data[i:end]); err != nil {
		return f, 0, err
	}
	if i = skipSpace(data, end); i < len(data) && data[i] != ':' {
		return f, 0, unexpected(data[i:])
	}
	i = skipSpace(data, i+1)
	if end, err = valueEnd(data, i); err != nil {
		return f, 0, err
	}
	f.value = data[i:end]
	return f, end, nil
}

// fieldsOf divides a whole object or list. With an error, it returns the fields before it.
func fieldsOf(value []byte, most int) (fields []field, err error) {
	if value[0] != '{' && value[0] != '[' {
		return nil, fmt.Errorf("%s is not a JSON list or object", quote(string(value)))
	}
	for i := skipSpace(value, 1); i < len(value); i = skipSpace(value, i+1) {
		if value[i] == value[0]+2 {
			return fields, nil
		}
		if len(fields) == most {
			return fields, fmt.Errorf("a JSON list or object is over the limit of %d members", most)
		}
		var f field
		var end int
		if value[0] == '{' {
			f, end, err = memberAt(value, i)
		} else if end, err = valueEnd(value, i); err == nil {
			f.value = value[i:end]
		}
		if err != nil {
			return fields, err
		}
		fields = append(fields, f)
		if i = skipSpace(value, end); i < len(value) && value[i] != ',' {
			if value[i] != value[0]+2 {
				return fields, unexpected(value[i:])
			}
			return fields, nil
		}
	}
	return fields, errJSONOpen
}

func jsonString(value []byte) (string, error) {
	if value[0] != '"' {
		return "", unexpected(value)
	}
	s, err := validText(value[1 : len(value)-1])
	if err == nil && bytes.IndexByte(value, '\\') >= 0 && json.Unmarshal(value, &s) != nil {
		return "", unexpected(value)
	}
	return s, err
}

// jsonKind says what a value is. NaN and Infinity are numbers, as Python writes them.
func jsonKind(value []byte) cellKind {
	switch value[0] {
	case '"', '{':
		return textCell
	case '[':
		if listStart.Match(value[:min(len(value), 256)]) {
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
		return jsonString(value)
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
			return nil, unexpected(value)
		}
		return validText(compact.Bytes())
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
		return jsonString(value)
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
	if used = skipSpace(data, 0); used > 0 {
		return 0, 0, used, nil
	}
	switch {
	case len(data) == 0 && atEnd && q.opener != 0 && !q.closed:
		return 0, 0, 0, errJSONOpen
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
		return 0, 0, 0, unexpected(data)
	case q.opener == '{':
		_, end, err = memberAt(data, 0)
	default:
		end, err = valueEnd(data, 0)
	}
	if !atEnd && (errors.Is(err, errJSONOpen) || end == len(data) && data[end-1] != ']' && data[end-1] != '}') {
		return 0, 0, 0, nil
	}
	q.wantSep = err == nil
	return 0, end, end, err
}

func jsonQuoted(s string) []byte {
	quoted, _ := json.Marshal(s) // a string always can be
	return quoted
}
