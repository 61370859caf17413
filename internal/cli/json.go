package cli

import (
	"fmt"
	"reflect"

	"github.com/flymem/flymem/internal/encode"
)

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
