package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"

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

var errLongBatch = fmt.Errorf("is over the limit of %d in one request", maxBatch)

// parseBatch reads each element of the JSON list that rest starts with, on all cores if it is long.
func parseBatch[T any](rest []byte, parse func(into *T, value []byte) error) (items []T, length int, err error) {
	if rest[0] != '[' {
		return nil, 0, decode.Expected("a list", rest)
	}
	var values [][]byte
	length, err = decode.Walk(rest, func(_, rest []byte) (int, error) {
		if len(values) == maxBatch {
			return 0, errLongBatch
		}
		n, err := decode.ValueEnd(rest, 0)
		values = append(values, rest[:n])
		return n, err
	})
	if err != nil {
		return nil, 0, err
	}
	const bytesAtOnce = 64 << 10
	items = make([]T, len(values))
	return items, length, parallel.For(context.Background(), 0, len(values), 1+bytesAtOnce*len(values)/length, func(_, lo, hi int) error {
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
