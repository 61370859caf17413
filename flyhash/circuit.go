package flyhash

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/kernel"
)

// Circuit turns rows into tags. Make one with [New], [FromMatrix], [Learn] or
// [Load]. It never changes, and is safe for concurrent use.
type Circuit struct {
	inputs  int
	options Options
	// The matrix is held in one of two ways.
	wiring  *kernel.Wiring  // zeros and ones
	weights *kernel.Weights // any numbers
	// centre is subtracted from each row. If it is nil, the row's mean is.
	centre []float32
	// gain is at least the largest sum of the magnitudes of a cell's weights.
	gain       float64
	workspaces sync.Pool // of *workspace
}

// New wires a random circuit for rows of the given length. It refuses more
// than 2²⁴ inputs or cells, and more than 2²⁸ connections (cells × fan-in),
// each of which takes four bytes.
func New(inputs int, options Options) (*Circuit, error) {
	options, err := options.resolve(inputs)
	if err != nil {
		return nil, err
	}
	fanIns := drawFanIns(inputs, options)
	c := wired(inputs, options, fanIns)
	c.connectAtRandom(fanIns)
	return c, nil
}

// wired returns a circuit whose cells are yet to be connected.
func wired(inputs int, options Options, fanIns []uint32) *Circuit {
	return &Circuit{inputs: inputs, options: options, wiring: kernel.NewWiring(inputs, fanIns), gain: float64(slices.Max(fanIns))}
}

// weighted returns a circuit with a copy of the weights that it gets for each cell.
func weighted(inputs int, options Options, centre []float32, weightsOf func(cell int) []float32) *Circuit {
	c := &Circuit{inputs: inputs, options: options, centre: centre, weights: kernel.NewWeights(options.Cells, inputs)}
	for cell := range options.Cells {
		weights, gain := weightsOf(cell)[:inputs], 0.0
		for _, weight := range weights {
			gain += math.Abs(float64(weight))
		}
		c.weights.Set(cell, weights)
		c.gain = max(c.gain, gain)
	}
	return c
}

// FromMatrix returns the circuit of a matrix that has a row for each cell and a
// column for each input. Any finite weights will do, and zeros and ones are
// fastest. If winners is 0, it is a twentieth of the cells.
func FromMatrix(matrix [][]float32, winners int) (*Circuit, error) {
	if len(matrix) == 0 {
		return nil, errors.New("the matrix has no rows")
	}
	inputs, options := len(matrix[0]), Options{Cells: len(matrix), Winners: cmp.Or(winners, defaultWinners(len(matrix)))}
	if err := options.checkSizes(inputs); err != nil {
		return nil, err
	}
	fanIns, binary, connections := make([]uint32, len(matrix)), true, 0
	for cell, weights := range matrix {
		if err := checkRow(weights, inputs, math.MaxFloat32); err != nil {
			return nil, &RowError{Row: cell, Err: err}
		}
		for _, weight := range weights {
			if weight != 0 {
				fanIns[cell], connections, binary = fanIns[cell]+1, connections+1, binary && weight == 1
			}
		}
	}
	if !binary {
		connections = len(matrix) * inputs
	}
	if err := checkConnections(len(matrix), float64(connections)/float64(len(matrix))); err != nil {
		return nil, err
	}
	if !binary {
		return weighted(inputs, options, nil, func(cell int) []float32 { return matrix[cell] }), nil
	}
	c := wired(inputs, options, fanIns)
	var chosen []uint32
	for cell, weights := range matrix {
		chosen = appendNonZero(chosen[:0], weights)
		c.wiring.Connect(cell, chosen)
	}
	return c, nil
}

func appendNonZero(places []uint32, values []float32) []uint32 {
	for i, v := range values {
		if v != 0 {
			places = append(places, uint32(i))
		}
	}
	return places
}

// WithWinners returns a circuit that shares c's matrix, and keeps another number of winners.
func (c *Circuit) WithWinners(winners int) (*Circuit, error) {
	options := c.options
	options.Winners = winners
	if err := options.checkSizes(c.inputs); err != nil {
		return nil, err
	}
	return &Circuit{inputs: c.inputs, options: options, wiring: c.wiring, weights: c.weights, centre: c.centre, gain: c.gain}, nil
}

func (c *Circuit) made() bool { return c != nil && c.inputs > 0 }

// Inputs returns the length of the rows that the circuit takes.
func (c *Circuit) Inputs() int { return c.inputs }

// Options returns the circuit's options, with the defaults filled in. FanIn and
// Density are both zero unless [New] wired it.
func (c *Circuit) Options() Options { return c.options }

// Centre returns what a learned circuit subtracts from each row. It is nil for
// a circuit that subtracts the row's own mean.
func (c *Circuit) Centre() []float32 { return slices.Clone(c.centre) }

// Connections returns the inputs that a cell takes, in ascending order.
func (c *Circuit) Connections(cell int) ([]uint32, error) {
	if cell < 0 || cell >= c.options.Cells {
		return nil, fmt.Errorf("no cell %d in a circuit of %d", cell, c.options.Cells)
	}
	if c.wiring != nil {
		return c.wiring.AppendInputs(nil, cell), nil
	}
	weights := make([]float32, c.inputs)
	c.weights.Get(cell, weights)
	return appendNonZero(nil, weights), nil
}

// Matrix yields the weights of each cell in turn, in a new slice each time.
func (c *Circuit) Matrix() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		for cell := range c.options.Cells {
			weights := make([]float32, c.inputs)
			if c.wiring == nil {
				c.weights.Get(cell, weights)
			} else {
				for _, input := range c.wiring.AppendInputs(nil, cell) {
					weights[input] = 1
				}
			}
			if !yield(weights) {
				return
			}
		}
	}
}
