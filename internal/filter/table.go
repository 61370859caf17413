package filter

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/flymem/flymem/internal/store"
)

// A table holds what has been worked out about the metadata of one part.
type table struct {
	mu         sync.Mutex
	fields     map[string]*field
	selections map[*compiled]selection
}

// A selection is the Dead and Live of a part under a filter.
type selection struct {
	dead   bitmap
	live   int
	before []uint64 // the part's own Dead, which is a new slice whenever it changes
}

func (t *table) selection(ctx context.Context, part *store.Part, f *compiled) (selection, error) {
	t.mu.Lock()
	s, ok := t.selections[f]
	t.mu.Unlock()
	if ok && len(s.before) == len(part.Dead) && (len(part.Dead) == 0 || &s.before[0] == &part.Dead[0]) {
		return s, nil
	}
	rows, err := f.test(&scope{ctx, t, part})
	if err != nil {
		return selection{}, err
	}
	rows.invert()
	rows.or(part.Dead)
	s = selection{rows, part.Len - rows.count(part.Len), part.Dead}
	t.mu.Lock()
	defer t.mu.Unlock()
	remember(&t.selections, f, s)
	return s, nil
}

// A scope is what a test runs on.
type scope struct {
	ctx   context.Context
	table *table
	part  *store.Part
}

// A field holds the values of one name in a part, dead rows' too, by type.
type field struct {
	texts  column[string]
	bools  column[bool]
	ints   column[int64]
	floats column[float64]
	times  column[time.Time]
	items  column[string] // of all the lists
	lists  []uint32

	reading *semaphore.Weighted // held to read rows
	read    int                 // how many have been
	sorted  atomic.Bool         // after which nothing changes
}

type holders struct {
	kind string
	rows []uint32
}

func (f *field) kinds() []holders {
	return []holders{
		{kindOf(""), f.texts.rows}, {kindOf(true), f.bools.rows}, {kindOf(int64(0)), f.ints.rows},
		{kindOf(0.0), f.floats.rows}, {kindOf(time.Time{}), f.times.rows}, {kindOf([]any{}), f.lists},
	}
}

func (s *scope) field(name string) (*field, error) {
	s.table.mu.Lock()
	f := s.table.fields[name]
	if f == nil {
		f = &field{reading: semaphore.NewWeighted(1)}
		remember(&s.table.fields, name, f)
	}
	s.table.mu.Unlock()
	if f.sorted.Load() {
		return f, s.ctx.Err()
	}
	return f, f.load(s.ctx, s.part, name)
}

// load goes on from where the last call stopped, or else callers whose deadlines are all too short
// for it would never get an answer.
func (f *field) load(ctx context.Context, part *store.Part, name string) error {
	if err := f.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.reading.Release(1)
	if f.sorted.Load() {
		return nil
	}
	for ; f.read < part.Len; f.read++ {
		value, err := part.Field(f.read, name)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		f.add(uint32(f.read), value)
	}
	f.texts.sort(cmp.Compare)
	f.bools.sort(compareBools)
	f.ints.sort(cmp.Compare)
	f.floats.sort(cmp.Compare)
	f.times.sort(time.Time.Compare)
	f.items.sort(cmp.Compare)
	f.sorted.Store(true)
	return nil
}

func (f *field) add(row uint32, value any) {
	switch v := value.(type) {
	case string:
		f.texts.add(row, v)
	case bool:
		f.bools.add(row, v)
	case int64:
		f.ints.add(row, v)
	case float64:
		f.floats.add(row, v)
	case time.Time:
		f.times.add(row, v)
	case []string:
		f.lists = append(f.lists, row)
		for _, item := range v {
			f.items.add(row, item)
		}
	}
}

// A column holds values, in order once sorted, each with its row.
type column[T any] struct {
	values []T
	rows   []uint32
}

func (c *column[T]) add(row uint32, value T) {
	c.values, c.rows = append(c.values, value), append(c.rows, row)
}

func (c *column[T]) sort(compare func(a, b T) int) {
	type entry struct {
		value T
		row   uint32
	}
	entries := make([]entry, len(c.rows))
	for i, row := range c.rows {
		entries[i] = entry{c.values[i], row}
	}
	slices.SortFunc(entries, func(a, b entry) int { return compare(a.value, b.value) })
	for i, e := range entries {
		c.values[i], c.rows[i] = e.value, e.row
	}
}

// mark sets the rows whose values have a passing order, which must rise with the value.
func (c *column[T]) mark(rows bitmap, passing orders, order func(T) int) {
	from := 0
	for i, pass := range passing {
		to := sort.Search(len(c.values), func(j int) bool { return order(c.values[j]) >= i })
		if pass {
			rows.set(c.rows[from:to])
		}
		from = to
	}
}
