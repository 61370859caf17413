package flyhash

import (
	"cmp"
	"errors"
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
	// Density, in place of FanIn, is the chance that a cell takes any one input.
	Density float64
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
	cellsPerWinner  = 20
)

// resolve fills in the defaults of a random circuit and checks the sizes.
func (o Options) resolve(inputs int) (Options, error) {
	o.Cells = cmp.Or(o.Cells, min(40*inputs, maxDefaultCells))
	o.Winners = cmp.Or(o.Winners, defaultWinners(o.Cells))
	if err := o.checkSizes(inputs); err != nil {
		return o, err
	}
	switch {
	case o.Density == 0:
		if o.FanIn = cmp.Or(o.FanIn, max(inputs/10, 1)); o.FanIn < 1 || o.FanIn > inputs {
			return o, fmt.Errorf("fan-in %d, want 1 to %d, the number of inputs", o.FanIn, inputs)
		}
	case o.FanIn != 0:
		return o, errors.New("give a fan-in or a density, not both")
	case !(o.Density > 0 && o.Density <= 1):
		return o, fmt.Errorf("density %v, want above 0 and at most 1", o.Density)
	}
	return o, checkConnections(o.Cells, float64(o.FanIn)+o.Density*float64(inputs))
}

func defaultWinners(cells int) int { return max(cells/cellsPerWinner, 1) }

// checkSizes checks what every kind of circuit has.
func (o Options) checkSizes(inputs int) error {
	switch {
	case inputs < 1 || inputs > maxSize:
		return fmt.Errorf("%d inputs, want 1 to %d", inputs, maxSize)
	case o.Cells < 1 || o.Cells > maxSize:
		return fmt.Errorf("%d cells, want 1 to %d", o.Cells, maxSize)
	case o.Winners < 1 || o.Winners > o.Cells:
		return fmt.Errorf("%d winners, want 1 to %d, the number of cells", o.Winners, o.Cells)
	}
	return nil
}

func checkConnections(cells int, fanIn float64) error {
	if float64(cells)*fanIn > maxConnections {
		return fmt.Errorf("%d cells of %.0f inputs each make more than %d connections; lower either", cells, fanIn, maxConnections)
	}
	return nil
}
