package flyhash

import (
	"errors"
	"fmt"
	"sync"

	"github.com/flymem/flymem/internal/kernel"
)

// Circuit turns rows into tags. Make one with [New]. It never changes, and is
// safe for concurrent use.
type Circuit struct {
	inputs     int
	options    Options
	wiring     kernel.Wiring
	workspaces sync.Pool // of *workspace
}

var errUnwired = errors.New("flyhash: the circuit was not made by New")

// New wires a random circuit for rows of the given length. It refuses more
// than 2²⁴ inputs or cells, and more than 2²⁸ connections (cells × fan-in),
// each of which takes four bytes.
func New(inputs int, options Options) (*Circuit, error) {
	options, err := options.resolve(inputs)
	if err != nil {
		return nil, err
	}
	return &Circuit{inputs: inputs, options: options, wiring: randomWiring(inputs, options)}, nil
}

// Inputs returns the length of the rows that the circuit takes.
func (c *Circuit) Inputs() int { return c.inputs }

// Options returns the circuit's options, with the defaults filled in.
func (c *Circuit) Options() Options { return c.options }

// Connections returns the inputs that a cell adds up, in ascending order.
func (c *Circuit) Connections(cell int) ([]int, error) {
	if cell < 0 || cell >= c.options.Cells {
		return nil, fmt.Errorf("flyhash: no cell %d in a circuit of %d", cell, c.options.Cells)
	}
	inputs := make([]int, c.options.FanIn)
	for i := range inputs {
		inputs[i] = c.wiring.Input(cell, i)
	}
	return inputs, nil
}
