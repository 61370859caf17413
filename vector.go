package flymem

import (
	"math"
	"slices"

	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/store"
)

// MaxDim is the largest number of values that a vector may have: 65,536.
const MaxDim = store.MaxDim

var (
	errNoDirection  = input.Errorf("vector", "all values are zero, so there is no direction for cosine to compare")
	errNothingKnown = input.Errorf("vector", "no value is known")
)

// checkVector refuses what cannot be stored or searched for in a store of dim columns, or of any
// if dim is 0.
func (m *Memory) checkVector(v []float32, dim int) error {
	if err := store.CheckDim(len(v), dim); err != nil {
		return err
	}
	squares := kernel.SumSquares(v)
	if squares == 0 && m.metric == Cosine {
		return errNoDirection
	}
	if squares < math.Inf(1) {
		return nil
	}
	if j := kernel.FirstNotFinite(v); j >= 0 {
		return badValue(j, v[j])
	}
	return nil
}

// checkCue is checkVector for a cue, which may hold NaN.
func (m *Memory) checkCue(cue []float32, dim int) error {
	if err := store.CheckDim(len(cue), dim); err != nil {
		return err
	}
	// As integers, magnitudes compare with no branch, and those on scattered unknowns cannot be predicted.
	const infinite = 0x7f800000
	largest := int32(-1) // of the known entries
	for _, value := range cue {
		size := int32(math.Float32bits(value) & math.MaxInt32)
		largest = max(largest, size|(infinite-size)>>31)
	}
	switch {
	case largest == infinite:
		j := slices.IndexFunc(cue, func(value float32) bool { return math.IsInf(float64(value), 0) })
		return badValue(j, cue[j])
	case largest < 0:
		return errNothingKnown
	case largest == 0 && m.metric == Cosine:
		return errNoDirection
	}
	return nil
}

func isUnknown(value float32) bool { return math.IsNaN(float64(value)) }

func badValue(column int, value float32) error {
	return input.Errorf("vector", "column %d is %v", column, value)
}

// checkAll names the first of vectors that check refuses.
func checkAll(vectors [][]float32, dim int, check func([]float32, int) error) error {
	for row, v := range vectors {
		if err := check(v, dim); err != nil {
			return &RowError{Row: row, Err: err}
		}
	}
	return nil
}
