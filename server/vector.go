package server

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/decode"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/vecfile"
)

var errLongVector = fmt.Errorf("is over the limit of %d values", flymem.MaxDim)

// A vector comes as a list of numbers, in which null is unknown, or as base64.
type vector []float32

// Schema describes the two ways.
func (vector) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: "A list of numbers, or little-endian float32 values in base64. In a cue, null or NaN is unknown.",
		OneOf: []*huma.Schema{
			{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeNumber, Nullable: true}, MinItems: new(1), MaxItems: new(flymem.MaxDim)},
			{Type: huma.TypeString, ContentEncoding: "base64"},
		},
	}
}

func (v *vector) parse(rest []byte) (int, error) {
	length, err := decode.ValueEnd(rest, 0)
	if err != nil {
		return 0, err
	}
	return length, parseVector((*[]float32)(v), rest[:length])
}

func parseVector(v *[]float32, value []byte) (err error) {
	switch value[0] {
	case '[':
		*v, err = parseNumbers(value)
	case '"':
		*v, err = parseBase64(value)
	default:
		err = decode.Expected("a list of numbers or a string of base64", value)
	}
	return err
}

// parseNumbers is decode.Members, unrolled for numbers in their usual form.
func parseNumbers(list []byte) ([]float32, error) {
	most := bytes.Count(list, []byte{','}) + 1
	if most > flymem.MaxDim {
		return nil, errLongVector
	}
	values := make([]float32, 0, most)
	for i, stops := 1, 0; ; i++ {
		if stops < 4+len(values)/32 { // or else this is no list of fractions, and each try is time lost
			count, next := decode.Fractions(values[len(values):most], list, i)
			values, i, stops = values[:len(values)+count], next, stops+1
		}
		if i = decode.SkipSpace(list, i); list[i] == ']' {
			break
		}
		value, end, ok := decode.Decimal(list, i, '.')
		if !ok || list[end] != ',' {
			var err error
			if value, end, err = parseUnusual(list, i); err != nil {
				return nil, inField(element(len(values)), err)
			}
		}
		if values, i = append(values, value), end; list[end] == ']' {
			break
		}
	}
	return values, nil
}

// parseUnusual reads the element at list[i], and returns where the comma or bracket after it is.
// NaN is not JSON, but is what Python writes.
func parseUnusual(list []byte, i int) (value float32, end int, err error) {
	if end, err = decode.ValueEnd(list, i); err != nil {
		return 0, 0, err
	}
	v := math.NaN()
	if word := list[i:end]; string(word) != "null" && string(word) != "NaN" {
		v, err = decode.Number(word, 32)
	}
	if end = decode.SkipSpace(list, end); err == nil && list[end] != ',' && list[end] != ']' {
		err = decode.Unexpected(list[end:])
	}
	return float32(v), end, err
}

func parseBase64(quoted []byte) ([]float32, error) {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') >= 0 { // some encoders escape a slash or a plus, or break lines
		unescaped, err := decode.String(quoted)
		if err != nil {
			return nil, err
		}
		text = []byte(unescaped)
	}
	if len(text) > 6*flymem.MaxDim {
		return nil, errLongVector
	}
	values := make([]float32, base64.StdEncoding.DecodedLen(len(text))/4+1)
	n, err := base64.StdEncoding.Decode(raw.Bytes(values), text)
	if err == nil && n%4 != 0 {
		err = fmt.Errorf("its base64 holds %d bytes, which are no whole number of float32 values", n)
	}
	return values[:n/4], err
}

func (v *vector) take(rows [][]float32) error {
	if len(rows) != 1 {
		return fmt.Errorf("the npy file holds %d rows, and this is no batch", len(rows))
	}
	*v = rows[0]
	return nil
}

// vectors are the queries or cues of a batch.
type vectors [][]float32

// Schema describes a list of vectors.
func (vectors) Schema(r huma.Registry) *huma.Schema { return batchSchema(vector{}.Schema(r)) }

func (v *vectors) parse(rest []byte) (length int, err error) {
	*v, length, err = parseBatch(rest, parseVector)
	return length, err
}

func (v *vectors) take(rows [][]float32) error {
	*v = rows
	return nil
}

const (
	npyType  = "application/x-npy"
	npyStart = 0x93 // the first byte of such a file, and of no text
)

// An npyTaker is the field of a request that the rows of an npy body stand for.
type npyTaker interface{ take(rows [][]float32) error }

func takeNPY(field npyTaker, body []byte) error {
	file, err := vecfile.NewReader("the npy file", bytes.NewReader(body), vecfile.Options{Format: "npy"})
	if err != nil {
		return err
	}
	layout := file.Layout()
	if layout.Rows > maxBatch {
		return errors.Join(errLongBatch, file.Close())
	}
	matrix, err := file.ReadMatrix()
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return field.take(slices.Collect(slices.Chunk(matrix, layout.Dim)))
}
