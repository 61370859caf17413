package cli

import (
	"fmt"
	"reflect"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/encode"
)

// appendMeasureOrNull writes null for infinity, which JSON lacks.
func appendMeasureOrNull(b []byte, v float64) []byte {
	if !encode.Finite(v) {
		return append(b, "null"...)
	}
	return encode.Measure(b, v)
}

func appendObject(b []byte, fields []field) []byte {
	b = append(b, '{')
	for i, f := range fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendValue(append(encode.String(b, f.name), ':'), f.value)
	}
	return append(b, '}')
}

// appendValue appends a value of a summary.
func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case float64:
		if encode.Finite(v) {
			return encode.Float(b, v, 64)
		}
	case []field:
		return appendObject(b, v)
	case [][]field:
		return encode.Array(b, v, appendObject)
	}
	if v := reflect.ValueOf(value); v.CanInt() || v.CanUint() || v.Kind() == reflect.Float32 {
		return fmt.Append(b, value)
	}
	return encode.Value(b, value)
}

func appendHit(b []byte, hit flymem.Hit) []byte {
	b = encode.String(append(b, `{"id":`...), hit.ID)
	b = appendMeasureOrNull(append(b, `,"distance":`...), hit.Distance)
	return append(encode.MetaField(b, hit.Meta), '}')
}
