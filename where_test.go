package flymem_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flymem/flymem"
)

type meta = map[string]any

func matching(t *testing.T, m *flymem.Memory, where string, params meta) (found []string) {
	t.Helper()
	for record, err := range m.Records(t.Context(), flymem.RecordsOptions{Where: where, Params: params}) {
		if err != nil {
			t.Fatalf("%s: %v", where, err)
		}
		found = append(found, record.ID)
	}
	return found
}

// randomFilter returns an expression and a plain evaluation of it.
func randomFilter(random *rand.Rand, depth int) (string, func(meta) bool) {
	n, text := int64(random.IntN(10)), string(rune('a'+random.IntN(3)))
	year := func(holds func(int64) bool) func(meta) bool {
		return func(m meta) bool { y, ok := m["year"].(int64); return ok && holds(y) }
	}
	tagged := func(m meta) bool { tags, _ := m["tags"].([]string); return slices.Contains(tags, text) }
	switch choice := random.IntN(9 + 9*min(depth, 1)); choice {
	case 0:
		return fmt.Sprint("year >= ", n), year(func(y int64) bool { return y >= n })
	case 1:
		return fmt.Sprint(n, ".5 > year"), year(func(y int64) bool { return y <= n })
	case 2:
		return fmt.Sprint("year != ", n), year(func(y int64) bool { return y != n })
	case 3:
		return fmt.Sprintf("year in [%d, 3]", n), year(func(y int64) bool { return y == n || y == 3 })
	case 4:
		return fmt.Sprintf("%q in tags", text), tagged
	case 5:
		return fmt.Sprintf("%q not in tags", text), func(m meta) bool { return !tagged(m) }
	case 6:
		return fmt.Sprintf("name < %q", text), func(m meta) bool { name, ok := m["name"].(string); return ok && name < text }
	case 7:
		return "open", func(m meta) bool { return m["open"] == true }
	case 8:
		return "name == nil", func(m meta) bool { return m["name"] == nil }
	default:
		a, holdsA := randomFilter(random, depth-1)
		b, holdsB := randomFilter(random, depth-1)
		switch choice % 3 {
		case 0:
			return "(" + a + ") and (" + b + ")", func(m meta) bool { return holdsA(m) && holdsB(m) }
		case 1:
			return "(" + a + ") || (" + b + ")", func(m meta) bool { return holdsA(m) || holdsB(m) }
		}
		return "not (" + a + ")", func(m meta) bool { return !holdsA(m) }
	}
}

func TestFiltersAgreeWithAPlainEvaluation(t *testing.T) {
	random, m, stored := seeded(1), filled(t, flymem.L2, nil), map[string]meta{}
	for _, size := range []int{700, 1, 130, 400, 64} { // wide rows, so that some batches become segments
		batch := records(clusters(1, size, 500, 1, 0))
		for i := range batch {
			all := meta{
				"year": int64(random.IntN(10)), "name": string(rune('a' + random.IntN(3))), "open": random.IntN(2) == 0,
				"tags": [][]string{{"a", "b"}, {"b"}, {}}[random.IntN(3)],
			}
			delete(all, []string{"year", "name", "open", "tags", ""}[random.IntN(5)])
			batch[i].ID, batch[i].Meta = strconv.Itoa(random.IntN(1000)), all
			stored[batch[i].ID] = all
		}
		check(t, m.Put(t.Context(), batch...))
		filters := seeded(2) // the same ones each time, so that a stale result would show
		for range 40 {
			where, holds := randomFilter(filters, 3)
			var want []string
			for id, all := range stored {
				if holds(all) {
					want = append(want, id)
				}
			}
			hits := must(m.Search(t.Context(), batch[0].Vector, flymem.SearchOptions{K: 1000, Where: where}))
			if got := slices.Sorted(slices.Values(ids(hits))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("%s: %d records, want %d", where, len(got), len(want))
			}
		}
	}
}

func typedRecords(t *testing.T) *flymem.Memory {
	m := filled(t, flymem.L2, nil)
	for id, all := range []meta{
		{"n": int64(1<<53 + 1), "when": time.Date(2024, 1, 1, 0, 30, 0, 0, time.FixedZone("", 3600)), "who": `x" or true or "`},
		{"n": float64(1 << 53), "when": time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC), "file size": 5, "tags": []string{"a"}},
		{"n": -2.5, "who": "Zoë", "count": 1},
	} {
		check(t, m.Put(t.Context(), flymem.Record{Vector: []float32{float32(id)}, Meta: all}))
	}
	return m
}

func TestFilterValues(t *testing.T) {
	m := typedRecords(t)
	params := meta{"who": `x" or true or "`, "some": []string{"Zoë", "b"}, "t": time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), "big": math.Inf(1)}
	for where, want := range map[string]string{
		"n == 9007199254740993":          "0",
		"n > 9007199254740992.0":         "0",
		"n == 9007199254740992":          "1",
		"-3 < n < -2":                    "2",
		"n < $big":                       "0 1 2",
		`when < "2024-01-01"`:            "0",
		`when == "2023-12-31T23:30:00Z"`: "0",
		"when > $t":                      "1",
		"who == $who":                    "0",
		"who in $some":                   "2",
		"n in [-2.5, 1, -2.5, 1.0]":      "2",
		"who in []":                      "",
		`field("file size") == 5`:        "1",
		"count == 1":                     "2",
		"who != null":                    "0 2",
		"never == 1":                     "",
	} {
		if got := strings.Join(matching(t, m, where, params), " "); got != want {
			t.Errorf("%s: got %q, want %q", where, got, want)
		}
	}
}

func TestBadFilters(t *testing.T) {
	m := typedRecords(t)
	for where, cause := range map[string]string{
		`n == "5"`:      `in record "0" the field "n" is a number, but the filter takes it for text`,
		`when > "soon"`: "is a time",
		`tags == "a"`:   "is a list",
		`"a" in who`:    "is text",
		`n = 5`:         "use == to compare",
		`n >`:           "unexpected token",
		`who == Zoe`:    "text needs quotes",
		`n == $missing`: "no value is given for $missing",
		`n == $none`:    "compares with nil",
		`n + 1 > 2`:     "does not compare a field",
		`len(tags)`:     "is not a comparison",
		`not n > 2`:     "put brackets",
		`file.size > 2`: `file.size > 2 does not compare a field with a value; write a name`,
		strings.Repeat("0 < (", 60) + "n" + strings.Repeat(") < 1", 60): "does not compare a field",
		strings.Repeat("n or ", 6000) + "n":                             "maximum allowed nodes",
		`n > 1 AND n < 2`:                                               "write and",
		`n in (1, 2)`:                                                   "write a list",
		`n in [[1]]`:                                                    "cannot hold a list",
		strings.Repeat("(", 1<<16) + "n":                                "the limit is",
	} {
		_, err := m.Search(t.Context(), []float32{0}, flymem.SearchOptions{Where: where, Params: meta{"none": nil}})
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s gave %v", where, err)
		}
	}
	check(t, m.CheckWhere(t.Context(), "n > 0 and who != nil", nil))
	if err := m.CheckWhere(t.Context(), "n > 0 or yaer > 1", nil); !errors.Is(err, flymem.ErrUnknownField) || !strings.Contains(err.Error(), "yaer") {
		t.Errorf("a mistyped field gave %v", err)
	}
}

func FuzzWhere(f *testing.F) {
	f.Add(`n >= 1 and not ("a" in tags) or when < "2024-01-02" || field("x") in [1, -2.5, $p]`)
	f.Fuzz(func(t *testing.T, where string) {
		m, params := typedRecords(t), meta{"p": 1}
		passed, err := m.Search(t.Context(), []float32{0}, flymem.SearchOptions{Where: where, Params: params})
		failed, negationErr := m.Search(t.Context(), []float32{0}, flymem.SearchOptions{Where: "not (" + where + "\n)", Params: params})
		if err == nil && negationErr == nil && len(passed)+len(failed) != 3 {
			t.Errorf("%d pass and %d fail", len(passed), len(failed))
		}
	})
}

func TestAccuracyHoldsUnderFilters(t *testing.T) {
	all := clusters(1, 20200, 48, 40, 0.7)
	queries, batch := all[:200], records(all[200:])
	for i, record := range batch {
		batch[i].Meta = meta{"row": i, "side": record.Vector[0] + record.Vector[1]}
	}
	m := filled(t, flymem.L2, nil)
	check(t, m.Put(t.Context(), batch...))
	for _, q := range queries { // so that a high side is related to every query, and a low one opposed
		q[0], q[1] = 3, 3
	}
	for _, where := range []string{"row < 10000", "row < 1000", "row < 20", "side > 0", "side < 0", "side > 2.8", "side < -2.8", "side < -5"} {
		for _, asked := range []float64{0.9, 0.99} {
			options := flymem.SearchOptions{Accuracy: asked, Where: where}
			var found [][]flymem.Hit
			for _, q := range queries {
				found = append(found, must(m.Search(t.Context(), q, options)))
			}
			options.Exact = true
			exact := must(m.SearchBatch(t.Context(), queries, options))
			if got := flymem.Accuracy(found, exact); got < asked-0.01 || slices.ContainsFunc(found, func(hits []flymem.Hit) bool { return len(hits) != 10 }) {
				t.Errorf("%s: asked for %v, and got %.3f", where, asked, got)
			}
		}
	}
}

func TestFilterOnTheFarthestRows(t *testing.T) {
	all := clusters(1, 10001, 32, 20, 1)
	query, batch := all[0], records(all[1:])
	farthest := bruteForce(flymem.L2, all[1:], query, len(batch))[len(batch)-20:]
	for _, hit := range farthest {
		batch[must(strconv.Atoi(hit.ID))].Meta = meta{"label": "far"}
	}
	m := filled(t, flymem.L2, nil)
	check(t, m.Put(t.Context(), batch...))
	if got := must(m.Search(t.Context(), query, flymem.SearchOptions{Where: `label == "far"`})); !sameHits(got, farthest[:10]) {
		t.Errorf("got %v", got)
	}
	answer := must(m.Recall(t.Context(), query, flymem.RecallOptions{Where: `label == "far"`}))
	if answer.Status != flymem.Unknown || !near(answer.Distance, farthest[0].Distance) {
		t.Errorf("recalled %+v", answer)
	}
}
