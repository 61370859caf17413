package flyhash

import (
	"fmt"
	"math"
)

// Tag is the hash of a row. Goroutines may share one that none of them writes.
type Tag struct {
	// Cells are the winners, numbered from 0, in ascending order.
	Cells []uint32
	// Values are the winners' sums, in the same order, and may be negative.
	// A binary tag has none.
	Values []float32
}

// Overlap returns the number of winners that two tags of one circuit share.
func Overlap(a, b Tag) int {
	shared := 0
	for i, j := 0, 0; i < len(a.Cells) && j < len(b.Cells); {
		switch {
		case a.Cells[i] < b.Cells[j]:
			i++
		case a.Cells[i] > b.Cells[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return shared
}

// Distance returns the Euclidean distance between two tags of one circuit, read
// as vectors with zeros for the losers. The winners of a binary tag are ones.
func Distance(a, b Tag) float64 {
	var squares float64
	for i, j := 0, 0; i < len(a.Cells) || j < len(b.Cells); {
		cell, gap := min(a.cell(i), b.cell(j)), 0.0
		if a.cell(i) == cell {
			gap, i = a.value(i), i+1
		}
		if b.cell(j) == cell {
			gap, j = gap-b.value(j), j+1
		}
		squares += gap * gap
	}
	return math.Sqrt(squares)
}

// cell returns the i-th winner, or past the last a number above every cell.
func (t Tag) cell(i int) int64 {
	if i < len(t.Cells) {
		return int64(t.Cells[i])
	}
	return math.MaxInt64
}

func (t Tag) value(i int) float64 {
	if i < len(t.Values) {
		return float64(t.Values[i])
	}
	return 1
}

// check refuses what cannot be a tag of a circuit with so many cells.
func (t Tag) check(cells int) error {
	if len(t.Values) != 0 && len(t.Values) != len(t.Cells) {
		return fmt.Errorf("the tag has %d cells and %d values", len(t.Cells), len(t.Values))
	}
	for i, cell := range t.Cells {
		switch value := t.value(i); {
		case int64(cell) >= int64(cells):
			return fmt.Errorf("no cell %d in a circuit of %d", cell, cells)
		case i > 0 && cell <= t.Cells[i-1]:
			return fmt.Errorf("cell %d follows cell %d; a tag's cells ascend", cell, t.Cells[i-1])
		case math.IsNaN(value) || math.IsInf(value, 0):
			return fmt.Errorf("cell %d is %v", cell, value)
		}
	}
	return nil
}
