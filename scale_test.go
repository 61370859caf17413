package flymem_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flymem/flymem"
)

// inUnits gives each column an origin and a unit of its own.
func inUnits(vectors [][]float32) [][]float32 {
	return mapped(vectors, func(_, column int, v float32) float32 {
		return (v + float32(7*column)) * float32(math.Pow(30, float64(column-3)))
	})
}

func putStandardised(t *testing.T, m *flymem.Memory, rows [][]float32) {
	t.Helper()
	batch := must(m.Begin(t.Context()))
	defer batch.Abort()
	check(t, batch.Standardise(rows))
	for _, record := range records(rows) {
		check(t, batch.Put(record))
	}
	must(batch.Commit())
}

// standardised scales vectors by the textbook formula, with the moments of rows.
func standardised(metric flymem.Metric, rows, vectors [][]float32) [][]float32 {
	means, units := make([]float64, len(rows[0])), make([]float64, len(rows[0]))
	for j := range means {
		for _, row := range rows {
			if metric == flymem.L2 {
				means[j] += float64(row[j]) / float64(len(rows))
			}
		}
		for _, row := range rows {
			centred := float64(row[j]) - means[j]
			units[j] += centred * centred / float64(len(rows))
		}
	}
	return mapped(cloned(vectors), func(_, j int, v float32) float32 { return float32((float64(v) - means[j]) / math.Sqrt(units[j])) })
}

func TestStandardisedSearchIsSearchOfStandardisedRows(t *testing.T) {
	all := inUnits(clusters(1, 1520, 6, 10, 3))
	rows, queries := all[:1500], all[1500:]
	for _, metric := range []flymem.Metric{flymem.L2, flymem.Cosine, flymem.Dot} {
		m := must(flymem.New(flymem.Options{Metric: metric}))
		putStandardised(t, m, rows)
		scaled, options := standardised(metric, rows, rows), flymem.SearchOptions{K: 5, Exact: true}
		batch := must(m.SearchBatch(t.Context(), queries, options))
		for i, query := range standardised(metric, rows, queries) {
			want, got := bruteForce(metric, scaled, query, 5), must(m.Search(t.Context(), queries[i], options))
			if !slices.Equal(ids(got), ids(want)) || math.Abs(got[0].Distance-want[0].Distance) > 1e-5 || !sameHits(got, batch[i]) || got[0].Meta != nil {
				t.Fatalf("%s: query %d finds %v, and in a batch %v; want %v", metric, i, got, batch[i], want)
			}
		}
		check(t, m.Close())
	}
}

func sameBits(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
}

func TestStandardisedStoreReturnsTheVeryValues(t *testing.T) {
	ctx, dir, random := t.Context(), filepath.Join(t.TempDir(), "store"), seeded(2)
	rows := inUnits(clusters(2, 300, 6, 4, 3))
	m := must(flymem.Open(dir, flymem.Options{}))
	putStandardised(t, m, rows)
	// Later rows have any finite bits, so some overflow or vanish when scaled.
	later := append(mapped(cloned(rows), func(int, int, float32) float32 { return math.Float32frombits(random.Uint32() &^ (1 << 23)) }),
		[]float32{0, float32(math.Copysign(0, -1)), math.MaxFloat32, -math.MaxFloat32, math.SmallestNonzeroFloat32, 1})
	rows = append(rows, later...)
	for i, row := range later {
		if i%100 == 0 {
			check(t, m.Put(ctx, flymem.Record{ID: "meta", Vector: row, Meta: map[string]any{"row": i}}))
		}
	}
	check(t, m.Put(ctx, records(rows)[300:]...))
	check(t, m.Compact(ctx))
	check(t, m.Close())

	m = must(flymem.Open(dir, flymem.Options{ReadOnly: true}))
	defer func() { _ = m.Close() }()
	for record, err := range m.Records(ctx, flymem.RecordsOptions{}) {
		check(t, err)
		i, notNumber := strconv.Atoi(record.ID)
		if notNumber != nil {
			i = 300 + int(record.Meta["row"].(int64))
			delete(record.Meta, "row")
		}
		if !sameBits(record.Vector, rows[i]) || !sameBits(must(m.Get(ctx, record.ID)).Vector, rows[i]) || len(record.Meta) > 0 {
			t.Fatalf("%v was put as %v", record, rows[i])
		}
	}
}

func TestStandardisedRecallAnswersInTheCuesUnits(t *testing.T) {
	ctx, rows := t.Context(), inUnits(clusters(3, 400, 6, 8, 6))
	m := must(flymem.New(flymem.Options{}))
	defer func() { _ = m.Close() }()
	putStandardised(t, m, rows)
	cue := slices.Clone(rows[7])
	cue[5] = float32(math.NaN())
	for _, blend := range []bool{false, true} {
		got := must(m.RecallBatch(ctx, [][]float32{cue}, flymem.RecallOptions{Blend: blend}))[0]
		if got.ID != "7" || !sameBits(got.Vector[:5], rows[7][:5]) || math.Abs(float64(got.Vector[5]/rows[7][5])-1) > 1e-6 {
			t.Errorf("blend %v recalls %+v, want %v", blend, got, rows[7])
		}
	}
	hits := must(m.SearchCue(ctx, cue, 3, false))
	if len(hits) != 3 || hits[0].ID != "7" || hits[0].Distance != 0 {
		t.Errorf("the cue finds %v", hits)
	}
	if there, stored, err := m.PutIfNew(ctx, flymem.Record{Vector: rows[9]}, 0); stored || there.ID != "9" {
		t.Errorf("a copy of row 9 meets %v, %v", there, err)
	}
}

func TestAStoreNeverMixesScales(t *testing.T) {
	ctx, rows := t.Context(), [][]float32{{1, 100, 5}, {3, 500, 5}}
	m := must(flymem.New(flymem.Options{}))
	defer func() { _ = m.Close() }()
	refused := func(err error, cause string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
	early := must(m.Begin(ctx))
	check(t, early.Put(flymem.Record{Vector: rows[0]}))
	refused(early.Standardise(rows), "hold no records")
	putStandardised(t, m, rows)
	_, err := early.Commit()
	refused(err, "another batch has scaled")

	late := must(m.Begin(ctx))
	check(t, late.Standardise(rows[:1]))
	_, err = late.Commit()
	refused(err, "hold no records")

	named := must(m.Begin(ctx))
	check(t, named.SetLayout(flymem.Layout{Columns: []string{"a", "b", "c"}}))
	must(named.Commit())
	if info, want := must(m.Info()), []flymem.Scale{{Offset: 2, Unit: 1}, {Offset: 300, Unit: 200}, {Offset: 5, Unit: 5}}; info.Count != 2 || !slices.Equal(info.Scales, want) {
		t.Errorf("got %+v, want two records and the scales %v", info, want)
	}
}

func cloned(vectors [][]float32) (copies [][]float32) {
	for _, vector := range vectors {
		copies = append(copies, slices.Clone(vector))
	}
	return copies
}

func ExampleBatch_Standardise() {
	ctx := context.Background()
	rooms := [][]float32{{100000, 0.8}, {100100, 0.9}, {100200, 0.2}, {100300, 0.1}} // pressure, humidity
	memory := must(flymem.New(flymem.Options{}))
	defer func() { _ = memory.Close() }()

	batch := must(memory.Begin(ctx))
	defer batch.Abort()
	if err := batch.Standardise(rooms); err != nil {
		log.Fatal(err)
	}
	for _, room := range rooms {
		if err := batch.Put(flymem.Record{Vector: room}); err != nil {
			log.Fatal(err)
		}
	}
	must(batch.Commit())

	hits := must(memory.Search(ctx, []float32{100105, 0.2}, flymem.SearchOptions{K: 1}))
	fmt.Println(must(memory.Get(ctx, hits[0].ID)).Vector)
	// Output: [100200 0.2]
}
