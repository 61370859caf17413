package flymem

import "context"

// CheckWhere reports what is wrong with a filter, including ErrUnknownField if it names a field that
// no record has. Other calls take such a field as missing, so that they work on a new store.
//
// A filter compares metadata fields with values:
//
//	year >= 2020 and (kind == "photo" or kind in ["scan", "sketch"])
//	"draft" not in tags && !archived
//	taken < "2024-06-01" and field("file size") > 1e6
//	owner == $user and note != nil
//
// $name is a value from params: text, a number, a boolean, a time or a slice of those. Text that
// comes from users belongs there. Text compared with a time is read as an RFC 3339 time, or as a
// date in UTC. A record that lacks a field fails every comparison of it, != too, and so passes the
// comparison's negation. A record whose field has another type than the value is an error.
func (m *Memory) CheckWhere(ctx context.Context, where string, params map[string]any) error {
	view, err := m.pin(ctx)
	if err != nil {
		return err
	}
	defer view.Release()
	if where == "" {
		return nil
	}
	if _, err := m.filters.Apply(ctx, view, where, params); err != nil {
		return err
	}
	return m.filters.Check(ctx, view, where, params)
}
