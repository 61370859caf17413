package server

import "context"

// Filter is the part of a request that chooses records.
type filter struct {
	Where  string   `json:"where,omitempty" doc:"Only records whose metadata satisfy this, as in: year >= 2020 and kind == $kind"`
	Params metadata `json:"params,omitempty" doc:"The value of each $name in where."`
}

// check refuses a filter on a field that no record has, which is most often a mistyped one.
func (s *server) check(ctx context.Context, f filter) error {
	if checker, ok := s.memory.(filterChecker); ok && f.Where != "" {
		return checker.CheckWhere(ctx, f.Where, f.Params)
	}
	return nil
}
