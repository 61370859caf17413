package filter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

func not(t test) test {
	return func(s *scope) (bitmap, error) {
		rows, err := t(s)
		rows.invert()
		return rows, err
	}
}

// onField makes a test of a function that marks rows by one field's values.
func onField(name string, mark func(s *scope, f *field, rows bitmap) error) test {
	return func(s *scope) (bitmap, error) {
		f, err := s.field(name)
		if err != nil {
			return nil, err
		}
		rows := newBitmap(s.part.Len)
		return rows, mark(s, f, rows)
	}
}

// present passes the rows that have a field.
func present(name string) test {
	return onField(name, func(_ *scope, f *field, rows bitmap) error {
		for _, holders := range f.kinds() {
			rows.set(holders.rows)
		}
		return nil
	})
}

// contains passes the rows in which a field is a list that holds item.
func contains(name, item string) test {
	return onField(name, func(s *scope, f *field, rows bitmap) error {
		f.items.mark(rows, equal, func(v string) int { return strings.Compare(v, item) })
		return s.refuseOthers(name, f, "a list", "a list")
	})
}

// compare passes the rows in which a field stands in a passing order to any of values.
func compare(name string, passing orders, values ...any) test {
	seen := map[any]bool{} // a repeated value would mark all its rows again
	values = slices.DeleteFunc(values, func(value any) (repeated bool) {
		repeated, seen[value] = seen[value], true
		return repeated
	})
	return onField(name, func(s *scope, f *field, rows bitmap) error {
		checked := map[[2]string]bool{}
		for _, value := range values {
			switch c := value.(type) {
			case nil:
				return fmt.Errorf("the list for %s holds nil", name)
			case string:
				f.texts.mark(rows, passing, func(v string) int { return strings.Compare(v, c) })
			case bool:
				f.bools.mark(rows, passing, func(v bool) int { return compareBools(v, c) })
			case int64:
				f.ints.mark(rows, passing, func(v int64) int { return cmp.Compare(v, c) })
				f.floats.mark(rows, passing, func(v float64) int { return -compareMixed(c, v) })
			case float64:
				f.ints.mark(rows, passing, func(v int64) int { return compareMixed(v, c) })
				f.floats.mark(rows, passing, func(v float64) int { return cmp.Compare(v, c) })
			}
			kinds := [2]string{kindOf(value), kindOf(value)}
			if len(f.times.rows) > 0 {
				if t, ok := asTime(value); ok {
					f.times.mark(rows, passing, func(v time.Time) int { return v.Compare(t) })
					kinds[1] = kindOf(t)
				}
			}
			if !checked[kinds] {
				if err := s.refuseOthers(name, f, kinds[0], kinds[1]); err != nil {
					return err
				}
				checked[kinds] = true
			}
		}
		return nil
	})
}

// refuseOthers fails if a live row's field is of neither the kind wanted nor one allowed.
func (s *scope) refuseOthers(name string, f *field, wanted, allowed string) error {
	for _, holders := range f.kinds() {
		if holders.kind == wanted || holders.kind == allowed {
			continue
		}
		if row := s.firstLive(holders.rows); row >= 0 {
			id, err := s.part.ID(row)
			return cmp.Or(err, fmt.Errorf("in record %q the field %q is %s, but the filter takes it for %s", id, name, holders.kind, wanted))
		}
	}
	return nil
}

// firstLive returns the first of some rows that is live, or -1.
func (s *scope) firstLive(rows []uint32) int {
	for _, row := range rows {
		if !s.part.IsDead(int(row)) {
			return int(row)
		}
	}
	return -1
}
