package vecfile

import "testing"

func TestIDXNumberTypes(t *testing.T) {
	wantRows(t, idx(0x08, []uint8{1, 2, 3, 255}, 2, 1, 2), []float32{1, 2}, []float32{3, 255})
	for code, stored := range map[byte]any{
		0x09: []int8{1, -2, 3, 4},
		0x0b: []int16{1, -2, 3, 4},
		0x0c: []int32{1, -2, 3, 4},
		0x0d: []float32{1, -2, 3, 4},
		0x0e: []float64{1, -2, 3, 4},
	} {
		wantRows(t, idx(code, stored, 2, 2), []float32{1, -2}, []float32{3, 4})
	}
}

func TestIDXLabelsAreRowsOfOneValue(t *testing.T) {
	wantRows(t, idx(0x08, []uint8{7, 9}, 2), []float32{7}, []float32{9})
}

func TestIDXRefused(t *testing.T) {
	wantError(t, seekable(idx(0x0a, []uint8{1}, 1)), "f: the format is not recognised")
	wantError(t, seekable(idx(0x08, []uint8{1})), "f: holds a single number")
	wantError(t, seekable(idx(0x08, []uint8{1}, 1<<32-1, 1<<32-1)), "which no file can hold")
}

func FuzzIDX(f *testing.F) {
	fuzz(f,
		idx(0x08, []uint8{1, 2, 3, 4}, 2, 1, 2),
		idx(0x0e, []float64{1, 1e300}, 2),
		idx(0x0b, []int16{1}, 1<<31, 1<<20),
	)
}
