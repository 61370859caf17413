package flymem_test

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/raw"
)

func dupesOf(t *testing.T, metric flymem.Metric, rows [][]float32, options flymem.DupesOptions) []flymem.Group {
	t.Helper()
	memory, err := flymem.New(flymem.Options{Metric: metric})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = memory.Close() }()
	records := make([]flymem.Record, len(rows))
	for i, row := range rows {
		records[i] = flymem.Record{Vector: row, Meta: map[string]any{"row": i}}
	}
	if err := memory.Put(t.Context(), records...); err != nil {
		t.Fatal(err)
	}
	groups, err := memory.Dupes(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return groups
}

func membersOf(groups []flymem.Group) (all [][]string) {
	for _, g := range groups {
		ids := []string{g.Keep}
		for _, hit := range g.Dupes {
			ids = append(ids, hit.ID)
		}
		slices.Sort(ids[1:])
		all = append(all, ids)
	}
	return all
}

func strayed(random *rand.Rand, from []float32, deviation float64) []float32 {
	row := slices.Clone(from)
	for j := range row {
		row[j] += float32(deviation * random.NormFloat64())
	}
	return row
}

func scattered(random *rand.Rand, count, dim int) (rows [][]float32) {
	for range count {
		rows = append(rows, strayed(random, make([]float32, dim), 1))
	}
	return rows
}

func TestDupesAgreeWithBruteForce(t *testing.T) {
	rows := scattered(rand.New(rand.NewPCG(1, 1)), 600, 2)
	rows = append(rows, rows[:50]...)
	for _, within := range []float64{0, 0.05, 0.4, 100} {
		var want [][]string
		taken := make([]bool, len(rows))
		for i, keep := range rows {
			ids := []string{fmt.Sprint(i)}
			for j := i + 1; j < len(rows) && !taken[i]; j++ {
				if !taken[j] && math.Hypot(float64(keep[0])-float64(rows[j][0]), float64(keep[1])-float64(rows[j][1])) <= within {
					taken[j], ids = true, append(ids, fmt.Sprint(j))
				}
			}
			if slices.Sort(ids[1:]); len(ids) > 1 {
				want = append(want, ids)
			}
		}
		for _, metric := range []flymem.Metric{flymem.L2, flymem.Dot} {
			if got := membersOf(dupesOf(t, metric, rows, flymem.DupesOptions{Within: &within})); !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s within %v: got %d groups, and not the %d wanted", metric, within, len(got), len(want))
			}
		}
	}
}

func TestTheDefaultDistanceFindsCopiesAlone(t *testing.T) {
	for _, c := range []struct {
		metric                     flymem.Metric
		rows, dim, copied, repeats int
		noise                      float64
	}{
		{flymem.L2, 2000, 32, 100, 1, 0.05},
		{flymem.Cosine, 500, 64, 50, 2, 0.05},
		{flymem.L2, 100, 16, 100, 3, 0.02}, // every row has copies
		{flymem.L2, 1500, 8, 1, 3000, 0},
		{flymem.L2, 500, 1, 5, 1, 0},
		{flymem.L2, 500, 3, 5, 1, 1e-5},
		{flymem.L2, 2, 16, 1, 1, 0.01},
	} {
		random := rand.New(rand.NewPCG(2, 2))
		rows := scattered(random, c.rows, c.dim)
		if groups := dupesOf(t, c.metric, rows, flymem.DupesOptions{}); len(groups) > 0 {
			t.Errorf("%+v: %d groups among distinct rows", c, len(groups))
		}
		want := make([][]string, c.copied)
		for i := range want {
			want[i] = []string{fmt.Sprint(i)}
			for range c.repeats {
				want[i], rows = append(want[i], fmt.Sprint(len(rows))), append(rows, strayed(random, rows[i], c.noise))
			}
			slices.Sort(want[i][1:])
		}
		if got := membersOf(dupesOf(t, c.metric, rows, flymem.DupesOptions{})); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%+v: got %d groups, and not those wanted", c, len(got))
		}
	}
}

func TestClustersAreNotCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var rows [][]float32
	for _, centre := range scattered(random, 4, 32) {
		for range 30 {
			rows = append(rows, strayed(random, centre, 0.05))
		}
	}
	if groups := dupesOf(t, flymem.L2, rows, flymem.DupesOptions{}); len(groups) > 0 {
		t.Errorf("got %d groups", len(groups))
	}
}

func TestDupesLeaveRecordsOut(t *testing.T) {
	rows := [][]float32{{1}, {1}, {1}, {1}, {9}}
	for _, metric := range []flymem.Metric{flymem.L2, flymem.Dot} {
		got := membersOf(dupesOf(t, metric, rows, flymem.DupesOptions{Where: "row != 2", Except: []string{"0"}}))
		if fmt.Sprint(got) != "[[1 3]]" {
			t.Errorf("%s: got %v", metric, got)
		}
		if groups := dupesOf(t, metric, rows, flymem.DupesOptions{Where: "row > 9"}); len(groups) > 0 {
			t.Errorf("%s: got %v among no records", metric, groups)
		}
	}
}

func TestRowsThatShareAChecksumCountAsDistinct(t *testing.T) {
	random, table := rand.New(rand.NewPCG(5, 5)), crc32.MakeTable(crc32.Castagnoli)
	var first, second []float32
	for seen := map[uint32][]float32{}; first == nil; {
		second = gaussian(random, 4)
		sum := crc32.Checksum(raw.Bytes(second), table)
		first, seen[sum] = seen[sum], second
	}
	rows := append(scattered(random, 20, 4), first, first, second)
	shared := dupesOf(t, flymem.L2, rows, flymem.DupesOptions{})
	second[0] = math.Nextafter32(second[0], 9)
	apart := dupesOf(t, flymem.L2, rows, flymem.DupesOptions{})
	if len(shared) != 1 || len(apart) != 1 || math.Abs(shared[0].Within/apart[0].Within-1) > 1e-5 {
		t.Errorf("got %v, and with another checksum %v", shared, apart)
	}
}
