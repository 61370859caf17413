package vecfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An npy file, as numpy.lib.format specifies it:
//
//	"\x93NUMPY" | major | minor | length of the header | header | values
//
// The length is little-endian, in two bytes for version 1 and in four for versions 2 and 3. The
// header is a Python dictionary with these keys in any order:
//
//	{'descr': '<f4', 'fortran_order': False, 'shape': (60000, 784), }

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 20
	maxNPYAxes   = 64 // as in NumPy
)

var (
	npyDescr      = npyEntry("descr", `['"]([<>|=]?)([^'"]{1,32})['"]`)
	npyStructured = npyEntry("descr", `\[`)
	npyOrder      = npyEntry("fortran_order", `(True|False)`)
	// Python 2 wrote an L after a length.
	npyShape = npyEntry("shape", `\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?\s*)?)\)`)
)

var (
	errNPYHeader     = errors.New("the npy header is damaged")
	errNPYPickle     = errors.New("holds pickled Python objects, not numbers; save numpy.stack(rows) instead")
	errNPYStructured = errors.New("holds a structured array; save the field with the vectors by itself")
)

// npyEntry starts with the key itself, and not its quote, so that it is found quickly.
func npyEntry(key, value string) func() *regexp.Regexp {
	return pattern(key + `['"]\s*:\s*` + value)
}

func isNPY(head []byte) bool { return hasMagic(head, npyMagic) }

func openNPY(src *source) (decoder, error) {
	h, err := readNPYHeader(src)
	if err != nil {
		return nil, err
	}
	return openArray(src, h)
}

func readNPYHeader(src *source) (arrayHeader, error) {
	text, err := takeNPYHeader(src)
	if err != nil {
		return arrayHeader{}, err
	}
	return parseNPYHeader(text)
}

func takeNPYHeader(src *source) (string, error) {
	start, err := src.take(len(npyMagic) + 2)
	if err != nil {
		return "", err
	}
	if !isNPY(start) {
		return "", errNPYHeader
	}
	major, minor := start[len(npyMagic)], start[len(npyMagic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return "", fmt.Errorf("npy version %d.%d is not one of 1.0, 2.0 and 3.0", major, minor)
	}
	width := 4
	if major == 1 {
		width = 2
	}
	field, err := src.take(width)
	if err != nil {
		return "", err
	}
	var padded [4]byte
	copy(padded[:], field)
	length := binary.LittleEndian.Uint32(padded[:])
	if length > maxNPYHeader {
		return "", fmt.Errorf("%w: it claims to be %d bytes long", errNPYHeader, length)
	}
	text, err := src.take(int(length))
	return string(text), err
}

func parseNPYHeader(text string) (arrayHeader, error) {
	descr, order, shape := npyDescr().FindStringSubmatch(text), npyOrder().FindStringSubmatch(text), npyShape().FindStringSubmatch(text)
	if descr == nil && npyStructured().MatchString(text) {
		return arrayHeader{}, errNPYStructured
	}
	if descr == nil || order == nil || shape == nil || strings.Count(shape[1], ",") > maxNPYAxes {
		return arrayHeader{}, errNPYHeader
	}
	byteOrder, name := descr[1], descr[2]
	if strings.HasPrefix(name, "O") {
		return arrayHeader{}, errNPYPickle
	}
	number, ok := numbers[name]
	if !ok {
		return arrayHeader{}, fmt.Errorf("holds values of type %q, not floats of 16 to 64 bits, integers or booleans", byteOrder+name)
	}
	h := arrayHeader{format: "npy", number: number, bigEndian: byteOrder == ">", columnMajor: order[1] == "True"}
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		length, err := strconv.Atoi(field)
		if err != nil {
			return arrayHeader{}, fmt.Errorf("%w: an axis is longer than any file", errNPYHeader)
		}
		h.shape = append(h.shape, length)
	}
	if len(h.shape) == 1 {
		h.shape, h.columnMajor = []int{1, h.shape[0]}, false
	}
	return h, nil
}
