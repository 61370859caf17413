// Package wire writes and reads the varints and texts that the store's log and a cluster's messages are made of.
package wire

import "encoding/binary"

// AppendCount appends n as an unsigned varint.
func AppendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// AppendText appends the length of text, and then its bytes.
func AppendText[T string | []byte](b []byte, text T) []byte {
	return append(AppendCount(b, len(text)), text...)
}

// Decoder reads varints and texts. After the first that is malformed it is Bad, and yields zeros.
type Decoder struct {
	Rest []byte
	Bad  bool
}

// Fail marks the input as malformed.
func (d *Decoder) Fail() { d.Rest, d.Bad = nil, true }

// Bytes reads n bytes, without copying them.
func (d *Decoder) Bytes(n int) []byte {
	if n > len(d.Rest) {
		d.Fail()
		return nil
	}
	b := d.Rest[:n]
	d.Rest = d.Rest[n:]
	return b
}

// Unsigned reads an unsigned varint.
func (d *Decoder) Unsigned() uint64 {
	value, size := binary.Uvarint(d.Rest)
	if size <= 0 {
		d.Fail()
		return 0
	}
	d.Rest = d.Rest[size:]
	return value
}

// Signed reads a signed varint.
func (d *Decoder) Signed() int64 {
	zigzag := d.Unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// AtMost reads a number that may not pass limit.
func (d *Decoder) AtMost(limit int) int {
	n := d.Unsigned()
	if n > uint64(limit) {
		d.Fail()
		return 0
	}
	return int(n)
}

// Count reads the number of things that follow, each of at least one byte.
func (d *Decoder) Count() int { return d.AtMost(len(d.Rest)) }

// Text reads what AppendText wrote, without copying it.
func (d *Decoder) Text() []byte { return d.Bytes(d.Count()) }
