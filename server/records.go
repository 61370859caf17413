package server

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/encode"
)

type record struct {
	ID     string    `json:"id"`
	Vector []float32 `json:"vector" nullable:"false"`
	Meta   metadata  `json:"meta,omitempty"`
}

// byID names a record. The id is no part of the path, where clients and proxies rewrite dots and slashes.
type byID struct {
	ID string `json:"id" minLength:"1" doc:"The id of a stored record."`
}

const defaultPage = 100

type listRequest struct {
	filter
	Offset int `json:"offset,omitempty" minimum:"0" maximum:"1000000000000" doc:"How many records to pass over."`
	Limit  int `json:"limit,omitempty" minimum:"1" maximum:"1000" default:"100" doc:"The most records to return."`
}

type listing struct {
	Records []record `json:"records" nullable:"false"`
	Next    int      `json:"next,omitempty" doc:"The offset of the next page, if there is one."`
}

func (s *server) addRecords() {
	operate[byID, record](s, huma.Operation{
		OperationID: "get", Method: http.MethodGet, Path: "/v1/record", Summary: "Get a record",
	}, s.get)
	if _, ok := s.memory.(lister); ok {
		operate[listRequest, listing](s, huma.Operation{
			OperationID: "list", Method: http.MethodGet, Path: "/v1/records", Summary: "List records, oldest first",
		}, s.list)
	}
}

func (s *server) get(ctx context.Context, request *byID, b []byte) ([]byte, error) {
	r, err := s.memory.Get(ctx, request.ID)
	paths := screen{memory: s.memory}
	paths.hide(r.Meta)
	return encode.Record(b, r.ID, r.Vector, r.Meta), cmp.Or(err, paths.err)
}

func (s *server) list(ctx context.Context, request *listRequest, b []byte) ([]byte, error) {
	if err := s.check(ctx, request.filter); err != nil {
		return nil, err
	}
	b = append(b, `{"records":[`...)
	listed, paths := 0, screen{memory: s.memory}
	for r, err := range s.memory.(lister).Records(ctx, flymem.RecordsOptions{Where: request.Where, Params: request.Params, Skip: request.Offset}) {
		switch {
		case err != nil:
			return nil, err
		case listed == cmp.Or(request.Limit, defaultPage) || len(b) > maxAnswer/2:
			return append(strconv.AppendInt(append(b, `],"next":`...), int64(request.Offset+listed), 10), '}'), nil
		case listed > 0:
			b = append(b, ',')
		}
		if paths.hide(r.Meta); paths.err != nil {
			return nil, paths.err
		}
		b = encode.Record(b, r.ID, r.Vector, r.Meta)
		listed++
	}
	return append(b, "]}"...), nil
}
