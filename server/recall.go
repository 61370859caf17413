package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/result"
)

type recallOptions struct {
	Blend bool `json:"blend,omitempty" doc:"Keep the known values, and fill the others from nearby records."`
	Exact bool `json:"exact,omitempty" doc:"Compare with every record instead of using the index."`
	filter
}

func (o *recallOptions) options() flymem.RecallOptions {
	return flymem.RecallOptions{Blend: o.Blend, Exact: o.Exact, Where: o.Where, Params: o.Params}
}

type recallRequest struct {
	Vector vector `json:"vector"`
	recallOptions
}

type recallBatchRequest struct {
	Vectors vectors `json:"vectors"`
	recallOptions
}

type answer struct {
	Cue      string    `json:"cue" doc:"The cue's place in the request, from 0."`
	Status   string    `json:"status" enum:"match,ambiguous,unknown"`
	ID       string    `json:"id,omitempty" doc:"The nearest record, unless the status is unknown."`
	Distance *float64  `json:"distance" doc:"Over the known values. It is null if there is no record."`
	Margin   *float64  `json:"margin" doc:"The second nearest distance over the nearest. It is null if that is infinite."`
	Rivals   []hit     `json:"rivals,omitempty" nullable:"false" doc:"Records that fit about as well, if the status is ambiguous."`
	Vector   []float32 `json:"vector,omitempty" nullable:"false" doc:"The record's vector, or the blend."`
	Meta     metadata  `json:"meta,omitempty"`
}

type batchAnswers struct {
	Results []answer `json:"results" nullable:"false"`
}

func (s *server) addRecall() {
	operate[recallRequest, answer](s, huma.Operation{
		OperationID: "recall", Method: http.MethodPost, Path: "/v1/recall", Summary: "Restore a record from a partial or noisy cue",
	}, s.recall)
	operate[recallBatchRequest, batchAnswers](s, huma.Operation{
		OperationID: "recall-batch", Method: http.MethodPost, Path: "/v1/recall/batch", Summary: "Recall from many cues, on all cores",
	}, s.recallBatch)
}

func (s *server) recall(ctx context.Context, request *recallRequest, b []byte) ([]byte, error) {
	if err := s.check(ctx, request.filter); err != nil {
		return nil, err
	}
	recalled, err := s.memory.Recall(ctx, request.Vector, request.options())
	if err = cmp.Or(err, s.hideInAnswers(recalled)); err != nil {
		return nil, err
	}
	return result.Answer(b, "0", recalled), nil
}

func (s *server) recallBatch(ctx context.Context, request *recallBatchRequest, b []byte) ([]byte, error) {
	if err := s.check(ctx, request.filter); err != nil {
		return nil, err
	}
	recalled, err := s.memory.RecallBatch(ctx, request.Vectors, request.options())
	if err = cmp.Or(inRow("vectors", err), s.hideInAnswers(recalled...)); err != nil {
		return nil, err
	}
	return appendResults(b, recalled, result.Answer), nil
}
