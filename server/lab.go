package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// addLab registers one of the operations under /v1/lab/. Each builds a small model from its request,
// runs it once and keeps nothing, so it never touches the store. Its errors start with the field at fault.
func addLab[In, Out any](s *server, name, summary string, run func(context.Context, *In) (Out, error)) {
	op := huma.Operation{OperationID: "lab-" + name, Method: http.MethodPost, Path: "/v1/lab/" + name, Summary: summary}
	huma.Register(s.api, op, func(ctx context.Context, in *struct{ Body In }) (*struct{ Body Out }, error) {
		out, err := run(ctx, &in.Body)
		if err != nil {
			if field, cause, named := strings.Cut(err.Error(), ": "); named && ctx.Err() == nil {
				err = &fieldError{field, cause}
			}
			return nil, problemOf(err)
		}
		return &struct{ Body Out }{out}, nil
	})
}
