package store

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/format"
)

var long = flag.Bool("long", false, "cut the power 10,000 times")

// A campaign is the life of one store through many processes, most of which die at a random call.
type campaign struct {
	*testing.T
	random *rand.Rand
	disk   *disk
	// What the store may hold: first what was acknowledged, and then the same after each write that has failed since.
	possible []*model
}

func TestPowerCuts(t *testing.T) {
	seeds := uint64(4)
	if *long {
		seeds = 200
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := campaign{t, rand.New(rand.NewPCG(seed, 2)), newDisk(), []*model{{}}}
			for cuts := 0; cuts < 50; {
				c.live([]int{0, 0, 60, 12}[c.random.IntN(4)])
				if c.disk = c.disk.snapshot(); c.random.IntN(4) > 0 { // or else the process alone died
					c.disk = c.disk.ledger.cutPower(c.random).boot()
					cuts++
				}
				c.inspect()
			}
		})
	}
}

// live runs one process, in which one call in every so many fails.
func (c *campaign) live(failEvery int) {
	left, random := c.random.IntN([]int{30, 150, 400}[c.random.IntN(3)]), rand.New(rand.NewPCG(c.random.Uint64(), 3))
	c.disk.onCall(func(string, string) error {
		if left--; left < 0 {
			return errKilled
		}
		if failEvery > 0 && random.IntN(failEvery) == 0 {
			return errInjected
		}
		return nil
	})
	s, err := open(testDir, Options{FS: c.disk, Deriver: &firstColumn{}}, tinyLimits)
	if c.failed(err) {
		return
	}
	c.possible = []*model{c.match(s)} // once a writer has seen it, it must stay
	for step := 0; step < 20 && !errors.Is(err, errKilled); step++ {
		if c.random.IntN(20) == 0 {
			_, err = s.Compact(c.Context(), false)
			c.failed(err)
			continue
		}
		batch, next := randomBatch(c.random), *c.possible[0]
		next.records = slices.Clone(next.records)
		want := next.apply(batch)
		var got Result
		if got, err = tryWrite(c.Context(), s, batch...); c.failed(err) {
			c.possible = append(c.possible, &next)
		} else {
			equal(c, got, want)
			c.possible = []*model{&next}
		}
	}
	if !c.failed(s.Close()) {
		c.possible = c.possible[:1]
	}
}

func (c *campaign) failed(err error) bool {
	c.Helper()
	if !errors.Is(err, errInjected) && !errors.Is(err, errKilled) {
		ok(c, err)
	}
	return err != nil
}

func (c *campaign) match(s *Store) *model {
	c.Helper()
	got, state := read(c, s), current(s).state
	for _, m := range c.possible {
		if state.Commit == m.commits && reflect.DeepEqual(got, append([]record(nil), m.records...)) {
			return m
		}
	}
	c.Fatalf("commit %d with %d records is none of %d possible states from commit %d", state.Commit, len(got), len(c.possible), c.possible[0].commits)
	return nil
}

// inspect makes sure, on a copy, that the store is sound, opens, and is left with no stray file.
func (c *campaign) inspect() {
	d := c.disk.snapshot()
	if found, err := Check(c.Context(), d, testDir, nil); !errors.Is(err, ErrNotStore) {
		ok(c, err)
		equal(c, found, nil)
	}
	s, err := open(testDir, Options{FS: d, Deriver: &firstColumn{}}, tinyLimits)
	ok(c, err)
	c.match(s)
	ok(c, cmp.Or(s.Settle(c.Context()), s.Close()))
	m, err := s.readManifest(withoutDead)
	ok(c, err)
	all := readFiles(c, d, testDir)
	equal(c, []int{len(all.named(format.TempSuffix)), len(all.named(logSuffix)), len(all.named(segmentSuffix))}, []int{0, 1, len(m.Segments)})
}
