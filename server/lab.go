package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

// addLab registers one of the operations under /v1/lab/. Each builds a small model from its request,
// runs it once and keeps nothing, so it never touches the store.
func addLab[In, Out any](s *server, name, summary string, run func(context.Context, *In) (Out, error)) {
	op := huma.Operation{OperationID: "lab-" + name, Method: http.MethodPost, Path: "/v1/lab/" + name, Summary: summary}
	huma.Register(s.api, op, func(ctx context.Context, in *struct{ Body In }) (*struct{ Body Out }, error) {
		out, err := run(ctx, &in.Body)
		if err != nil {
			return nil, problemOf(cmp.Or(ctx.Err(), err))
		}
		return &struct{ Body Out }{out}, nil
	})
}
