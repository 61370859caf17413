package flyhash

import (
	"math"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
)

// kinds returns a small circuit of each kind, for rows of 12.
func kinds(t *testing.T) map[string]*Circuit {
	own, err := FromMatrix(randomRows(150, 12), 9)
	must(t, err)
	learned, err := Learn(t.Context(), randomRows(300, 12), LearnOptions{Cells: 40, Winners: 4, Repulsion: 0.2})
	must(t, err)
	return map[string]*Circuit{
		"fan-in": mustNew(t, 12, Options{Cells: 150, FanIn: 3}), "density": mustNew(t, 12, Options{Cells: 150, Density: 0.2}),
		"weights": own, "learned": learned,
	}
}

func TestEveryKindFollowsItsMatrix(t *testing.T) {
	rows := randomRows(21, 12)
	for name, c := range kinds(t) {
		want := mustHashBatch(t, c, rows, true)
		kernel.EachTier(func(tier kernel.Tier) {
			expansions, err := c.ExpandBatch(t.Context(), rows, 2)
			must(t, err)
			codes, err := c.SignsBatch(t.Context(), rows, 2)
			must(t, err)
			for r, row := range rows {
				y := expand(c, row)
				checkTag(t, want[r], y, c.Options().Winners, 1e-5)
				one, err := c.Expand(row)
				must(t, err)
				signs, err := c.Signs(row)
				must(t, err)
				if !sameTag(mustHash(t, c, row), want[r]) || !slices.Equal(one, expansions[r]) || Hamming(signs, codes[r]) != 0 {
					t.Fatalf("%s on %v: row %d differs alone and in a batch", name, tier, r)
				}
				for cell, sum := range one {
					if math.Abs(float64(sum)-y[cell]) > 1e-5 || (signs[cell/64]>>(cell%64)&1 == 1) != (sum >= 0) {
						t.Fatalf("%s: cell %d is %v, want %v, with signs %x", name, cell, sum, y[cell], signs)
					}
				}
			}
		})
	}
}

func TestAnExportedMatrixGivesTheSameTags(t *testing.T) {
	rows := randomRows(20, 12)
	for name, c := range kinds(t) {
		copied, err := FromMatrix(slices.Collect(c.Matrix()), c.Options().Winners)
		must(t, err)
		if same := slices.EqualFunc(mustHashBatch(t, c, rows, true), mustHashBatch(t, copied, rows, true), sameTag); same != (c.Centre() == nil) {
			t.Errorf("%s: same tags: %v", name, same)
		}
	}
}

func TestFromMatrixRefusesBadMatrices(t *testing.T) {
	for want, matrix := range map[string][][]float32{
		"no rows":                     nil,
		"0 inputs":                    {{}, {}},
		"row 1: got 1 inputs, want 2": {{1, 0}, {1}},
		"row 1: input 0 is NaN":       {{1, 0}, {float32(math.NaN()), 0}},
		"2 winners, want 1 to 1":      {{1, 0}},
	} {
		_, err := FromMatrix(matrix, 2)
		wantError(t, err, want)
	}
}

func TestDensityTossesACoinForEachInput(t *testing.T) {
	const cells, p = 32000, 0.3
	counts := map[int]float64{}
	for weights := range mustNew(t, 4, Options{Cells: cells, Density: p}).Matrix() {
		counts[int(weights[0]+2*weights[1]+4*weights[2]+8*weights[3])]++
	}
	var chiSquared float64
	for set := range 16 {
		ones := float64(Hamming(Signs{uint64(set)}, Signs{0}))
		want := cells * math.Pow(p, ones) * math.Pow(1-p, 4-ones)
		chiSquared += (counts[set] - want) * (counts[set] - want) / want
	}
	if chiSquared > 37.7 { // p = 0.001 at 15 degrees of freedom
		t.Errorf("χ² = %.1f: %v", chiSquared, counts)
	}
	if got := connections(t, mustNew(t, 3, Options{Density: 1}), 7); len(got) != 3 {
		t.Errorf("at density 1 a cell takes %v", got)
	}
}

func TestAFewInputsOfManyAscend(t *testing.T) {
	c := mustNew(t, 1<<20, Options{Cells: 50, FanIn: 9})
	for cell := range 50 {
		must(t, Tag{Cells: connections(t, c, cell)}.check(1<<20))
	}
}

func TestSparseRowsHashAsWholeOnes(t *testing.T) {
	c := mustNew(t, 6, Options{FanIn: 2})
	want, sparse := mustHash(t, c, []float32{0, 3, 0, 0, -1, 0}), SparseRow{[]uint32{4, 1, 1}, []float32{-1, 1, 2}}
	one, err := c.HashSparse(sparse, HashOptions{Values: true})
	must(t, err)
	rows := slices.Repeat([]SparseRow{{[]uint32{0}, []float32{5}}, sparse}, 4)
	all, err := c.HashSparseBatch(t.Context(), rows, HashOptions{Values: true})
	must(t, err)
	if !sameTag(one, want) || !sameTag(all[7], want) {
		t.Errorf("got %v and %v, want %v", one, all[7], want)
	}
	rows[5] = SparseRow{[]uint32{6}, []float32{1}}
	_, err = c.HashSparseBatch(t.Context(), rows, HashOptions{})
	wantError(t, err, "row 5: no input 6")
	_, err = c.HashSparse(SparseRow{Inputs: []uint32{1}}, HashOptions{})
	wantError(t, err, "1 inputs and 0 values")
}
