package server

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// operate registers an operation whose request is an In, from the query string of a GET and else from
// the body. It appends its answer, which Out describes, to a buffer.
func operate[In, Out any](s *server, op huma.Operation, answer func(ctx context.Context, in *In, b []byte) ([]byte, error)) {
	schemas := s.api.OpenAPI().Components.Schemas
	op.Responses = map[string]*huma.Response{"200": {Description: "Done", Content: map[string]*huma.MediaType{
		"application/json": {Schema: schemas.Schema(reflect.TypeFor[Out](), true, "")},
	}}}
	s.api.OpenAPI().AddOperation(&op)
	s.api.Adapter().Handle(&op, func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		var in In
		var b []byte
		err := read(r, &in)
		if err == nil {
			b, err = answer(r.Context(), &in, nil)
		}
		if err != nil {
			p := problemOf(err)
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(p.Status)
			_ = json.NewEncoder(w).Encode(p) // the client has gone
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(b, '\n')) // likewise
	})
}

func read(r *http.Request, in any) error {
	if r.Method != http.MethodGet {
		return json.NewDecoder(r.Body).Decode(in)
	}
	fields := map[string]any{}
	for name, values := range r.URL.Query() {
		if fields[name] = json.RawMessage(values[0]); name == "id" || name == "where" {
			fields[name] = values[0]
		}
	}
	object, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(object, in)
}
