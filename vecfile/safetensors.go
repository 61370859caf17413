package vecfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A safetensors file is little-endian throughout:
//
//	length of the header, a uint64 | header | the values of each tensor, last axis fastest
//
// The header is a JSON object, whose offsets count from its end:
//
//	{"name": {"dtype": "F16", "shape": [2, 3], "data_offsets": [0, 12]}, "__metadata__": {}}

// maxSafetensorsHeader is room for some 100,000 tensors.
const maxSafetensorsHeader = 16 << 20

var tensorTypes = map[string]number{
	"F16": numbers["f2"], "BF16": {size: 2, convert: fromBFloat16}, "F32": numbers["f4"], "F64": numbers["f8"], "BOOL": numbers["b1"],
	"I8": numbers["i1"], "I16": numbers["i2"], "I32": numbers["i4"], "I64": numbers["i8"],
	"U8": numbers["u1"], "U16": numbers["u2"], "U32": numbers["u4"], "U64": numbers["u8"],
}

var errSafetensorsHeader = errors.New("the safetensors header is damaged")

func isSafetensors(head []byte) bool {
	return len(head) > 8 && string(head[4:9]) == "\x00\x00\x00\x00{"
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// tensorArray is an array that other tensors may follow.
type tensorArray struct {
	*array
	src   *source
	after int64 // bytes
}

func openSafetensors(src *source) (decoder, error) {
	arrays, tensors, err := readTensors(src)
	if err != nil {
		return nil, err
	}
	var total int64
	for _, t := range tensors {
		total = max(total, t.Offsets[1])
	}
	confirmed, err := src.expect(total)
	if err != nil {
		return nil, err
	}
	i, err := chooseArray(arrays, src.options.Array)
	if err != nil {
		return nil, err
	}
	note := "array " + quote(arrays[i].name)
	a, err := tensors[i].open(src, confirmed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", note, err)
	}
	a.Notes = append(a.Notes, note)
	return &tensorArray{a, src, total - tensors[i].Offsets[1]}, nil
}

// readTensors takes the header, and returns its tensors in order of name.
func readTensors(src *source) (arrays []namedArray, tensors []tensor, _ error) {
	field, err := src.take(8)
	if err != nil {
		return nil, nil, err
	}
	length := binary.LittleEndian.Uint64(field)
	if length > maxSafetensorsHeader {
		return nil, nil, fmt.Errorf("%w: it claims to be %d bytes long", errSafetensorsHeader, length)
	}
	text, err := src.take(int(length))
	if err != nil {
		return nil, nil, err
	}
	var header map[string]json.RawMessage
	if json.Unmarshal(text, &header) != nil {
		return nil, nil, errSafetensorsHeader
	}
	delete(header, "__metadata__")
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var t tensor
		if json.Unmarshal(header[name], &t) != nil || t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] || t.Offsets[1] > maxArrayBytes {
			return nil, nil, errSafetensorsHeader
		}
		arrays, tensors = append(arrays, namedArray{name, t.Shape}), append(tensors, t)
	}
	return arrays, tensors, nil
}

func (t tensor) open(src *source, confirmed bool) (*array, error) {
	number, ok := tensorTypes[t.Type]
	if !ok {
		return nil, fmt.Errorf("holds values of type %s, not floats of 16 to 64 bits, integers or booleans", quote(t.Type))
	}
	h := arrayHeader{format: "safetensors", number: number, shape: t.Shape}
	if len(h.shape) == 1 {
		h.shape = []int{1, h.shape[0]}
	}
	if err := src.skip(t.Offsets[0]); err != nil {
		return nil, err
	}
	return openArrayIn(src, h, func(size int64) (bool, error) {
		if room := t.Offsets[1] - t.Offsets[0]; room != size {
			return false, fmt.Errorf("its offsets span %d bytes, not %d", room, size)
		}
		return confirmed, nil
	})
}

func (a *tensorArray) next() (Record, error) {
	if a.left == 0 {
		if err := a.src.skip(a.after); err != nil {
			return Record{}, err
		}
	}
	return a.array.next()
}
