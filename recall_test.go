package flymem_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flymem/flymem"
)

// damaged returns a copy of v with noise on its known entries.
func damaged(seed int, v []float32, noise float32, known func(column int) bool) []float32 {
	cue := gaussian(seeded(uint64(seed)), len(v))
	for j := range cue {
		if cue[j] = v[j] + noise*cue[j]; !known(j) {
			cue[j] = nan
		}
	}
	return cue
}

func TestRecallRestoresStoredRows(t *testing.T) {
	const cues = 200
	rows := clusters(1, 8000, 96, 40, 1)
	masks := map[string]func(int) bool{
		"first half":   func(j int) bool { return j < 48 },
		"every fourth": func(j int) bool { return j%4 == 0 },
		"all":          func(int) bool { return true },
	}
	for _, metric := range metrics {
		m, cueMetric := filled(t, metric, rows), metric
		if metric == flymem.Dot {
			cueMetric = flymem.L2
		}
		for name, known := range masks {
			t.Run(fmt.Sprint(metric, "/", name), func(t *testing.T) {
				matched := 0
				for i := range cues {
					cue := damaged(i, rows[i], 0.3, known)
					answer := must(m.Recall(t.Context(), cue, flymem.RecallOptions{}))
					if answer.Status == flymem.Match && answer.ID == strconv.Itoa(i) && slices.Equal(answer.Vector, rows[i]) {
						matched++
					}
					if i < 5 {
						exact, want := must(m.Recall(t.Context(), cue, flymem.RecallOptions{Exact: true})), bruteForce(cueMetric, rows, cue, 2)
						if exact.ID != want[0].ID || !near(exact.Distance, want[0].Distance) || math.Abs(exact.Margin*want[0].Distance/want[1].Distance-1) > 1e-9 {
							t.Errorf("cue %d: got %s at %v with margin %v, want %v", i, exact.ID, exact.Distance, exact.Margin, want)
						}
					}
				}
				if matched < cues*98/100 {
					t.Errorf("%d of %d cues matched their row", matched, cues)
				}
			})
		}
	}
}

func TestRecallAgreesWithAScanOnAwkwardData(t *testing.T) {
	for name, kind := range dataKinds {
		for _, metric := range []flymem.Metric{flymem.L2, flymem.Cosine} {
			t.Run(fmt.Sprint(name, "/", metric), func(t *testing.T) {
				t.Parallel()
				rows := kind(9000)
				m := filled(t, metric, rows)
				var cues [][]float32
				for i, row := range rows[:100] {
					cues = append(cues, damaged(i, row, 0, func(j int) bool { return j%2 == i%2 }))
				}
				missed := 0
				for _, answer := range must(m.RecallBatch(t.Context(), cues, flymem.RecallOptions{})) {
					if answer.Distance != 0 {
						missed++
					}
				}
				if missed > 1 {
					t.Errorf("%d of 100 cues missed the row that they are part of", missed)
				}
			})
		}
	}
}

func TestRecallStatuses(t *testing.T) {
	rows := clusters(1, 500, 40, 5, 1)
	twin := slices.Clone(rows[0])
	twin[39] += 5
	m := filled(t, flymem.L2, slices.Concat(rows, [][]float32{twin}, slices.Repeat(rows[1:2], 100)))
	firstHalf := func(j int) bool { return j < 20 }

	answer := must(m.Recall(t.Context(), damaged(1, rows[0], 0.1, firstHalf), flymem.RecallOptions{}))
	if answer.Status != flymem.Ambiguous || answer.ID != "0" || answer.Margin != 1 || !slices.Equal(ids(answer.Rivals), []string{"500"}) {
		t.Errorf("a cue that fits two rows: %+v", answer)
	}
	answer = must(m.Recall(t.Context(), damaged(1, rows[1], 0.1, firstHalf), flymem.RecallOptions{}))
	if answer.Status != flymem.Match || answer.ID != "1" || answer.Margin < 2 || math.IsInf(answer.Margin, 0) {
		t.Errorf("a cue of a row with copies: %+v", answer)
	}
	for _, blend := range []bool{false, true} {
		answer = must(m.Recall(t.Context(), damaged(1, rows[1], 5, firstHalf), flymem.RecallOptions{Blend: blend}))
		if answer.Status != flymem.Unknown || answer.ID != "" || answer.Vector != nil {
			t.Errorf("a cue of noise: %+v", answer)
		}
	}
}

func TestClearCuesAreNotUnknownInUnevenStores(t *testing.T) {
	spread := func() [][]float32 { return clusters(1, 300, 64, 1, 0) }
	for name, others := range map[string][][]float32{
		"a wild value":     {append([]float32{-9999}, make([]float32, 63)...)},
		"near-copies":      mapped(spread(), func(_, j int, v float32) float32 { return v + float32(j%2)/1000 }),
		"a crowd far away": mapped(clusters(2, 9000, 64, 1, 0), func(_, _ int, v float32) float32 { return 5 + v/100 }),
	} {
		rows := spread()
		m := filled(t, flymem.L2, slices.Concat(rows, others))
		for i, row := range rows[:50] {
			answer := must(m.Recall(t.Context(), damaged(i, row, 0.1, func(j int) bool { return j%2 == 1 }), flymem.RecallOptions{}))
			if answer.Status == flymem.Unknown || distance(flymem.L2, answer.Vector, row) > 0.01 {
				t.Fatalf("beside %s, cue %d gave %s %s", name, i, answer.Status, answer.ID)
			}
		}
	}
}

func TestRecallFromAFewRows(t *testing.T) {
	rows := mapped(clusters(1, 8, 100, 1, 0), func(i, _ int, v float32) float32 { return (v + 3) * float32(1+i) })
	m := filled(t, flymem.L2, nil)
	if answer := must(m.Recall(t.Context(), rows[0], flymem.RecallOptions{})); answer.Status != flymem.Unknown {
		t.Errorf("an empty store answered %+v", answer)
	}
	for n := range rows { // of unequal brightness, so that a dot product would always pick the last
		check(t, m.Put(t.Context(), flymem.Record{Vector: rows[n]}))
		for i, row := range rows[:n+1] {
			answer := must(m.Recall(t.Context(), damaged(i, row, 0.3, func(j int) bool { return j < 50 }), flymem.RecallOptions{}))
			if answer.Status != flymem.Match || answer.ID != strconv.Itoa(i) {
				t.Errorf("among %d rows, cue %d gave %s %s", n+1, i, answer.Status, answer.ID)
			}
		}
	}
}

func TestRecallOfWhatWasNeverStored(t *testing.T) {
	all := clusters(1, 4300, 48, 40, 1)
	for _, metric := range []flymem.Metric{flymem.L2, flymem.Cosine} {
		counts := map[flymem.Status]int{}
		for _, answer := range must(filled(t, metric, all[300:]).RecallBatch(t.Context(), all[:300], flymem.RecallOptions{})) {
			counts[answer.Status]++
		}
		if counts[flymem.Match] > 30 || counts[flymem.Unknown] > 30 {
			t.Errorf("under %s, 300 new rows gave %v", metric, counts)
		}
	}
}

// Noise makes every margin small, but points at no other row. The rows here vary in only 12 ways.
func TestNoiseIsToldFromLyingBetweenRows(t *testing.T) {
	var all [][]float32
	for _, row := range clusters(1, 700, 12, 1, 0) {
		all = append(all, slices.Repeat(row, 40))
	}
	m := filled(t, flymem.L2, all[100:])
	matches := func(rows [][]float32) (n int) {
		for i, row := range rows {
			if must(m.Recall(t.Context(), damaged(2+i, row, 0.7, func(j int) bool { return j < 240 }), flymem.RecallOptions{})).Status == flymem.Match {
				n++
			}
		}
		return n
	}
	if never, stored := matches(all[:100]), matches(all[100:200]); never > 15 || stored < 90 {
		t.Errorf("of 100 noisy cues, %d matched that were never stored, and %d that were", never, stored)
	}
}

func TestBadCues(t *testing.T) {
	m := filled(t, flymem.Cosine, [][]float32{{1, 2}})
	for cause, cue := range map[string][]float32{
		"no value is known": {nan, nan},
		"column 1 is +Inf":  {nan, float32(math.Inf(1))},
		"has 1 dimensions":  {1},
		"no direction":      {0, nan},
	} {
		if _, err := m.Recall(t.Context(), cue, flymem.RecallOptions{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v gave %v", cue, err)
		}
	}
}

// As in pictures, some rows have nearly all of their detail in the known half, and some hardly any.
func TestRecallAgreesWithAScanWhereDetailIsUneven(t *testing.T) {
	const dim, cues = 160, 200
	rows := mapped(clusters(1, 6000, dim, 30, 1), func(i, j int, v float32) float32 {
		return v * []float32{0.15, 0.5, 1}[(i+i/3*(j/(dim/4)))%3]
	})
	for _, metric := range metrics {
		m := filled(t, metric, rows[:4800])
		var later []flymem.Record
		for _, row := range rows[4800:] {
			later = append(later, flymem.Record{Vector: row})
		}
		check(t, m.Put(t.Context(), later...))
		var gone []string
		for i := 0; i < len(rows); i += 4 {
			gone = append(gone, strconv.Itoa(i))
		}
		must(m.Delete(t.Context(), gone...))

		var batch [][]float32
		for i := range cues { // a quarter of them are of deleted rows
			batch = append(batch, damaged(i, rows[29*i], 0.2, func(j int) bool { return (j+7*i)%dim < dim/2 }))
		}
		exact, differ := must(m.RecallBatch(t.Context(), batch, flymem.RecallOptions{Exact: true})), 0
		for i, answer := range must(m.RecallBatch(t.Context(), batch, flymem.RecallOptions{})) {
			if answer.Distance != exact[i].Distance || answer.Status != exact[i].Status {
				differ++
			}
		}
		if differ > cues/50 {
			t.Errorf("under %s, %d of %d answers differ from those of a scan", metric, differ, cues)
		}
	}
}

// Under Cosine, a large count among the unknown entries files a row far from those like its known part.
func TestRecallOfSparseCountsAgreesWithAScan(t *testing.T) {
	rows := dataKinds["sparse counts"](9000)
	m := filled(t, flymem.Cosine, rows)
	var cues [][]float32
	for i, row := range rows[:400] {
		cues = append(cues, damaged(i, row, 0.3, func(j int) bool { return j%2 == i%2 }))
	}
	if differ := disagreements(t, m, cues); differ > len(cues)/100 {
		t.Errorf("%d of %d answers differ", differ, len(cues))
	}
}

// The outliers are too many to be left off the index's grid, which is then too coarse for the rest.
func TestRecallAmongRowsThatOutliersDwarf(t *testing.T) {
	for _, dim := range []int{3, 6, 32} {
		rows := mapped(clusters(1, 6000, dim, 1, 0), func(i, _ int, v float32) float32 { return v * []float32{1e6, 1}[min(i%100, 1)] })
		var cues [][]float32
		for i, row := range rows[:100] {
			cues = append(cues, damaged(i, row, 0.3, func(j int) bool { return (i+j)%3 > 0 }))
		}
		if differ := disagreements(t, filled(t, flymem.L2, rows), cues); differ > 1 {
			t.Errorf("%d dimensions: %d of 100 answers differ from those of a scan", dim, differ)
		}
	}
}

// disagreements counts the cues whose nearest row is not as near as a scan's.
func disagreements(t *testing.T, m *flymem.Memory, cues [][]float32) (count int) {
	exact := must(m.RecallBatch(t.Context(), cues, flymem.RecallOptions{Exact: true}))
	for i, answer := range must(m.RecallBatch(t.Context(), cues, flymem.RecallOptions{})) {
		if answer.Distance != exact[i].Distance {
			count++
		}
	}
	return count
}
