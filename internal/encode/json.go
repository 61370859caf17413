package encode

import (
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// String appends a JSON string. It escapes more than JSON requires, so as to be safe on a terminal.
func String(b []byte, text string) []byte {
	b = append(b, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case ' ' <= r && r <= '~':
			b = append(b, byte(r))
		case strconv.IsGraphic(r):
			b = utf8.AppendRune(b, r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}

// Array appends a JSON array.
func Array[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

// Vector appends a JSON array, with null for what is not finite.
func Vector(b []byte, vector []float32) []byte {
	return Array(b, vector, func(b []byte, v float32) []byte {
		if !Finite(float64(v)) {
			return append(b, "null"...)
		}
		return Float(b, float64(v), 32)
	})
}

// Value appends a value of metadata as JSON that keeps its type: a float has a point or an
// exponent, and a time is {"$time":"RFC 3339"}.
func Value(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return String(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case bool:
		return strconv.AppendBool(b, v)
	case float64:
		if Finite(v) {
			return pointed(b, v)
		}
	case time.Time:
		return append(appendTime(append(b, `{"$time":"`...), v), `"}`...)
	case []string:
		return Array(b, v, String)
	}
	return append(b, "null"...)
}

func appendTime(b []byte, t time.Time) []byte {
	if _, offset := t.Zone(); offset%60 != 0 { // RFC 3339 would drop the seconds, and so move the instant
		t = t.UTC()
	}
	return t.AppendFormat(b, time.RFC3339Nano)
}

// Meta appends metadata as a JSON object.
func Meta(b []byte, meta map[string]any) []byte {
	names := make([]string, 0, 16) // on the stack, unlike those of slices.Sorted
	for name := range meta {
		names = append(names, name)
	}
	slices.Sort(names)
	b = append(b, '{')
	for i, name := range names {
		if i > 0 {
			b = append(b, ',')
		}
		b = Value(append(String(b, name), ':'), meta[name])
	}
	return append(b, '}')
}

// MetaField continues a JSON object with meta, unless that is empty.
func MetaField(b []byte, meta map[string]any) []byte {
	if len(meta) == 0 {
		return b
	}
	return Meta(append(b, `,"meta":`...), meta)
}

// Record appends a record as a JSON object.
func Record(b []byte, id string, vector []float32, meta map[string]any) []byte {
	b = String(append(b, `{"id":`...), id)
	b = Vector(append(b, `,"vector":`...), vector)
	return append(MetaField(b, meta), '}')
}
