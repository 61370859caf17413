package flyhash

import (
	"context"
	"math/bits"
)

// Signs is a DenseFly code (Sharma and Navlakha 2018): a bit for every cell,
// set where its sum is zero or more. Cell i is bit i%64 of word i/64.
type Signs []uint64

// Signs returns the DenseFly code of a row.
func (c *Circuit) Signs(row []float32) (signs Signs, err error) {
	err = projectRow(c, row, func(w *workspace) { signs = w.signs() })
	return signs, err
}

// SignsBatch returns what [Circuit.Signs] gives for each row, on at most so many
// threads, or on all cores for 0.
func (c *Circuit) SignsBatch(ctx context.Context, rows [][]float32, threads int) ([]Signs, error) {
	return projectRows(ctx, c, rows, threads, c.options.Cells/32, (*workspace).signs)
}

func (w *workspace) signs() Signs {
	signs := make(Signs, (len(w.keys)+63)/64)
	for cell, key := range w.keys {
		var bit uint64
		if key <= 0 {
			bit = 1
		}
		signs[cell/64] |= bit << (cell % 64)
	}
	return signs
}

// Hamming returns the number of cells in which two codes of one circuit differ.
func Hamming(a, b Signs) int {
	differ := 0
	for i := range min(len(a), len(b)) {
		differ += bits.OnesCount64(a[i] ^ b[i])
	}
	return differ
}
