package server

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

type info struct {
	Count    int           `json:"count" doc:"The number of records."`
	Dim      int           `json:"dim" doc:"The length of each vector, or 0 until a record decides it."`
	Metric   string        `json:"metric" enum:"l2,cosine,dot"`
	Model    string        `json:"model,omitempty" doc:"A label for where the vectors came from."`
	Columns  []string      `json:"columns,omitempty" nullable:"false" doc:"The name of each value, if the vectors came from a table."`
	Scale    string        `json:"scale,omitempty" enum:"standard" doc:"Given if the columns are standardised."`
	Scales   []columnScale `json:"scales,omitempty" nullable:"false" doc:"Then a value x counts in distances as (x - offset) / unit."`
	Picture  *picture      `json:"picture,omitempty" doc:"The shape of the vectors, if they came from pictures."`
	ReadOnly bool          `json:"read_only" doc:"Whether writes are refused."`
}

type columnScale struct {
	Offset float64 `json:"offset"`
	Unit   float64 `json:"unit"`
}

type picture struct {
	Width    int `json:"width"`
	Height   int `json:"height"`
	Channels int `json:"channels"`
}

func (s *server) addInfo() {
	operate[struct{}, info](s, huma.Operation{
		OperationID: "info", Method: http.MethodGet, Path: "/v1/info", Summary: "Describe the store",
	}, s.info)
}

func (s *server) info(context.Context, *struct{}, []byte) ([]byte, error) {
	i, err := s.memory.Info()
	if err != nil {
		return nil, err
	}
	answer := info{Count: i.Count, Dim: i.Dim, Metric: string(i.Metric), Model: i.Model, Columns: i.Layout.Columns, ReadOnly: s.options.ReadOnly}
	for _, scale := range i.Scales {
		answer.Scale, answer.Scales = "standard", append(answer.Scales, columnScale(scale))
	}
	if p := i.Layout.Picture; p.Width > 0 {
		answer.Picture = &picture{p.Width, p.Height, p.Channels}
	}
	return json.Marshal(answer)
}
