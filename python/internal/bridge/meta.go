package bridge

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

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

// restoreTypes gives decoded metadata the types that [encode.Value] spells out.
func restoreTypes(meta map[string]any) (err error) {
	for name, value := range meta {
		if meta[name], err = restoreType(value); err != nil {
			return fmt.Errorf("field %q: %w", name, err)
		}
	}
	return nil
}

func restoreType(value any) (_ any, err error) {
	switch v := value.(type) {
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return v.Float64()
		}
		whole, err := v.Int64()
		if err != nil {
			return nil, fmt.Errorf("%s does not fit an int64", v)
		}
		return whole, nil
	case map[string]any:
		text, _ := v["$time"].(string)
		return time.Parse(time.RFC3339Nano, text)
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = restoreType(v[i])
		}
	}
	return value, err
}

// filter takes a filter and its parameters.
func (c *call) filter() (where string, params map[string]any) {
	where, params = next[string](c), decoded[map[string]any](c)
	if err := restoreTypes(params); err != nil {
		panic(badArgument{fmt.Errorf("params: %w", err)})
	}
	return where, params
}
