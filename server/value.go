package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem/internal/decode"
	"github.com/flymem/flymem/internal/parallel"
)

// whole returns the one JSON value that text holds.
func whole(text []byte) ([]byte, error) {
	text = bytes.TrimSpace(text)
	end, err := decode.ValueEnd(text, 0)
	switch {
	case len(text) == 0:
		return nil, errors.New("has no value")
	case errors.Is(err, decode.ErrOpen):
		return nil, errors.New("a JSON value is never closed")
	case err == nil && end < len(text):
		return nil, decode.Unexpected(text[end:])
	}
	return text, err
}

// scalar returns a JSON value as a string, a bool or a float64.
func scalar(value []byte) (any, error) {
	switch {
	case value[0] == '"':
		return decode.String(value)
	case string(value) == "true" || string(value) == "false":
		return value[0] == 't', nil
	case value[0] == '[' || value[0] == '{':
		return nil, expected("a single value", value)
	}
	return number(value, 64)
}

// number returns a JSON number, rounded to a float of that many bits.
func number(value []byte, bits int) (float64, error) {
	v, err := strconv.ParseFloat(string(value), bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large for float%d", quote(value), bits)
	case err != nil || len(bytes.Trim(value, "0123456789+-.eE")) > 0:
		return 0, expected("a number", value)
	}
	return v, nil
}

func expected(what string, value []byte) error {
	return fmt.Errorf("expected %s, not %s", what, quote(value))
}

func quote(value []byte) string { return decode.Quote(string(value[:min(len(value), 200)])) }

var errLongBatch = fmt.Errorf("is over the limit of %d in one request", maxBatch)

// parseBatch reads each element of a JSON list, on all cores if it is long.
func parseBatch[T any](list []byte, parse func(into *T, value []byte) error) ([]T, error) {
	if list[0] != '[' {
		return nil, expected("a list", list)
	}
	var values [][]byte
	err := decode.Members(list, func(_ string, value []byte) error {
		if values = append(values, value); len(values) > maxBatch {
			return errLongBatch
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	const bytesAtOnce = 64 << 10
	items := make([]T, len(values))
	return items, parallel.For(context.Background(), 0, len(values), 1+bytesAtOnce*len(values)/len(list), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if err := parse(&items[i], values[i]); err != nil {
				return inField(element(i), err)
			}
		}
		return nil
	})
}

func batchSchema(item *huma.Schema) *huma.Schema {
	return &huma.Schema{Type: huma.TypeArray, Items: item, MaxItems: new(maxBatch)}
}
