package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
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

// memberName reads the "name": at data[i], and returns where the value after it starts.
func memberName(data []byte, i int) (name []byte, start int, err error) {
	end, err := ValueEnd(data, i)
	if err != nil {
		return nil, 0, err
	}
	if name, err = unquote(data[i:end]); err != nil {
		return nil, 0, err
	}
	if i = SkipSpace(data, end); i < len(data) && data[i] != ':' {
		return nil, 0, Unexpected(data[i:])
	}
	return name, SkipSpace(data, i+1), nil
}

// Member reads the "name": value at data[i].
func Member(data []byte, i int) (name string, value []byte, end int, err error) {
	text, start, err := memberName(data, i)
	if err != nil {
		return "", nil, 0, err
	}
	if end, err = ValueEnd(data, start); err != nil {
		return "", nil, 0, err
	}
	return string(text), data[start:end], end, nil
}

// Members visits each member of the object that data starts with, or each element of the list, which
// has no name. No value is empty.
func Members(data []byte, visit func(name string, value []byte) error) error {
	_, err := Walk(data, func(name, rest []byte) (int, error) {
		length, err := ValueEnd(rest, 0)
		if err != nil {
			return 0, err
		}
		return length, visit(string(name), rest[:length])
	})
	return err
}

// Walk is Members for a caller that finds the end of each value as it reads it, which saves a pass.
// It gives read all of data from a value on, which is never empty, and takes back that value's length.
// It returns the length of the object or list.
func Walk(data []byte, read func(name, rest []byte) (length int, err error)) (_ int, err error) {
	if data[0] != '{' && data[0] != '[' {
		return 0, fmt.Errorf("%s is not a JSON list or object", Quote(string(data)))
	}
	closer := data[0] + 2
	for i := SkipSpace(data, 1); i < len(data); i = SkipSpace(data, i+1) {
		if data[i] == closer {
			return i + 1, nil
		}
		var name []byte
		if data[0] == '{' {
			if name, i, err = memberName(data, i); err != nil {
				return 0, err
			}
		}
		if i >= len(data) {
			break
		}
		if enders[data[i]] {
			return 0, Unexpected(data[i:])
		}
		length, err := read(name, data[i:])
		if err != nil {
			return 0, err
		}
		if i = SkipSpace(data, i+length); i < len(data) && data[i] != ',' {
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
	text, err := unquote(value)
	return string(text), err
}

// unquote is String, but returns part of value unless that has escapes.
func unquote(value []byte) ([]byte, error) {
	if value[0] != '"' {
		return nil, Unexpected(value)
	}
	text := value[1 : len(value)-1]
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	if bytes.IndexByte(text, '\\') < 0 {
		return text, nil
	}
	var unescaped string
	if json.Unmarshal(value, &unescaped) != nil {
		return nil, Unexpected(value)
	}
	return []byte(unescaped), nil
}
