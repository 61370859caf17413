// Package filter turns an expression over metadata into the rows of a view that satisfy it.
//
// An expression is parsed by expr-lang/expr, and compiled to a tree of tests. The first filter to
// name a field sorts that field's values in each part, once. A comparison is then a binary search,
// which gives a bitmap of rows, and and, or and not combine bitmaps. The result is a copy of each
// part in which the rows that fail are dead, so whatever reads parts needs to know nothing of filters.
package filter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/store"
)

// ErrUnknownField is returned by Check for a field that no record has.
var ErrUnknownField = errors.New("no record has the field")

// remembered is how many compiled filters a Cache keeps, and how many results for each part.
const remembered = 64

// Cache applies filters to the views of one store. The zero value is ready to use.
// It is safe for concurrent use.
type Cache struct {
	mu       sync.Mutex
	compiled map[string]*compiled
	tables   map[tableKey]*table
}

// tableKey names some rows whose metadata never change.
type tableKey struct {
	origin store.Origin
	rows   int
}

func keyOf(part *store.Part) tableKey { return tableKey{part.Origin(), part.Len} }

// ErrEmpty is for a call that must have a filter.
var ErrEmpty = Refuse(errors.New("the filter is empty"))

// Refuse returns the error for a fault in a filter or its parameters.
func Refuse(cause error) error { return input.Errorf("where", "where: %w", cause) }

// Apply returns the parts of a view with only the rows alive that satisfy where. In it, $name stands
// for params[name].
func (c *Cache) Apply(ctx context.Context, view *store.View, where string, params map[string]any) ([]*store.Part, error) {
	if where == "" {
		return view.Parts, nil
	}
	f, err := c.compile(where, params)
	if err != nil {
		return nil, err
	}
	parts := make([]*store.Part, len(view.Parts))
	for i, part := range view.Parts {
		parts[i] = part
		if part.Live == 0 {
			continue
		}
		s, err := c.table(view, part).selection(ctx, part, f)
		if errors.Is(err, store.ErrDamaged) || err != nil && ctx.Err() != nil {
			return nil, fmt.Errorf("where: %w", err)
		} else if err != nil {
			return nil, Refuse(err)
		}
		narrowed := *part
		narrowed.Dead, narrowed.Live = s.dead, s.live
		parts[i] = &narrowed
	}
	return parts, nil
}

// Check returns ErrUnknownField if where names a field that no record of the view has.
func (c *Cache) Check(ctx context.Context, view *store.View, where string, params map[string]any) error {
	names, err := c.Unknown(ctx, view, where, params)
	return cmp.Or(err, UnknownError(names))
}

// UnknownError returns an ErrUnknownField for the first of some names, if there are any.
func UnknownError(names []string) error {
	if len(names) == 0 {
		return nil
	}
	return Refuse(fmt.Errorf("%w %q (text needs quotes around it)", ErrUnknownField, names[0]))
}

// Unknown returns the fields that where names and no record of the view has.
func (c *Cache) Unknown(ctx context.Context, view *store.View, where string, params map[string]any) (names []string, err error) {
	f, err := c.compile(where, params)
	if err != nil {
		return nil, err
	}
	for _, name := range f.fields {
		stored, err := c.isStored(ctx, view, name)
		if err != nil {
			return nil, err
		}
		if !stored {
			names = append(names, name)
		}
	}
	return names, nil
}

// isStored reports whether any record of the view has a field.
func (c *Cache) isStored(ctx context.Context, view *store.View, name string) (bool, error) {
	for _, part := range view.Parts {
		s := scope{ctx, c.table(view, part), part}
		f, err := s.field(name)
		if err != nil {
			return false, err
		}
		for _, holders := range f.kinds() {
			if s.firstLive(holders.rows) >= 0 {
				return true, nil
			}
		}
	}
	return false, nil
}

// Names reports whether where is a sound filter that names a field.
func (c *Cache) Names(field, where string, params map[string]any) bool {
	f, err := c.compile(where, params)
	return err == nil && slices.Contains(f.fields, field)
}

func (c *Cache) compile(where string, params map[string]any) (*compiled, error) {
	key, err := describe(where, params)
	if err != nil {
		return nil, Refuse(err)
	}
	c.mu.Lock()
	f := c.compiled[key]
	c.mu.Unlock()
	if f != nil {
		return f, nil
	}
	if f, err = compile(where, params); err != nil {
		return nil, Refuse(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	remember(&c.compiled, key, f)
	return f, nil
}

// table returns the table of a part, and forgets those of parts that are gone.
func (c *Cache) table(view *store.View, part *store.Part) *table {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := keyOf(part)
	if c.tables[key] == nil {
		current := map[tableKey]*table{}
		for _, p := range view.Parts {
			current[keyOf(p)] = c.tables[keyOf(p)]
		}
		current[key] = new(table)
		c.tables = current
	}
	return c.tables[key]
}

// remember adds to a map, after dropping any one entry if it is full.
func remember[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	for old := range *m {
		if len(*m) < remembered {
			break
		}
		delete(*m, old)
	}
	(*m)[key] = value
}
