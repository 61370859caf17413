package parquet

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// values holds the values of a page or a dictionary, packed if they have one size.
type values struct {
	packed  []byte
	strings []string
}

// decode returns the values in data, of which there are at most limit. They may share its memory.
func (c *Column) decode(encoding format.Encoding, data []byte, limit int) (v values, err error) {
	switch {
	case encoding == format.Plain && c.size > 0:
		v.packed = data
	case encoding == format.Plain:
		v.strings, err = plainStrings(data, limit)
	case encoding == format.ByteStreamSplit && c.size > 0:
		v.packed = joinStreams(data, c.size)
	case encoding == format.DeltaBinaryPacked && (c.physical == format.Int32 || c.physical == format.Int64):
		var numbers []int64
		numbers, _, err = deltas(data, limit)
		for _, n := range numbers {
			v.packed = binary.LittleEndian.AppendUint64(v.packed, uint64(n))[:len(v.packed)+c.size]
		}
	case encoding == format.DeltaLengthByteArray && c.size == 0:
		v.strings, err = deltaLengthStrings(data, limit)
	case encoding == format.DeltaByteArray:
		v.strings, err = prefixedStrings(data, limit)
		if c.size > 0 {
			for _, s := range v.strings {
				v.packed = append(v.packed, s...)
			}
		}
	default:
		err = fmt.Errorf("the Parquet encoding %v is not supported for %v", encoding, c.physical)
	}
	if c.Kind == Decimal && slices.ContainsFunc(v.strings, func(s string) bool { return len(s) > maxDecimalSize }) {
		return values{}, errPage
	}
	return v, err
}

// cutSized splits off the bytes that a leading uint32 counts.
func cutSized(data []byte) (part, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	return cut(data[4:], int64(binary.LittleEndian.Uint32(data)))
}

func cut(data []byte, n int64) (part, rest []byte, ok bool) {
	if n < 0 || n > int64(len(data)) {
		return nil, nil, false
	}
	return data[:n], data[n:], true
}

func plainStrings(data []byte, limit int) (strings []string, _ error) {
	for len(data) > 0 && len(strings) < limit {
		s, rest, ok := cutSized(data)
		if !ok {
			return nil, errPage
		}
		strings, data = append(strings, string(s)), rest
	}
	return strings, nil
}

// joinStreams packs values that are stored as all their first bytes, then all their second, and so on.
func joinStreams(data []byte, size int) []byte {
	n := len(data) / size
	packed := make([]byte, n*size)
	for stream := range min(size, len(packed)) {
		for i, b := range data[stream*n:][:n] {
			packed[i*size+stream] = b
		}
	}
	return packed
}

// deltas reads integers that are stored as differences:
//
//	numbers in a block | miniblocks in a block | count | first number | blocks
//
// A block is its least difference, a width for each miniblock, and then each miniblock's
// differences, less the least, packed into bits.
func deltas(data []byte, limit int) (numbers []int64, rest []byte, _ error) {
	const maxBlock, maxCount = 1 << 20, maxPage / 32
	ok := true
	unsigned := func() uint64 {
		u, n := binary.Uvarint(data)
		ok, data = ok && n > 0, data[max(n, 0):]
		return u
	}
	signed := func() int64 { u := unsigned(); return int64(u>>1) ^ -int64(u&1) }
	block, minis, count, number := unsigned(), unsigned(), unsigned(), signed()
	switch {
	case !ok || block > maxBlock || minis == 0 || block < minis || block/minis%8 != 0 || count > uint64(limit):
		return nil, nil, errPage
	case count > maxCount:
		return nil, nil, errLarge
	case count == 0:
		return nil, data, nil
	}
	numbers = append(numbers, number)
	for length := int(block / minis); len(numbers) < int(count); {
		least := signed()
		var widths, packed []byte
		if widths, data, ok = cut(data, int64(minis)); !ok {
			return nil, nil, errPage
		}
		for ; len(widths) > 0 && len(numbers) < int(count); widths = widths[1:] {
			width := int(widths[0])
			if packed, data, ok = cut(data, int64(length*width/8)); !ok || width > 64 {
				return nil, nil, errPage
			}
			low := min(width, 32)
			for i := range min(length, int(count)-len(numbers)) {
				number += least + int64(bitsAt(packed, i*width, low)|bitsAt(packed, i*width+low, width-low)<<32)
				numbers = append(numbers, number)
			}
		}
	}
	return numbers, data, nil
}

func deltaLengthStrings(data []byte, limit int) ([]string, error) {
	lengths, data, err := deltas(data, limit)
	strings := make([]string, len(lengths))
	for i, length := range lengths {
		s, rest, ok := cut(data, int64(int32(length)))
		if !ok {
			return nil, errPage
		}
		strings[i], data = string(s), rest
	}
	return strings, err
}

// prefixedStrings reads strings that each begin with a part of the one before.
func prefixedStrings(data []byte, limit int) ([]string, error) {
	shared, data, err := deltas(data, limit)
	if err != nil {
		return nil, err
	}
	strings, err := deltaLengthStrings(data, limit)
	if err != nil || len(strings) != len(shared) {
		return nil, errPage
	}
	previous, total := "", 0
	for i, suffix := range strings {
		n := int(int32(shared[i]))
		if n < 0 || n > len(previous) {
			return nil, errPage
		}
		if total += n; total > maxPage {
			return nil, errLarge
		}
		previous = previous[:n] + suffix
		strings[i] = previous
	}
	return strings, nil
}
