package store

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/wire"
)

// remainderField ends the metadata of a row that scaling rounded. No user's field has this name,
// which is not UTF-8.
const remainderField = "\xff"

var (
	errScalesChanged = errors.New("another batch has scaled the store's columns since this one began")
	errScalesTooLate = errors.New("columns can be scaled only while the store and the batch hold no records")
)

// Scales are the columns of a recipe that changes values, or nil for one that does not.
type Scales []Column

// Scales returns the recipe's columns if any of them is scaled.
func (r Recipe) Scales() Scales {
	if slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Offset != 0 || c.Scale != 1 }) {
		return r.Columns
	}
	return nil
}

// Equal reports whether other changes values in the same way, whatever its columns are called.
func (s Scales) Equal(other Scales) bool {
	return slices.EqualFunc(s, other, func(a, b Column) bool { return a.Offset == b.Offset && a.Scale == b.Scale })
}

// Apply returns a vector as it would be stored. What a check would refuse it leaves for that check:
// a vector of another length, NaN and infinities.
func (s Scales) Apply(vector []float32) []float32 {
	if len(s) != len(vector) {
		return vector
	}
	stored := slices.Clone(vector)
	for j, value := range vector {
		if !math.IsInf(float64(value), 0) {
			stored[j] = narrow((float64(value) - s[j].Offset) / s[j].Scale)
		}
	}
	return stored
}

// Undo returns what a stored value of column j stands for, as nearly as rounding allows. It gives
// the same bits on every CPU, as the conversion forbids a fused multiply-add.
func (s Scales) Undo(j int, stored float32) float32 {
	return narrow(float64(float64(stored)*s[j].Scale) + s[j].Offset)
}

func narrow(v float64) float32 { return float32(min(max(v, -math.MaxFloat32), math.MaxFloat32)) }

// appendRemainder adds to a row's metadata how the bits of each value differ from those of Undo,
// unless none does.
func (s Scales) appendRemainder(meta []byte, vector, stored []float32) []byte {
	remainder, rounded := make([]byte, 0, 64), false
	for j, value := range vector {
		lost := int32(math.Float32bits(value) - math.Float32bits(s.Undo(j, stored[j])))
		remainder, rounded = binary.AppendVarint(remainder, int64(lost)), rounded || lost != 0
	}
	if !rounded {
		return meta
	}
	return wire.AppendText(append(wire.AppendText(meta, remainderField), tagString), remainder)
}

// Original returns a copy of the very vector that was put as a row, given the store's scales.
func (p *Part) Original(row int, s Scales) ([]float32, error) {
	vector := make([]float32, p.dim)
	return vector, p.CopyOriginal(vector, row, s)
}

// CopyOriginal is Original for a caller that has room for the vector.
func (p *Part) CopyOriginal(vector []float32, row int, s Scales) error {
	if err := p.Verify(row); err != nil {
		return err
	}
	copy(vector, p.Vector(row))
	if s == nil {
		return nil
	}
	field, err := p.Field(row, remainderField)
	remainder, rounded := field.(string)
	d := wire.Decoder{Rest: []byte(remainder)}
	for j := range min(len(vector), len(s)) {
		vector[j] = s.Undo(j, vector[j])
		if rounded {
			vector[j] = math.Float32frombits(math.Float32bits(vector[j]) + uint32(d.Signed()))
		}
	}
	if err == nil && (d.Bad || len(s) != len(vector)) {
		err = p.malformed(row)
	}
	return err
}

// checkScales refuses a batch that would leave rows of two scales in the store.
func (d *draft) checkScales(c *change) error {
	switch now := d.Settings().Recipe.Scales(); {
	case c.began == nil || c.rows.len() == 0 && c.recipe == nil:
	case !now.Equal(c.began.Scales()):
		return errScalesChanged
	case c.recipe != nil && !now.Equal(c.recipe.Scales()) && d.Count() > 0:
		return errScalesTooLate
	}
	return nil
}
