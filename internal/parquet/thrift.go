package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const maxDepth = 64 // of a Thrift structure, and of a schema

// decodeThrift fills v from the start of b, and returns how many bytes that took.
func decodeThrift(b []byte, v any) (n int, ok bool) {
	defer func() {
		if recover() != nil {
			ok = false
		}
	}()
	var protocol thrift.CompactProtocol
	if !present(protocol.NewReaderFromBytes(b), thrift.STRUCT, 0) {
		return 0, false
	}
	r := protocol.NewReaderFromBytes(b)
	err := thrift.NewDecoder(r).Decode(v)
	return r.BytesRead(), err == nil
}

// present passes over a value and reports whether all of it is there. The decoder would allocate a
// list before looking for its items, and recurse without limit.
func present(r thrift.Reader, t thrift.Type, depth int) bool {
	var err error
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		list, err := r.ReadList()
		ok := err == nil && depth < maxDepth
		for i := int32(0); ok && i < list.Size; i++ {
			ok = present(r, list.Type, depth+1)
		}
		return ok
	case thrift.STRUCT:
		for depth < maxDepth {
			field, err := r.ReadField()
			if err != nil || field.Type == thrift.STOP {
				return err == nil
			}
			// A boolean field has its value in its type.
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE && !present(r, field.Type, depth+1) {
				break
			}
		}
		return false
	default:
		return false
	}
	return err == nil
}
