package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/flymem/flymem"
)

// Results are encoded by appending, since reflection would take longer than the search that found them.

// appendString escapes more than JSON requires, so that the output is safe on a terminal.
func appendString(b []byte, text string) []byte {
	b = append(b, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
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

// appendMeasureOrNull writes null for infinity, which JSON lacks.
func appendMeasureOrNull(b []byte, v float64) []byte {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return append(b, "null"...)
	}
	return appendMeasure(b, v)
}

func appendArray[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

func appendVector(b []byte, vector []float32) []byte {
	return appendArray(b, vector, func(b []byte, v float32) []byte { return appendFloat(b, float64(v), 32) })
}

func appendObject(b []byte, fields []field) []byte {
	b = append(b, '{')
	for i, f := range fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendValue(append(appendString(b, f.name), ':'), f.value)
	}
	return append(b, '}')
}

// appendValue appends a value of a summary or of metadata.
func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return appendString(b, v)
	case float64:
		return appendFloat(b, v, 64)
	case time.Time:
		return appendString(b, v.Format(time.RFC3339Nano))
	case []string:
		return appendArray(b, v, appendString)
	default: // an integer or a bool
		return fmt.Append(b, v)
	}
}

func appendMeta(b []byte, meta map[string]any) []byte {
	fields := make([]field, 0, len(meta))
	for _, name := range slices.Sorted(maps.Keys(meta)) {
		fields = append(fields, field{name, meta[name]})
	}
	return appendObject(b, fields)
}

// appendMetaField continues an object with meta, unless that is empty.
func appendMetaField(b []byte, meta map[string]any) []byte {
	if len(meta) == 0 {
		return b
	}
	return appendMeta(append(b, `,"meta":`...), meta)
}

func appendHit(b []byte, hit flymem.Hit) []byte {
	b = appendString(append(b, `{"id":`...), hit.ID)
	b = appendMeasureOrNull(append(b, `,"distance":`...), hit.Distance)
	return append(appendMetaField(b, hit.Meta), '}')
}
