package vecfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/flymem/flymem/internal/raw"
)

// number is a way of storing one value.
type number struct {
	size int
	// convert fills dst from as many little-endian values, which must be aligned.
	convert func(dst []float32, src []byte) error
	ready   bool // the values are float32 as they are
}

// numbers holds every type under NumPy's name for it: a letter for the kind, and the size in bytes.
var numbers = map[string]number{
	"b1": {size: 1, convert: fromBool},
	"i1": {size: 1, convert: from[int8]},
	"i2": {size: 2, convert: from[int16]},
	"i4": {size: 4, convert: from[int32]},
	"i8": {size: 8, convert: from[int64]},
	"u1": {size: 1, convert: from[uint8]},
	"u2": {size: 2, convert: from[uint16]},
	"u4": {size: 4, convert: from[uint32]},
	"u8": {size: 8, convert: from[uint64]},
	"f2": {size: 2, convert: fromFloat16},
	"f4": {size: 4, convert: fromFloat32, ready: true},
	"f8": {size: 8, convert: fromFloat64},
}

// converter turns the stored bytes of a row into a vector.
type converter struct {
	number
	bigEndian bool
	aligned   []byte
	vector    []float32
}

// vectorOf returns the values of row, in row's own memory or in some that the next call reuses.
func (c *converter) vectorOf(row []byte) ([]float32, error) {
	if c.bigEndian || uintptr(unsafe.Pointer(unsafe.SliceData(row)))%uintptr(c.size) != 0 {
		c.aligned = raw.Resize(c.aligned, len(row))
		copy(c.aligned, row)
		row = c.aligned
	}
	if c.bigEndian {
		swapBytes(row, c.size)
	}
	if c.ready {
		return raw.As[float32](row), nil
	}
	c.vector = raw.Resize(c.vector, len(row)/c.size)
	return c.vector, c.convert(c.vector, row)
}

func swapBytes(b []byte, size int) {
	switch size {
	case 2:
		for ; len(b) >= 2; b = b[2:] {
			binary.LittleEndian.PutUint16(b, binary.BigEndian.Uint16(b))
		}
	case 4:
		for ; len(b) >= 4; b = b[4:] {
			binary.LittleEndian.PutUint32(b, binary.BigEndian.Uint32(b))
		}
	case 8:
		for ; len(b) >= 8; b = b[8:] {
			binary.LittleEndian.PutUint64(b, binary.BigEndian.Uint64(b))
		}
	}
}

func from[T raw.Number](dst []float32, src []byte) error {
	for i, v := range raw.As[T](src) {
		dst[i] = float32(v)
	}
	return nil
}

func fromBool(dst []float32, src []byte) error {
	for i, v := range src {
		dst[i] = float32(min(v, 1))
	}
	return nil
}

func fromFloat16(dst []float32, src []byte) error {
	for i, half := range raw.As[uint16](src) {
		sign, rest := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
		switch exponent := half & 0x7c00; exponent {
		case 0: // zero or subnormal
			rest = math.Float32bits(float32(half&0x3ff) * 0x1p-24)
		case 0x7c00: // infinite or NaN
			rest |= 0xff << 23
		default:
			rest += (127 - 15) << 23
		}
		dst[i] = math.Float32frombits(sign | rest)
	}
	return nil
}

// fromBFloat16 reads the upper halves of float32 values.
func fromBFloat16(dst []float32, src []byte) error {
	for i, upper := range raw.As[uint16](src) {
		dst[i] = math.Float32frombits(uint32(upper) << 16)
	}
	return nil
}

func fromFloat32(dst []float32, src []byte) error {
	copy(raw.Bytes(dst), src)
	return nil
}

// float32Limit is the least magnitude that rounds to an infinite float32.
const float32Limit = 0x1p128 - 0x1p103

// overflowError says which of the values given to convert float32 cannot hold.
type overflowError struct {
	position int
	value    float64
}

func (e overflowError) Error() string {
	return fmt.Sprintf("column %d is %g, too large for float32", e.position, e.value)
}

func fromFloat64(dst []float32, src []byte) error {
	for i, v := range raw.As[float64](src) {
		if math.Abs(v) >= float32Limit && !math.IsInf(v, 0) {
			return overflowError{i, v}
		}
		dst[i] = float32(v)
	}
	return nil
}
