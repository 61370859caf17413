package bridge

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/internal/raw"
)

// Buffer is the memory of a contiguous NumPy array, lent for one call.
type Buffer struct {
	Data       []byte
	Dimensions int
	Len        int // of the first dimension
}

// Array is a NumPy array to be. Fill writes it straight into Size zeroed bytes of Python's.
type Array struct {
	DType string
	Shape []int // one or two lengths
	Size  int
	Fill  func([]byte)
}

// flat takes an array as one slice.
func flat[T raw.Number](c *call) []T { return raw.As[T](next[Buffer](c).Data) }

// matrix takes an array as rows, which share its memory. An array of one dimension is one row.
func matrix[T raw.Number](c *call) [][]T { return split[T](next[Buffer](c)) }

func (c *call) rows() [][]float32 { return matrix[float32](c) }

func split[T raw.Number](b Buffer) [][]T {
	values := raw.As[T](b.Data)
	if b.Dimensions == 1 {
		return [][]T{values}
	}
	rows, width := make([][]T, b.Len), len(values)/max(b.Len, 1)
	for i := range rows {
		rows[i] = values[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

func array[T raw.Number](dtype string, shape []int, fill func([]T)) Array {
	size := int(unsafe.Sizeof(T(0)))
	for _, length := range shape {
		size *= length
	}
	return Array{dtype, shape, size, func(data []byte) { fill(raw.As[T](data)) }}
}

func total[S any](groups [][]S) (count int) {
	for _, items := range groups {
		count += len(items)
	}
	return count
}

// column is an array of one field of the items, group after group.
func column[T raw.Number, S any](dtype string, field func(S) T, groups ...[]S) Array {
	return array(dtype, []int{total(groups)}, func(out []T) {
		for _, items := range groups {
			for i, item := range items {
				out[i] = field(item)
			}
			out = out[len(items):]
		}
	})
}

func reals[S any](field func(S) float64, groups ...[]S) Array { return column("f8", field, groups...) }

func lengths[S any](groups [][]S) Array {
	return column("i8", func(items []S) int64 { return int64(len(items)) }, groups)
}

// vectors is a float32 matrix with a row for each item, and NaN where an item has none.
func vectors[S any](field func(S) []float32, items []S, width int) Array {
	return array("f4", []int{len(items), width}, func(out []float32) {
		for i, item := range items {
			row := out[i*width:][:width]
			for j := copy(row, field(item)); j < width; j++ {
				row[j] = float32(math.NaN())
			}
		}
	})
}

func itself[T any](item T) T { return item }

// widestText is the most characters that a NumPy array of str is given room for in every entry.
const widestText = 128

// texts is a NumPy array of str, which needs no Python object for an entry. Such an array pads all
// to the longest and drops NULs from their ends, so with a long text or such a NUL it is a JSON list.
func texts[S any](field func(S) string, groups ...[]S) any {
	width, count := 1, total(groups)
	for _, items := range groups {
		for _, item := range items {
			text := field(item)
			if len(text) > width {
				width = max(width, utf8.RuneCountInString(text))
			}
			if width > widestText || text != "" && text[len(text)-1] == 0 {
				return list(func(b []byte, item S) []byte { return encode.String(b, field(item)) }, groups...)
			}
		}
	}
	return Array{"U" + strconv.Itoa(width), []int{count}, 4 * width * count, func(data []byte) {
		out := raw.As[uint32](data)
		for _, items := range groups {
			for _, item := range items {
				at := 0
				for _, r := range field(item) {
					out[at] = uint32(r)
					at++
				}
				out = out[width:]
			}
		}
	}}
}

// list is a JSON list.
func list[S any](appendItem func([]byte, S) []byte, groups ...[]S) string {
	return string(encode.Array(nil, slices.Concat(groups...), appendItem))
}

func widthOf(rows [][]float32) int {
	if len(rows) == 0 {
		return 0
	}
	return len(rows[0])
}
