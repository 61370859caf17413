package parquet

import (
	"encoding/binary"
)

// runs reads the encoding of levels and dictionary indexes: a series of runs, each one number
// repeated or several packed into bits. It expands no run, so a count that lies costs nothing.
type runs struct {
	rest  []byte // the runs after this one
	width int    // bits in a number, up to 32

	left   int    // numbers in this run
	number uint32 // the one that is repeated
	packed []byte // nil if a number is repeated
	bit    int    // where in packed the next number starts
}

// repeated returns n zeros, which are the levels that a page leaves out.
func repeated(n int) runs { return runs{left: n} }

// ready steps to the next run if this one is spent, and reports whether a number is left.
func (r *runs) ready() bool {
	for r.left == 0 {
		header, n := binary.Uvarint(r.rest)
		if n <= 0 || header>>32 != 0 {
			return false
		}
		r.rest = r.rest[n:]
		count, size := int(header>>1), (r.width+7)/8
		switch {
		case header&1 == 0 && size > len(r.rest):
			return false
		case header&1 == 0:
			r.left, r.packed, r.number = count, nil, uint32(bitsAt(r.rest, 0, r.width))
		case r.width == 0:
			r.left, r.packed, r.number = 8*count, nil, 0
		default:
			size = min(count*r.width, len(r.rest))
			r.left, r.packed, r.bit = 8*size/r.width, r.rest, 0
		}
		r.rest = r.rest[size:]
	}
	return true
}

// peek returns the next number, once ready has said that there is one.
func (r *runs) peek() uint32 {
	if r.packed == nil {
		return r.number
	}
	return uint32(bitsAt(r.packed, r.bit, r.width))
}

// skip passes over n numbers of this run.
func (r *runs) skip(n int) {
	r.left -= n
	r.bit += n * r.width
}

// skipWithin passes over numbers from low to high, at most limit of them, and returns how many.
func (r *runs) skipWithin(low, high uint32, limit int) (count int) {
	for count < limit && r.ready() {
		if number := r.peek(); number < low || number > high {
			break
		}
		n := 1
		if r.packed == nil {
			n = min(r.left, limit-count)
		}
		r.skip(n)
		count += n
	}
	return count
}

// read fills dst, and reports whether there were enough numbers.
func (r *runs) read(dst []uint32) bool {
	for len(dst) > 0 && r.ready() {
		part := dst[:min(len(dst), r.left)]
		if packed, bit, width := r.packed, r.bit, r.width; packed != nil {
			for i := range part {
				part[i] = uint32(bitsAt(packed, bit+i*width, width))
			}
		} else {
			for i := range part {
				part[i] = r.number
			}
		}
		r.skip(len(part))
		dst = dst[len(part):]
	}
	return len(dst) == 0
}

// bitsAt returns up to 56 bits of b, which has its least significant bit first.
func bitsAt(b []byte, bit, width int) uint64 {
	if b = b[bit>>3:]; len(b) < 8 {
		var padded [8]byte
		copy(padded[:], b)
		b = padded[:]
	}
	return binary.LittleEndian.Uint64(b) >> (bit & 7) & (1<<(width&63) - 1)
}
