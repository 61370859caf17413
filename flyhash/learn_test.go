package flyhash

import (
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
)

// clusters returns rows that each lie near one of five points, and which one.
func clusters(n, inputs int) (rows [][]float32, labels []string) {
	rows = randomRows(n+5, inputs)
	for r, row := range rows[:n] {
		for i := range row {
			row[i] = 0.3*row[i] + rows[n+r%5][i]
		}
		labels = append(labels, string(rune('a'+r%5)))
	}
	return rows[:n], labels
}

func TestLearnedCellsEachKeepToOneCluster(t *testing.T) {
	rows, labels := clusters(400, 30)
	for _, repulsion := range []float64{0, 0.3} {
		c, err := Learn(t.Context(), rows, LearnOptions{Winners: 1, Repulsion: repulsion})
		must(t, err)
		owners := map[uint32]string{}
		for r, tag := range mustHashBatch(t, c, rows, true) {
			if owner, ok := owners[tag.Cells[0]]; ok && owner != labels[r] || tag.Values[0] <= 0 {
				t.Fatalf("repulsion %v: %v wins for clusters %s and %s", repulsion, tag, owner, labels[r])
			}
			owners[tag.Cells[0]] = labels[r]
		}
	}
}

func TestLearningIsTheSameOnEveryTierAndThreadCount(t *testing.T) {
	rows := randomRows(600, 20)
	want, err := Learn(t.Context(), rows, LearnOptions{Cells: 30, Repulsion: 0.2, Threads: 1})
	must(t, err)
	kernel.EachTier(func(tier kernel.Tier) {
		got, err := Learn(t.Context(), rows, LearnOptions{Cells: 30, Repulsion: 0.2})
		if err != nil || !got.equal(want) {
			t.Errorf("%v learned another circuit, %v", tier, err)
		}
	})
}

func TestLearnFromAwkwardRows(t *testing.T) {
	c, err := Learn(t.Context(), slices.Repeat([][]float32{{1, 2}}, 50), LearnOptions{})
	must(t, err)
	if got := mustHash(t, c, []float32{3, 4}); !sameTag(got, Tag{[]uint32{0, 1}, []float32{0, 0}}) {
		t.Errorf("copies of one row give the tag %v", got)
	}
	_, err = Learn(t.Context(), randomRows(5, 2), LearnOptions{Cells: 6})
	wantError(t, err, "from only 5 rows")
	_, err = Learn(t.Context(), [][]float32{{1, 2}, {1}}, LearnOptions{})
	wantError(t, err, "row 1: got 1 inputs")
}
