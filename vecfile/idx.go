package vecfile

import "encoding/binary"

// An IDX file is big-endian throughout:
//
//	0 | 0 | type | number of axes | a uint32 length for each axis | values, last axis fastest

var idxTypes = map[byte]string{0x08: "u1", 0x09: "i1", 0x0b: "i2", 0x0c: "i4", 0x0d: "f4", 0x0e: "f8"}

func isIDX(head []byte) bool {
	return len(head) >= 3 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]] != ""
}

func openIDX(src *source) (decoder, error) {
	magic, err := src.take(4)
	if err != nil {
		return nil, err
	}
	h := arrayHeader{format: "IDX", number: numbers[idxTypes[magic[2]]], bigEndian: true, shape: make([]int, magic[3])}
	ofBytes := idxTypes[magic[2]] == "u1"
	lengths, err := src.take(4 * len(h.shape))
	if err != nil {
		return nil, err
	}
	for axis := range h.shape {
		h.shape[axis] = int(binary.BigEndian.Uint32(lengths[4*axis:]))
	}
	a, err := openArrayIn(src, h, src.expect)
	if err != nil {
		return nil, err
	}
	if len(h.shape) == 3 && ofBytes {
		a.Grid = Picture{Width: h.shape[2], Height: h.shape[1], Channels: 1}
	}
	return a, nil
}
