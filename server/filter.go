package server

import (
	"context"
	"errors"

	"github.com/flymem/flymem"
)

// A filter is the part of a request that chooses records.
type filter struct {
	Where  string   `json:"where,omitempty" doc:"Only records whose metadata satisfy this, as in: year >= 2020 and kind == $kind"`
	Params metadata `json:"params,omitempty" doc:"The value of each $name in where."`
}

// check refuses a filter on a field that no record has, which is most often a mistyped one. An empty
// store cannot tell.
func (s *server) check(ctx context.Context, f filter) error {
	if f.Where == "" {
		return nil
	}
	checker, ok := s.memory.(filterChecker)
	if err := s.refusePathTest(f); err != nil || !ok {
		return err
	}
	err := checker.CheckWhere(ctx, f.Where, f.Params)
	if errors.Is(err, flymem.ErrUnknownField) {
		if info, infoErr := s.memory.Info(); infoErr != nil || info.Count == 0 {
			return infoErr
		}
	}
	return err
}
