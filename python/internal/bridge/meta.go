package bridge

import (
	"fmt"
	"slices"

	"github.com/flymem/flymem/internal/decode"
	"github.com/flymem/flymem/internal/encode"
)

// metas is the JSON list of the items' metadata, or nil if none has any.
func metas[S any](field func(S) map[string]any, groups ...[]S) any {
	for _, items := range groups {
		if slices.ContainsFunc(items, func(item S) bool { return len(field(item)) > 0 }) {
			return list(func(b []byte, item S) []byte { return encode.Meta(b, field(item)) }, groups...)
		}
	}
	return nil
}

// readFields fills fields from a JSON object, or null, whose values are as [encode.Value] writes them.
func readFields(fields map[string]any, object []byte) error {
	clear(fields)
	if string(object) == "null" {
		return nil
	}
	return decode.Members(object, func(name string, value []byte) (err error) {
		if fields[name], err = readValue(value); err != nil {
			return fmt.Errorf("field %q: %w", name, err)
		}
		return nil
	})
}

func readValue(value []byte) (any, error) {
	if string(value) == "null" {
		return nil, nil
	}
	if value[0] != '[' {
		return decode.Value(value)
	}
	items := []any{}
	err := decode.Members(value, func(_ string, value []byte) error {
		item, err := readValue(value)
		items = append(items, item)
		return err
	})
	return items, err
}

// elements takes a JSON list, which probably has this length, as the text of each element, or nil.
func (c *call) elements(length int) [][]byte {
	text, ok := optional[string](c)
	if !ok {
		return nil
	}
	values := make([][]byte, 0, length)
	refuse(decode.Members([]byte(text), func(_ string, value []byte) error {
		values = append(values, value)
		return nil
	}))
	return values
}

// ids is elements for a list of strings. It returns nil if there are none.
func (c *call) ids(length int) []string {
	values := c.elements(length)
	ids := slices.Grow([]string(nil), len(values))
	for _, value := range values {
		id, err := decode.String(value)
		refuse(err)
		ids = append(ids, id)
	}
	return ids
}

// filter takes a filter and its parameters.
func (c *call) filter() (where string, params map[string]any) {
	where = next[string](c)
	if text, ok := optional[string](c); ok {
		params = map[string]any{}
		if err := readFields(params, []byte(text)); err != nil {
			refuse(fmt.Errorf("params: %w", err))
		}
	}
	return where, params
}
