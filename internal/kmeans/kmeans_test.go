package kmeans

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
)

// blobs returns rows near the first few axes, ten from the origin.
func blobs(n, axes int, noise float64) *kernel.Matrix {
	random, rows, x := rand.New(rand.NewPCG(1, 1)), kernel.NewMatrix(n, 64), make([]float32, 64)
	for i := range n {
		for j := range x {
			x[j] = float32(noise * random.NormFloat64())
		}
		x[i%axes] += 10
		rows.Set(i, x)
	}
	return &rows
}

func learn(t *testing.T, rows *kernel.Matrix, o Options) Cells {
	t.Helper()
	cells, err := Learn(t.Context(), rows, o)
	if err != nil {
		t.Fatal(err)
	}
	return cells
}

func TestCentresAreTheMeansOfSeparateBlobs(t *testing.T) {
	cells, centre := learn(t, blobs(4000, 5, 0.5), Options{Cells: 5, Passes: 4}), make([]float32, 64)
	for cell := range 5 {
		cells.Centres.Get(cell, centre)
		centre[cell] -= 10
		if miss := math.Sqrt(kernel.SumSquares(centre)); miss > 0.3 { // a row is 4 away
			t.Errorf("centre %d is %.2f from its blob's", cell, miss)
		}
		if spread := cells.Spreads[cell]; spread < 15.5 || spread > 16.5 {
			t.Errorf("cell %d has spread %v, not 64 × 0.5²", cell, spread)
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	rows := blobs(3000, 7, 2)
	if !reflect.DeepEqual(learn(t, rows, Options{Cells: 50, Passes: 6, Threads: 1}), learn(t, rows, Options{Cells: 50, Passes: 6})) {
		t.Error("the centres differ")
	}
}

func TestMoreCellsThanDistinctRows(t *testing.T) {
	centres := learn(t, blobs(500, 2, 0), Options{Cells: 20, Passes: 6}).Centres
	for cell, squares := range centres.Squares {
		if math.Abs(float64(squares)-100) > 0.1 {
			t.Errorf("centre %d is not on a row: its squared length is %v", cell, squares)
		}
	}
}
