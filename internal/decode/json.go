package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

const maxDepth = 64

var (
	// ErrOpen means that the text ends inside a value.
	ErrOpen = errors.New("a JSON value is never closed, so the file is truncated or damaged")
	errDeep = fmt.Errorf("JSON is nested over the limit of %d deep", maxDepth)
	spaces  = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}
	enders  = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, ',': true, ':': true, ']': true, '}': true}
)

// SkipSpace returns where the white space at data[i] ends.
func SkipSpace(data []byte, i int) int {
	for i < len(data) && spaces[data[i]] {
		i++
	}
	return i
}

// Unexpected is the error for JSON that cannot go on as data starts.
func Unexpected(data []byte) error {
	return fmt.Errorf("not valid JSON at %s", Quote(string(data[:min(len(data), 20)])))
}

// ValueEnd returns where the value at data[i] ends, or ErrOpen if data ends first.
func ValueEnd(data []byte, i int) (int, error) {
	var closers [maxDepth]byte
	for depth := 0; i < len(data); {
		switch c := data[i]; {
		case c == '"':
			if i = stringEnd(data, i); i < 0 {
				return 0, ErrOpen
			}
		case c == '[' || c == '{':
			if depth == maxDepth {
				return 0, errDeep
			}
			closers[depth] = c + 2
			depth++
			if i++; c == '[' {
				i += flatLength(data[i:])
			}
		case depth > 0 && c == closers[depth-1]:
			depth--
			i++
		case c == ']' || c == '}' || depth == 0 && enders[c]:
			return 0, Unexpected(data[i:])
		case depth == 0:
			for i < len(data) && !enders[data[i]] {
				i++
			}
		default:
			i++
		}
		if depth == 0 {
			return i, nil
		}
	}
	return 0, ErrOpen
}

// stringEnd returns where the string at data[i] ends, or -1 if data ends first.
func stringEnd(data []byte, i int) int {
	for {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return -1
		}
		i += 1 + n
		escapes := 0
		for data[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i + 1
		}
	}
}

// flatLength returns the length of the rest of a list if no string or list is in it, or else 0.
func flatLength(rest []byte) int {
	n := max(0, bytes.IndexByte(rest, ']'))
	for _, c := range []byte(`"[`) {
		if bytes.IndexByte(rest[:n], c) >= 0 {
			return 0
		}
	}
	return n
}

// Member reads the "name": value at data[i].
func Member(data []byte, i int) (name string, value []byte, end int, err error) {
	if end, err = ValueEnd(data, i); err != nil {
		return "", nil, 0, err
	}
	if name, err = String(data[i:end]); err != nil {
		return "", nil, 0, err
	}
	if i = SkipSpace(data, end); i < len(data) && data[i] != ':' {
		return "", nil, 0, Unexpected(data[i:])
	}
	i = SkipSpace(data, i+1)
	if end, err = ValueEnd(data, i); err != nil {
		return "", nil, 0, err
	}
	return name, data[i:end], end, nil
}

// Members visits each member of the object that data starts with, or each element of the list, which
// has no name. No value is empty.
func Members(data []byte, visit func(name string, value []byte) error) error {
	_, err := MembersEnd(data, visit)
	return err
}

// MembersEnd is Members, and also returns where the object or list ends.
func MembersEnd(data []byte, visit func(name string, value []byte) error) (_ int, err error) {
	if data[0] != '{' && data[0] != '[' {
		return 0, fmt.Errorf("%s is not a JSON list or object", Quote(string(data)))
	}
	closer := data[0] + 2
	for i := SkipSpace(data, 1); i < len(data); i = SkipSpace(data, i+1) {
		if data[i] == closer {
			return i + 1, nil
		}
		var name string
		var value []byte
		var end int
		if data[0] == '{' {
			name, value, end, err = Member(data, i)
		} else if end, err = ValueEnd(data, i); err == nil {
			value = data[i:end]
		}
		if err == nil {
			err = visit(name, value)
		}
		if err != nil {
			return 0, err
		}
		if i = SkipSpace(data, end); i < len(data) && data[i] != ',' {
			if data[i] != closer {
				return 0, Unexpected(data[i:])
			}
			return i + 1, nil
		}
	}
	return 0, ErrOpen
}

// String reads a value that ValueEnd has found, if it is a string.
func String(value []byte) (string, error) {
	if value[0] != '"' {
		return "", Unexpected(value)
	}
	text, err := Text(value[1 : len(value)-1])
	if err != nil || bytes.IndexByte(value, '\\') < 0 {
		return text, err
	}
	var unescaped string
	if json.Unmarshal(value, &unescaped) != nil {
		return "", Unexpected(value)
	}
	return unescaped, nil
}
