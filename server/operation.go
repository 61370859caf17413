package server

import (
	"context"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

const jsonType = "application/json"

// The values of headers that most answers have.
var inJSON, noStore, noSniff = []string{jsonType}, []string{"no-store"}, []string{"nosniff"}

var errLongAnswer = refusal(http.StatusUnprocessableEntity, "the answer is over the limit of %d MiB; ask for less at a time", maxAnswer>>20)

// operate registers an operation whose request is an In. It appends its answer, which Out describes,
// to a buffer.
func operate[In, Out any](s *server, op huma.Operation, answer func(ctx context.Context, request *In, b []byte) ([]byte, error)) {
	f := newForm[In]()
	f.describe(&op)
	s.document(&op, jsonType, s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Out](), true, ""))
	s.route(&op, func(c *call, r *http.Request) {
		var request In
		var b []byte
		buffer := buffers.Get().(*[]byte)
		err := f.readRequest(&request, r.URL.RawQuery, c.body)
		if err == nil {
			b, err = answer(&c.ctx, &request, *buffer)
		}
		s.reply(c, r, b, err)
		recycle(buffer, b)
	})
}

// document adds an operation to the OpenAPI document, with what it answers.
func (s *server) document(op *huma.Operation, mediaType string, schema *huma.Schema) {
	problem := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[huma.ErrorModel](), true, "")
	op.Responses = map[string]*huma.Response{
		"200":     {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}},
		"default": {Description: "Error", Content: map[string]*huma.MediaType{problemType: {Schema: problem}}},
	}
	s.api.OpenAPI().AddOperation(op)
}

// reply sends b as a line of JSON, or else the error.
func (s *server) reply(w http.ResponseWriter, r *http.Request, b []byte, err error) {
	if err == nil && len(b) > maxAnswer {
		err = errLongAnswer
	}
	if err != nil {
		s.fail(w, r, err)
		return
	}
	w.Header()["Content-Type"] = inJSON
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(b) + 1)}
	_, _ = w.Write(append(b, '\n')) // it fails only if the client has gone
}

// appendResults appends what a batch found, each under its place in the request. It stops once that is
// too long to be sent.
func appendResults[T any](b []byte, results []T, appendResult func([]byte, string, T) []byte) []byte {
	b = append(b, `{"results":[`...)
	for i := 0; i < len(results) && len(b) <= maxAnswer; i++ {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendResult(b, strconv.Itoa(i), results[i])
	}
	return append(b, "]}"...)
}
