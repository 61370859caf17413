package server

import (
	"cmp"
	"context"
	"fmt"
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

type searchRequest struct {
	Vector vector `json:"vector"`
	searchOptions
}

type searchBatchRequest struct {
	Vectors vectors `json:"vectors"`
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

type batchHits struct {
	Results []hits `json:"results" nullable:"false"`
}

func (s *server) addSearch() {
	operate[searchRequest, hits](s, huma.Operation{
		OperationID: "search", Method: http.MethodPost, Path: "/v1/search", Summary: "Find the records nearest to a vector",
	}, s.search)
	operate[searchBatchRequest, batchHits](s, huma.Operation{
		OperationID: "search-batch", Method: http.MethodPost, Path: "/v1/search/batch", Summary: "Search for many vectors, on all cores",
	}, s.searchBatch)
	operate[neighboursRequest, hits](s, huma.Operation{
		OperationID: "neighbours", Method: http.MethodGet, Path: "/v1/neighbours", Summary: "Find the other records nearest to a stored one",
	}, s.neighbours)
}

// prepare checks the options for so many queries. Where they ask for all hits within a distance, it
// asks for one more than may be sent, so that tooMany can tell.
func (s *server) prepare(ctx context.Context, o *searchOptions, queries int) (flymem.SearchOptions, error) {
	options := flymem.SearchOptions{K: cmp.Or(o.K, flymem.DefaultK), Accuracy: o.Accuracy, Exact: o.Exact, Within: o.Within, Where: o.Where, Params: o.Params}
	if most := maxHits / max(queries, 1); o.wantsAll() {
		options.K = most + 1
	} else if options.K > most {
		return options, inField("k", fmt.Errorf("%d hits for each of %d queries are over the limit of %d in all", options.K, queries, maxHits))
	}
	return options, s.check(ctx, o.filter)
}

func (o *searchOptions) wantsAll() bool { return o.Within != nil && o.K == 0 }

// tooMany refuses to pass off some of the hits within a distance as all of them.
func (o *searchOptions) tooMany(k int, found ...[]flymem.Hit) error {
	if o.wantsAll() && slices.ContainsFunc(found, func(hits []flymem.Hit) bool { return len(hits) >= k }) {
		return inField("within", fmt.Errorf("a query has over %d hits, the limit for this many queries; give k for the nearest of them", k-1))
	}
	return nil
}

func (s *server) search(ctx context.Context, request *searchRequest, b []byte) ([]byte, error) {
	options, err := s.prepare(ctx, &request.searchOptions, 1)
	if err != nil {
		return nil, err
	}
	found, err := s.memory.Search(ctx, request.Vector, options)
	if err = cmp.Or(err, request.tooMany(options.K, found), s.hideInHits(found)); err != nil {
		return nil, err
	}
	return result.Hits(b, "0", found), nil
}

func (s *server) searchBatch(ctx context.Context, request *searchBatchRequest, b []byte) ([]byte, error) {
	options, err := s.prepare(ctx, &request.searchOptions, len(request.Vectors))
	if err != nil {
		return nil, err
	}
	found, err := s.memory.SearchBatch(ctx, request.Vectors, options)
	if err = cmp.Or(inRow("vectors", err), request.tooMany(options.K, found...), s.hideInHits(found...)); err != nil {
		return nil, err
	}
	return appendResults(b, found, result.Hits), nil
}

func (s *server) neighbours(ctx context.Context, request *neighboursRequest, b []byte) ([]byte, error) {
	options, err := s.prepare(ctx, &request.searchOptions, 1)
	if err != nil {
		return nil, err
	}
	record, err := s.memory.Get(ctx, request.ID)
	if err != nil {
		return nil, err
	}
	k := options.K
	options.K++ // for the record itself
	found, err := s.memory.Search(ctx, record.Vector, options)
	found = slices.DeleteFunc(found, func(h flymem.Hit) bool { return h.ID == record.ID })
	if err = cmp.Or(err, request.tooMany(k, found), s.hideInHits(found)); err != nil {
		return nil, err
	}
	return result.Hits(b, record.ID, found[:min(k, len(found))]), nil
}
