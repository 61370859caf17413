package jpegmean

import (
	"bytes"
	"encoding/binary"
)

// quickBits is the longest code that one look-up decodes.
const quickBits = 10

// A code is what the next bits stand for. Its zero value says that they stand for nothing.
type code struct {
	length uint8 // of the code and the value after it, in bits
	size   uint8 // of the value
	skip   uint8 // how many coefficients it moves on; endOfBlock ends the block
	_      uint8
}

const endOfBlock = 128

// A table decodes a Huffman code.
type table struct {
	quick [1 << quickBits]code
	long  []longCode // in ascending order
}

type longCode struct {
	below uint32 // the 16 bits that start with it are less than this
	code
}

func (d *decoder) readTables(body []byte) error {
	for len(body) > 0 {
		if len(body) < 17 || body[0]>>4 > 1 || body[0]&15 > 3 {
			return errDamaged
		}
		t, counts, next := new(table), body[1:17], uint32(0)
		d.tables[body[0]>>4][body[0]&15], body = t, body[17:]
		for i, count := range counts {
			length, span := uint8(i+1), uint32(1)<<(15-i)
			if len(body) < int(count) || next+uint32(count)*span > 1<<16 {
				return errDamaged
			}
			for _, symbol := range body[:count] {
				c := code{length: length + symbol&15, size: symbol & 15, skip: symbol>>4 + 1}
				if c.size == 0 && symbol != 0xf0 {
					c.skip = endOfBlock
				}
				t.add(c, next, span)
				next += span
			}
			body = body[count:]
		}
	}
	return nil
}

// add gives c to span values of the next 16 bits.
func (t *table) add(c code, from, span uint32) {
	const shift = 16 - quickBits
	if span>>shift == 0 {
		t.long = append(t.long, longCode{from + span, c})
	}
	for i := range span >> shift {
		t.quick[from>>shift+i] = c
	}
}

func (t *table) findLong(window uint64) code {
	for _, c := range t.long {
		if uint32(window>>48) < c.below {
			return c.code
		}
	}
	return code{}
}

// value returns the signed number that ends c, which starts window.
func (c code) value(window uint64) int32 {
	mask := int32(1)<<(c.size&15) - 1
	v := int32(window>>((64-c.length)&63)) & mask
	return v - mask&((2*v-mask)>>31)
}

// A bitReader holds the coded data between two markers.
type bitReader struct {
	data    []byte // with padding after it
	at, end uint   // in bits
}

// padding is more than a block can take, so that the end need be checked only between blocks.
var padding [64*4 + 16]byte

// load takes the coded data that start content, without their stuffed zeros, and returns the rest.
func (r *bitReader) load(content []byte) (rest []byte) {
	r.data = r.data[:0]
	for {
		i := bytes.IndexByte(content, 0xff)
		if i < 0 {
			i = len(content)
		}
		if i+1 >= len(content) || content[i+1] != 0 {
			r.at, r.end = 0, 8*uint(len(r.data)+i)
			r.data = append(append(r.data, content[:i]...), padding[:]...)
			return content[i:]
		}
		r.data, content = append(r.data, content[:i+1]...), content[i+2:]
	}
}

// window returns at least 57 bits from a position on.
func window(data []byte, at uint) uint64 { return binary.BigEndian.Uint64(data[at/8:]) << (at % 8) }

func (r *bitReader) bit() int32 {
	r.at++
	return int32(window(r.data, r.at-1) >> 63)
}

// difference reads how a block's first coefficient differs from that of the block before.
func (r *bitReader) difference(t *table) (_ int32, ok bool) {
	w := window(r.data, r.at)
	c := t.quick[w>>(64-quickBits)]
	if c.length == 0 {
		c = t.findLong(w)
	}
	r.at += uint(c.length)
	return c.value(w), c.length != 0
}

// zigzag gives the place in a block of each coefficient in the order of coding.
var zigzag = func() (places [64]uint8) {
	k := 0
	for diagonal := range 15 {
		for i := max(diagonal-7, 0); i <= min(diagonal, 7); i++ {
			line := i
			if diagonal%2 == 0 {
				line = diagonal - i
			}
			places[k], k = uint8(8*line+diagonal-line), k+1
		}
	}
	return places
}()

// detail reads the other 63 coefficients into block, or passes over them if it is nil. It returns how
// many of the block's lines may have been written, or 0 if the data are no code.
func (r *bitReader) detail(t *table, steps, block *[64]float32) (lines int) {
	var w uint64
	data, at, stale, places := r.data, r.at, uint(0), uint8(0)
	for k := uint(0); k < 63; {
		if at >= stale { // fewer bits may be left than a code and its value can take
			w, stale = window(data, at), at+57-30
		}
		c := &t.quick[w>>(64-quickBits)]
		if c.length == 0 {
			long := t.findLong(w)
			if c = &long; c.length == 0 {
				return 0
			}
		}
		if k += uint(c.skip); block != nil && k < 64 {
			block[zigzag[k]&63], places = float32(c.value(w))*steps[k], places|zigzag[k]
		}
		w, at = w<<(c.length&63), at+uint(c.length)
	}
	r.at = at
	return int(places/8) + 1
}
