package flyhash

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
