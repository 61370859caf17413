package decode

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"
)

var errNestedValue = errors.New(`expected text, a number, a boolean, a list of those or {"$time": "2024-06-01T12:00:00Z"}`)

// Value reads a value of metadata, other than a list, as encode.Value writes it: a number without a
// point or an exponent is an int64.
func Value(value []byte) (any, error) {
	switch {
	case value[0] == '{':
		return parseTime(value)
	case value[0] == '[':
		return nil, errNestedValue
	case len(bytes.TrimLeft(value, "-0123456789")) == 0:
		n, err := strconv.ParseInt(string(value), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not an integer of 64 bits (int64); send it as text", quote(value))
		}
		return n, nil
	}
	return Scalar(value)
}

func parseTime(object []byte) (time.Time, error) {
	name, value, end, err := Member(object, SkipSpace(object, 1))
	if err != nil || name != "$time" || SkipSpace(object, end) != len(object)-1 {
		return time.Time{}, errNestedValue
	}
	text, err := String(value)
	t, timeErr := time.Parse(time.RFC3339, text)
	if err != nil || timeErr != nil {
		return t, Expected("an RFC 3339 time", value)
	}
	return t, nil
}

// Scalar returns a JSON value as a string, a bool or a float64.
func Scalar(value []byte) (any, error) {
	switch {
	case value[0] == '"':
		return String(value)
	case string(value) == "true" || string(value) == "false":
		return value[0] == 't', nil
	case value[0] == '[' || value[0] == '{':
		return nil, Expected("a single value", value)
	}
	return Number(value, 64)
}

// Number returns a JSON number, rounded to a float of that many bits.
func Number(value []byte, bits int) (float64, error) {
	v, err := strconv.ParseFloat(string(value), bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large for float%d", quote(value), bits)
	case err != nil || len(bytes.Trim(value, "0123456789+-.eE")) > 0:
		return 0, Expected("a number", value)
	}
	return v, nil
}

// First returns the JSON value that rest starts with, or all of rest if that is broken.
func First(rest []byte) []byte {
	if length, err := ValueEnd(rest, 0); err == nil {
		return rest[:length]
	}
	return rest
}

// Expected is the error for the value that rest starts with, where something else should be.
func Expected(what string, rest []byte) error {
	return fmt.Errorf("expected %s, not %s", what, quote(First(rest)))
}

func quote(value []byte) string { return Quote(string(value[:min(len(value), 200)])) }
