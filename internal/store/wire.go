package store

import "encoding/binary"

var le = binary.LittleEndian

func appendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendText[T string | []byte](b []byte, text T) []byte {
	return append(appendCount(b, len(text)), text...)
}

// decoder reads varints and texts. After the first that is malformed it is bad, and yields zeros.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { d.rest, d.bad = nil, true }

func (d *decoder) bytes(n int) []byte {
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func decodeVarint[T any](d *decoder, decode func([]byte) (T, int)) T {
	value, size := decode(d.rest)
	if size <= 0 {
		d.fail()
	} else {
		d.rest = d.rest[size:]
	}
	return value
}

func (d *decoder) unsigned() uint64 { return decodeVarint(d, binary.Uvarint) }
func (d *decoder) signed() int64    { return decodeVarint(d, binary.Varint) }

func (d *decoder) atMost(limit int) int {
	n := d.unsigned()
	if n > uint64(limit) {
		d.fail()
		return 0
	}
	return int(n)
}

// count reads the number of things that follow, each of at least one byte.
func (d *decoder) count() int { return d.atMost(len(d.rest)) }

func (d *decoder) text() []byte { return d.bytes(d.count()) }
