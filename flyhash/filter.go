package flyhash

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
)

// Never is the [FilterOptions] Horizon of a filter that does not forget. Such a
// filter fills up, and then finds nothing novel.
const Never = -1

// FilterOptions say how a filter learns and forgets.
type FilterOptions struct {
	// Decay is δ, from 0 to below 1: seeing a row multiplies its winners'
	// weights by it. At the default of 0, one sight makes a row familiar.
	Decay float64
	// Horizon is 1/ε, the number of later rows over which a row is wholly
	// forgotten. The default is the circuit's cells ÷ winners, which keeps the
	// filter from filling up however long the stream.
	Horizon int
}

func (o FilterOptions) check() error {
	if o.Horizon < Never {
		return fmt.Errorf("horizon %d, want a number of rows", o.Horizon)
	}
	if !(o.Decay >= 0 && o.Decay < 1) {
		return fmt.Errorf("decay %v, want from 0 to below 1", o.Decay)
	}
	return nil
}

// Filter is the fly's Bloom filter (Dasgupta, Sheehan, Stevens and Navlakha
// 2018). It scores how unlike a row is to those that it has seen lately, in
// memory that does not grow. Each cell has a weight, which starts at 1, falls
// when the cell wins and recovers while it loses. It is safe for concurrent use.
type Filter struct {
	circuit *Circuit
	options FilterOptions

	mu   sync.RWMutex
	seen uint64
	// A cell's weight is written only when it wins, with the number of rows seen by then.
	weights []float32
	written []uint64
}

// NewFilter returns a filter to which every row is novel. [NewFilterCircuit] makes a circuit that suits it.
func NewFilter(circuit *Circuit, options FilterOptions) (*Filter, error) {
	if !circuit.made() {
		return nil, errUnwired
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	cells := circuit.options.Cells
	options.Horizon = cmp.Or(options.Horizon, cells/circuit.options.Winners)
	return &Filter{circuit: circuit, options: options, weights: slices.Repeat([]float32{1}, cells), written: make([]uint64, cells)}, nil
}

// Novelty returns the mean weight of a row's winners: 1 for a row unlike any
// seen, down to 0 for one just seen. It does not change the filter.
func (f *Filter) Novelty(row []float32) (novelty float64, err error) {
	err = projectRow(f.circuit, row, func(w *workspace) { novelty = f.peek(w) })
	return novelty, err
}

// NoveltyBatch returns the [Filter.Novelty] of each row, on at most so many threads, or on all cores for 0.
func (f *Filter) NoveltyBatch(ctx context.Context, rows [][]float32, threads int) ([]float64, error) {
	return projectRows(ctx, f.circuit, rows, threads, 2, f.peek)
}

func (f *Filter) peek(w *workspace) float64 {
	winners := f.circuit.winners(w).IDs
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.novelty(winners)
}

// Observe returns the [Filter.Novelty] of a row, and then makes the row familiar.
func (f *Filter) Observe(row []float32) (novelty float64, err error) {
	err = projectRow(f.circuit, row, func(w *workspace) {
		winners := f.circuit.winners(w).IDs
		f.mu.Lock()
		defer f.mu.Unlock()
		novelty = f.observe(winners)
	})
	return novelty, err
}

// ObserveBatch observes rows in order, all of them or none. It hashes them on at
// most so many threads, or on all cores for 0.
func (f *Filter) ObserveBatch(ctx context.Context, rows [][]float32, threads int) ([]float64, error) {
	tags, err := f.circuit.HashBatch(ctx, rows, HashOptions{Threads: threads})
	if err != nil {
		return nil, err
	}
	novelties := make([]float64, len(tags))
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, tag := range tags {
		novelties[i] = f.observe(tag.Cells)
	}
	return novelties, nil
}

func (f *Filter) weight(cell uint32) float64 {
	if f.options.Horizon == Never {
		return float64(f.weights[cell])
	}
	return min(float64(f.weights[cell])+float64(f.seen-f.written[cell])/float64(f.options.Horizon), 1)
}

func (f *Filter) novelty(winners []uint32) (sum float64) {
	for _, cell := range winners {
		sum += f.weight(cell)
	}
	return sum / float64(len(winners))
}

func (f *Filter) observe(winners []uint32) float64 {
	novelty := f.novelty(winners)
	for _, cell := range winners {
		f.weights[cell], f.written[cell] = float32(f.weight(cell)*f.options.Decay), f.seen+1
	}
	f.seen++
	return novelty
}
