package index

import "github.com/flymem/flymem/internal/kernel"

// A front describes a query's best cells. Where one stands out from the rest, few are worth probing.
type front struct {
	best float32 // the best key
	mean float32 // the mean of the best few
}

func newFront(keys []float32, size int, selector *kernel.Selector) front {
	few := selector.Smallest(keys, size)
	f := front{best: few.Keys[kernel.ArgMin(few.Keys)]}
	for _, key := range few.Keys {
		f.mean += (key - f.best) / float32(few.Len())
	}
	f.mean += f.best
	return f
}

// limit returns the largest key of a cell to probe. An effort from 0 to 1 moves it from the best
// key to the mean of the best few, and more takes it on by that many units.
func (f front) limit(effort, unit float32) float32 {
	switch {
	case unit == infinity:
		return maxKey
	case effort <= 1:
		return f.best + effort*(f.mean-f.best)
	}
	return f.mean + (effort-1)*unit
}

// effort returns the least effort whose limit reaches key.
func (f front) effort(key, unit float32) float32 {
	switch {
	case key <= f.best:
		return 0
	case key <= f.mean:
		return (key - f.best) / (f.mean - f.best)
	}
	return 1 + (key-f.mean)/max(unit, 1e-30)
}
