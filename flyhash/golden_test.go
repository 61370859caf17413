package flyhash

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
)

// A change to any figure in this file breaks the tags that users have stored.

func TestGoldenWiring(t *testing.T) {
	c := mustNew(t, 50, Options{FanIn: 6, Seed: 42})
	got := fmt.Sprint(connections(t, c, 0), connections(t, c, 1999))
	if want := "[0 7 25 30 43 44] [5 7 23 25 31 41]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGoldenDensityWiringOnEveryTier(t *testing.T) {
	kernel.EachTier(func(tier kernel.Tier) {
		c, rows := mustNew(t, 100, Options{Cells: 523, Density: 0.12, Seed: 42}), randomRows(50, 100)
		tags := mustHashBatch(t, c, rows, true)
		got := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%x %x", slices.Collect(c.Matrix()), tags)))
		if want := "ee06a1b9bc62d546f0b9e9a7"; got != want {
			t.Errorf("%v: the digest of the matrix and the tags is %s, want %s", tier, got, want)
		}
		for r, row := range rows {
			if !sameTag(mustHash(t, c, row), tags[r]) {
				t.Errorf("%v: row %d has another tag alone than in a batch", tier, r)
			}
		}
	})
}

func TestGoldenTagsOnEveryTierThreadCountAndBatchSize(t *testing.T) {
	c, rows := mustNew(t, 100, Options{Cells: 523, Seed: 42}), randomRows(50, 100)
	check := func(how string, tags []Tag) {
		const want = "a23e94eb1a705376101beacd"
		if got := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%x", tags))); got != want {
			t.Errorf("%s: the tags' digest is %s, want %s", how, got, want)
		}
	}
	kernel.EachTier(func(tier kernel.Tier) {
		var tags []Tag
		for _, row := range rows {
			tags = append(tags, mustHash(t, c, row))
		}
		check(fmt.Sprintf("%v, one by one", tier), tags)

		for _, threads := range []int{1, 4} {
			for _, size := range []int{1, 15, 16, 17, 50} {
				tags = nil
				for batch := range slices.Chunk(rows, size) {
					more, err := c.HashBatch(t.Context(), batch, HashOptions{Values: true, Threads: threads})
					must(t, err)
					tags = append(tags, more...)
				}
				check(fmt.Sprintf("%v, %d threads, batches of %d", tier, threads, size), tags)
			}
		}
	})
}
