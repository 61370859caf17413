package filter

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// A constant is a string, bool, int64, float64, time.Time or nil, or a []any of those.

// Constant returns a parameter as a constant.
func Constant(value any) (any, error) {
	if t, ok := value.(time.Time); ok {
		return t.UTC(), nil
	}
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return nil, nil
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint()), nil
	case v.CanFloat() && !math.IsNaN(v.Float()):
		return v.Float(), nil
	case v.CanUint() || v.CanFloat():
		return nil, fmt.Errorf("%v is not a number that metadata can hold", value)
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			item := v.Index(i).Interface()
			if reflect.ValueOf(item).Kind() == reflect.Slice {
				return nil, errNestedList
			}
			var err error
			if list[i], err = Constant(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return nil, fmt.Errorf("a %T is not text, a number, a boolean, a time or a list of those", value)
}

// describe returns text that is the same for two filters only if they are.
func describe(where string, params map[string]any) (string, error) {
	if len(params) == 0 {
		return "-" + where, nil
	}
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value, err := Constant(params[name])
		if err != nil {
			return "", fmt.Errorf("$%s: %w", name, err)
		}
		fmt.Fprintf(&b, "%q=%#v,", name, value)
	}
	return b.String() + "-" + where, nil
}

func kindOf(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case bool:
		return "a boolean"
	case int64, float64:
		return "a number"
	case time.Time:
		return "a time"
	}
	return "a list"
}

// compareMixed compares an integer with a float exactly, which converting either would not.
func compareMixed(i int64, f float64) int {
	switch {
	case f >= 1<<63:
		return -1
	case f < -1<<63:
		return 1
	}
	whole, fraction := math.Modf(f)
	return cmp.Or(cmp.Compare(i, int64(whole)), cmp.Compare(0, fraction))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// asTime reads a constant as a time. Text is an RFC 3339 time, or a date or time in UTC.
func asTime(value any) (time.Time, bool) {
	if text, ok := value.(string); ok {
		for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05"} {
			if t, err := time.Parse(layout, text); err == nil {
				return t, true
			}
		}
	}
	t, ok := value.(time.Time)
	return t, ok
}
