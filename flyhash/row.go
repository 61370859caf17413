package flyhash

import (
	"fmt"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// centre checks a row and sets dst[i*stride] to mean(row) − row[i]. The sign is
// reversed here, where it costs nothing, because selection keeps the smallest.
func (c *Circuit) centre(dst []float32, stride int, row []float32) error {
	if len(row) != c.inputs {
		return fmt.Errorf("got %d inputs, want %d", len(row), c.inputs)
	}
	// Centring can double a magnitude, and so can the rounding of a long sum.
	limit := math.MaxFloat32 / float64(4*c.options.FanIn)
	var sum float64
	for i, v := range row {
		if !(math.Abs(float64(v)) <= limit) {
			return fmt.Errorf("input %d is %v, want a number within ±%.2g", i, v, limit)
		}
		sum += float64(v)
	}
	mean := sum / float64(len(row))
	for i, v := range row {
		dst[i*stride] = float32(mean - float64(v))
	}
	return nil
}

// keepWinners sets tag from keys, which starts with −y for one row.
func (c *Circuit) keepWinners(tag *Tag, selector *kernel.Selector, keys []float32, options HashOptions) {
	winners := selector.Smallest(keys[:c.options.Cells], c.options.Winners)
	tag.Cells, tag.Values = append(tag.Cells[:0], winners.IDs...), tag.Values[:0]
	if options.Values {
		tag.Values = slices.Grow(tag.Values, winners.Len())
		for _, key := range winners.Keys {
			tag.Values = append(tag.Values, 0-key) // -key would turn 0 into −0
		}
	}
}
