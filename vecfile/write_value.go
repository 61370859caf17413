package vecfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
	"unsafe"
)

// heldKind is the type of a value that is being written. The kinds of a column's values are or-ed.
type heldKind uint8

const (
	heldText heldKind = 1 << iota
	heldBool
	heldInt
	heldFloat
	heldList
	heldInstant // a time in UTC whose nanoseconds from 1970 fit an int64
	heldTime    // any other

	heldNothing heldKind = 0
)

func kindOfValue(name string, value any) (heldKind, error) {
	switch v := value.(type) {
	case nil:
		return heldNothing, nil
	case string:
		return heldText, nil
	case bool:
		return heldBool, nil
	case int, int64:
		return heldInt, nil
	case float64:
		return heldFloat, nil
	case []string:
		return heldList, nil
	case time.Time:
		if _, offset := v.Zone(); offset == 0 && time.Unix(0, v.UnixNano()).Equal(v) {
			return heldInstant, nil
		}
		return heldTime, nil
	}
	return 0, fmt.Errorf("%q is a %T, not a string, bool, int64, float64, time.Time or []string", name, value)
}

// appendHeld appends a value, of a type that kindOfValue accepts, for heldValues to read back.
func appendHeld(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return append(binary.AppendVarint(b, int64(len(v))), v...)
	case bool:
		if v {
			return binary.AppendVarint(b, 1)
		}
		return binary.AppendVarint(b, 0)
	case int:
		return binary.AppendVarint(b, int64(v))
	case int64:
		return binary.AppendVarint(b, v)
	case float64:
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	case []string:
		b = binary.AppendVarint(b, int64(len(v)))
		for _, item := range v {
			b = appendHeld(b, item)
		}
	case time.Time:
		_, offset := v.Zone()
		for _, n := range []int64{v.Unix(), int64(v.Nanosecond()), int64(offset)} {
			b = binary.AppendVarint(b, n)
		}
	}
	return b
}

// heldValues is what remains to be read of a row that this process has just written.
type heldValues []byte

func (h *heldValues) take(n int) []byte {
	taken := (*h)[:n]
	*h = (*h)[n:]
	return taken
}

func (h *heldValues) number() int64 {
	n, size := binary.Varint(*h)
	h.take(size)
	return n
}

// text is valid only as long as the row.
func (h *heldValues) text() string {
	b := h.take(int(h.number()))
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// heldValue is a value that has been read back. The common kinds stay out of an interface, since
// allocating them would take as long as the rest of the writing.
type heldValue struct {
	kind  heldKind
	whole int64
	float float64
	text  string
	other any
}

func (v *heldValue) boxed() any {
	switch v.kind {
	case heldText:
		return v.text
	case heldInt:
		return v.whole
	case heldFloat:
		return v.float
	}
	return v.other
}

// read takes a kind, and a value of that kind.
func (h *heldValues) read(v *heldValue) {
	switch v.kind = heldKind(h.take(1)[0]); v.kind {
	case heldText:
		v.text = h.text()
	case heldBool:
		v.other = h.number() == 1
	case heldInt:
		v.whole = h.number()
	case heldFloat:
		v.float = math.Float64frombits(binary.LittleEndian.Uint64(h.take(8)))
	case heldList:
		list := make([]string, h.number())
		for i := range list {
			list[i] = h.text()
		}
		v.other = list
	case heldInstant, heldTime:
		v.other = time.Unix(h.number(), h.number()).In(time.FixedZone("", int(h.number())))
	default:
		v.other = nil
	}
}
