package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/result"
)

type searchOptions struct {
	K        int      `json:"k,omitempty" minimum:"1" maximum:"10000" doc:"The most hits for a query. Unless given it is 10 or, with within, all."`
	Accuracy float64  `json:"accuracy,omitempty" exclusiveMinimum:"0" maximum:"1" default:"0.99" doc:"The share of the true nearest to find, on average. Lower is faster."`
	Exact    bool     `json:"exact,omitempty" doc:"Compare with every record instead of using the index."`
	Within   *float64 `json:"within,omitempty" doc:"Only records within this distance."`
	filter
}

func (o *searchOptions) options() flymem.SearchOptions {
	return flymem.SearchOptions{K: o.K, Accuracy: o.Accuracy, Exact: o.Exact, Within: o.Within, Where: o.Where, Params: o.Params}
}

type searchRequest struct {
	Vector vector `json:"vector"`
	searchOptions
}

type neighboursRequest struct {
	byID
	searchOptions
}

type hit struct {
	ID       string   `json:"id"`
	Distance float64  `json:"distance"`
	Meta     metadata `json:"meta,omitempty"`
}

type hits struct {
	Query string `json:"query" doc:"The query's place in the request, from 0, or the id of the record asked about."`
	Hits  []hit  `json:"hits" nullable:"false" doc:"Nearest first."`
}

func (s *server) addSearch() {
	operate[searchRequest, hits](s, huma.Operation{
		OperationID: "search", Method: http.MethodPost, Path: "/v1/search", Summary: "Find the records nearest to a vector",
	}, s.search)
	operate[neighboursRequest, hits](s, huma.Operation{
		OperationID: "neighbours", Method: http.MethodGet, Path: "/v1/neighbours", Summary: "Find the other records nearest to a stored one",
	}, s.neighbours)
}

func (s *server) search(ctx context.Context, in *searchRequest, b []byte) ([]byte, error) {
	if err := s.check(ctx, in.filter); err != nil {
		return nil, err
	}
	found, err := s.memory.Search(ctx, in.Vector, in.options())
	return result.Hits(b, "0", found), err
}

func (s *server) neighbours(ctx context.Context, in *neighboursRequest, b []byte) ([]byte, error) {
	r, err := s.memory.Get(ctx, in.ID)
	if err = cmp.Or(err, s.check(ctx, in.filter)); err != nil {
		return nil, err
	}
	options := in.options()
	k := min(cmp.Or(in.K, flymem.DefaultK), maxK)
	options.K = k + 1
	found, err := s.memory.Search(ctx, r.Vector, options)
	found = slices.DeleteFunc(found, func(h flymem.Hit) bool { return h.ID == in.ID })
	return result.Hits(b, in.ID, found[:min(k, len(found))]), err
}
