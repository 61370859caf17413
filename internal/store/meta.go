package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/wire"
)

var le = binary.LittleEndian

const (
	tagString = 's'
	tagBool   = 'b'
	tagInt    = 'i'
	tagFloat  = 'f'
	tagList   = 'l'
	tagTime   = 't'
)

// EncodeMeta checks meta and encodes it in the memory of buffer.
func EncodeMeta(buffer []byte, meta map[string]any) ([]byte, error) {
	b := buffer[:0]
	if len(meta) == 0 {
		return b, nil
	}
	type field struct {
		name  string
		value any
	}
	fields := make([]field, 0, 8) // on the stack
	for name, value := range meta {
		if value != nil {
			fields = append(fields, field{name, value})
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	for _, f := range fields {
		var err error
		if b, err = appendString(b, f.name); err == nil {
			b, err = appendValue(b, f.value)
		}
		if err != nil {
			return nil, input.Errorf("meta", "metadata field %q: %w", f.name, err)
		}
	}
	if len(b) > MaxMetaSize {
		return nil, input.Errorf("meta", "metadata takes %d bytes, and the limit is %d", len(b), MaxMetaSize)
	}
	return b, nil
}

func appendValue(b []byte, value any) ([]byte, error) {
	switch v := value.(type) {
	case string:
		return appendString(append(b, tagString), v)
	case bool:
		if v {
			return append(b, tagBool, 1), nil
		}
		return append(b, tagBool, 0), nil
	case time.Time:
		_, zone := v.Zone()
		b = binary.AppendVarint(append(b, tagTime), v.Unix())
		return binary.AppendVarint(wire.AppendCount(b, v.Nanosecond()), int64(zone)), nil
	case []string:
		return appendList(b, v)
	case []any:
		return appendList(b, v)
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return binary.AppendVarint(append(b, tagInt), v.Int()), nil
	case v.CanUint():
		if v.Uint() > math.MaxInt64 {
			return nil, fmt.Errorf("%d is too large for an int64", v.Uint())
		}
		return appendValue(b, int64(v.Uint()))
	case v.CanFloat():
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return nil, fmt.Errorf("%v is not a finite number", value)
		}
		return binary.AppendUvarint(append(b, tagFloat), math.Float64bits(v.Float())), nil
	}
	return nil, fmt.Errorf("a %T is not a string, number, boolean, time or list of strings", value)
}

func appendString(b []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return nil, errors.New("not valid UTF-8")
	}
	return wire.AppendText(b, s), nil
}

func appendList[T any](b []byte, list []T) ([]byte, error) {
	b = wire.AppendCount(append(b, tagList), len(list))
	for _, item := range list {
		s, ok := any(item).(string)
		if !ok {
			return nil, fmt.Errorf("a list may hold only strings, not a %T", item)
		}
		var err error
		if b, err = appendString(b, s); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// DecodeMeta reads what EncodeMeta wrote, and reports whether it was well formed. No fields are nil.
func DecodeMeta(data []byte) (meta map[string]any, ok bool) {
	ok = eachField(data, func(name []byte, value any) { meta = withField(meta, name, value) })
	return meta, ok
}

// withField adds a field to meta, which may be nil.
func withField(meta map[string]any, name []byte, value any) map[string]any {
	if meta == nil {
		meta = map[string]any{}
	}
	meta[string(name)] = value
	return meta
}

func eachField(data []byte, visit func(name []byte, value any)) (ok bool) {
	d := wire.Decoder{Rest: data}
	for len(d.Rest) > 0 {
		if name := d.Text(); string(name) == remainderField {
			skipValue(&d)
		} else {
			visit(name, decodeValue(&d))
		}
	}
	return !d.Bad
}

// skipValue passes over a value, and does not copy one that is a text.
func skipValue(d *wire.Decoder) {
	if len(d.Rest) > 0 && d.Rest[0] == tagString {
		d.Rest = d.Rest[1:]
		d.Text()
	} else {
		decodeValue(d)
	}
}

func decodeValue(d *wire.Decoder) any {
	switch d.Unsigned() {
	case tagString:
		return string(d.Text())
	case tagBool:
		return d.AtMost(1) == 1
	case tagInt:
		return d.Signed()
	case tagFloat:
		return math.Float64frombits(d.Unsigned())
	case tagList:
		list := make([]string, d.Count())
		for i := range list {
			list[i] = string(d.Text())
		}
		return list
	case tagTime:
		t := time.Unix(d.Signed(), int64(d.Unsigned()))
		if zone := d.Signed(); zone != 0 {
			return t.In(time.FixedZone("", int(zone)))
		}
		return t.UTC()
	}
	d.Fail()
	return nil
}
