package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// model is what a store should hold, oldest first.
type model struct {
	records []record
	nextID  uint64
	commits uint64
}

func withID(id string) func(record) bool { return func(r record) bool { return r.id == id } }

func (m *model) apply(batch []record) Result {
	result := Result{AutoIDs: []uint64{}}
	taken := slices.Concat(m.records, batch)
	for _, r := range batch {
		for ; r.id == ""; m.nextID++ {
			if id := strconv.FormatUint(m.nextID, 10); !slices.ContainsFunc(taken, withID(id)) {
				r.id, result.AutoIDs = id, append(result.AutoIDs, m.nextID)
			}
		}
		existed := slices.ContainsFunc(m.records, withID(r.id))
		m.records = slices.DeleteFunc(m.records, withID(r.id))
		switch {
		case r.vector != nil && existed:
			result.Replaced++
		case r.vector != nil:
			result.Added++
		case existed:
			result.Deleted++
		}
		if r.vector != nil {
			m.records = append(m.records, r)
		}
	}
	m.commits++
	return result
}

func (m *model) check(t *testing.T, s *Store) {
	t.Helper()
	equal(t, read(t, s), append([]record(nil), m.records...))
	equal(t, current(s).Commit(), m.commits)
}

func randomBatch(random *rand.Rand) []record {
	batch := make([]record, 1+random.IntN([]int{2, 2, 8, 60}[random.IntN(4)]))
	deletes := []float64{0.1, 0.3, 1}[random.IntN(3)]
	for i := range batch {
		r := &batch[i]
		if r.id = strconv.Itoa(random.IntN(120)); random.IntN(6) == 0 {
			r.id = strings.Repeat("long ", 3) + r.id[:len(r.id)/2+1]
		}
		if random.Float64() < deletes {
			continue
		}
		r.vector = []float32{random.Float32(), random.Float32(), random.Float32()}
		if random.IntN(12) == 0 {
			r.id = ""
		}
		if random.IntN(3) == 0 {
			r.meta = map[string]any{"n": random.Int64()}
		}
	}
	return batch
}

// failSometimes makes one change in every so many fail.
func failSometimes(d *disk, seed uint64, every int) {
	random := rand.New(rand.NewPCG(seed, 1))
	d.onChange(func(string, string) error {
		if random.IntN(every) == 0 {
			return errInjected
		}
		return nil
	})
}

func TestAgainstModel(t *testing.T) {
	for seed := range uint64(12) {
		failEvery := []int{0, 40, 6}[seed%3]
		t.Run(fmt.Sprintf("seed %d, failing every %d", seed, failEvery), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			d, m := newDisk(), &model{}
			for range 8 {
				s := openTiny(t, d)
				m.check(t, s)
				if failEvery > 0 {
					failSometimes(d, random.Uint64(), failEvery)
				}
				for range 25 {
					batch := randomBatch(random)
					if result, err := tryWrite(t.Context(), s, batch...); !errors.Is(err, errInjected) {
						ok(t, err)
						equal(t, result, m.apply(batch))
					}
					m.check(t, s)
				}
				d.heal()
				if random.IntN(2) == 0 {
					_, err := s.Compact(t.Context(), false)
					ok(t, err)
					equal(t, len(current(s).segments()), min(len(m.records), 1))
					m.check(t, s)
				}
				ok(t, s.Close())
			}
		})
	}
}
