package flyhash

import (
	"cmp"
	"fmt"
)

// Options describe a circuit. A size left at zero takes its default, which
// follows the fly and the paper.
type Options struct {
	// Cells is the size of the expansion. The default is 40 for each input, up
	// to 32,768.
	Cells int
	// FanIn is the number of different inputs that each cell adds up. The
	// default is a tenth of the inputs, rounded down, and at least 1.
	FanIn int
	// Winners is the number of cells in a tag. The default is a twentieth of
	// the cells, rounded down, and at least 1.
	Winners int
	// Seed picks the wiring. Zero is a seed like any other.
	Seed uint64
}

const (
	maxDefaultCells = 1 << 15
	maxSize         = 1 << 24 // of inputs, and of cells
	maxConnections  = 1 << 28 // 1 GiB of wiring
)

// resolve fills in the defaults and checks the sizes.
func (o Options) resolve(inputs int) (Options, error) {
	if inputs < 1 || inputs > maxSize {
		return o, fmt.Errorf("flyhash: %d inputs, want 1 to %d", inputs, maxSize)
	}
	o.Cells = cmp.Or(o.Cells, min(40*inputs, maxDefaultCells))
	o.FanIn = cmp.Or(o.FanIn, max(inputs/10, 1))
	o.Winners = cmp.Or(o.Winners, max(o.Cells/20, 1))
	switch {
	case o.Cells < 1 || o.Cells > maxSize:
		return o, fmt.Errorf("flyhash: %d cells, want 1 to %d", o.Cells, maxSize)
	case o.FanIn < 1 || o.FanIn > inputs:
		return o, fmt.Errorf("flyhash: fan-in %d, want 1 to %d, the number of inputs", o.FanIn, inputs)
	case o.Winners < 1 || o.Winners > o.Cells:
		return o, fmt.Errorf("flyhash: %d winners, want 1 to %d, the number of cells", o.Winners, o.Cells)
	case o.Cells > maxConnections/o.FanIn:
		return o, fmt.Errorf("flyhash: %d cells with fan-in %d make more than %d connections; lower either",
			o.Cells, o.FanIn, maxConnections)
	}
	return o, nil
}
