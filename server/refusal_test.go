package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/server"
)

var badRequests = []struct{ path, body, detail string }{
	{"search", ``, "vector: is required"},
	{"search", `{"vector":null}`, "vector: is required"},
	{"search", `{"vector":[1,1],"top_k":3}`, "top_k: is no field of this request, which has accuracy, exact, k, params, vector, where, within"},
	{"search?kk=3", `{"vector":[1,1]}`, "kk: is no field"},
	{"search?k=3", `{"vector":[1,1],"k":4}`, "k: is given twice"},
	{"search?k=", `{"vector":[1,1]}`, "k: has no value"},
	{"search", `{"vector":[1,1],"k":0}`, "k: expected number >= 1"},
	{"search", `{"vector":[1,1],"k":10001}`, "k: expected number <= 10000"},
	{"search", `{"vector":[1,1],"k":1.5}`, "k: expected integer"},
	{"search", `{"vector":[1,1],"k":"3"}`, "k: expected integer"},
	{"search", `{"vector":[1,1],"accuracy":0}`, "accuracy: expected number > 0"},
	{"search", `{"vector":[1,1],"accuracy":NaN}`, "accuracy: expected a number"},
	{"search", `{"vector":[1,1],"k":nulls}`, "k: expected a number"},
	{"search", `{"params":[1],"vector":[1,1]}`, `params: expected an object, not "[1]"`},
	{"search?where=%ff", `{"vector":[1,1]}`, "where: the text is not UTF-8"},
	{"search", "\x93NUMBER", "vector: the npy file: "},
	{"search", `{"vector":[1,1],"exact":1}`, "exact: expected boolean"},
	{"search", `{"vector":[1,1],"within":-1}`, "within: within is -1"},
	{"search", `{"vector":[1,1],"where":{"n":1}}`, "where: expected a single value"},
	{"search", `{"vector":[1,1],"where":"n = 1"}`, "where: "},
	{"search", `{"vector":[1,1],"where":"n == 'a'"}`, "where: "},
	{"search", `{"vector":[1,1],"where":"n == $n"}`, "where: "},
	{"search", `{"vector":[]}`, "vector: vector has 0 dimensions"},
	{"search", `{"vector":[0,0]}`, "vector: all values are zero"},
	{"search", `{"vector":[1,null]}`, "vector: column 1 is NaN"},
	{"search", `{"vector":[1,1e39]}`, `vector[1]: "1e39" is too large for float32`},
	{"search", `{"vector":[1,"1"]}`, "vector[1]: expected a number"},
	{"search", `{"vector":[1 1]}`, "vector[0]: not valid JSON"},
	{"search", `{"vector":[1,,1]}`, "vector[1]: not valid JSON"},
	{"search", `{"vector":[[1,1]]}`, "vector[0]: expected a number"},
	{"search", `{"vector":"1,1"}`, "vector: illegal base64"},
	{"search", `{"vector":"AAAA"}`, "vector: its base64 holds 3 bytes"},
	{"search", inNPY([]float32{1, 1}, []float32{1, 1}), "vector: the npy file holds 2 rows"},
	{"search", inNPY([]float32{1, 1})[:30], "vector: the npy file: "},
	{"search/batch", strings.Replace(inNPY([]float32{1, 1}), "'fortran_order': False, 'shape': (1, 2)", "'fortran_order':True,'shape':(999999,2)", 1), "vectors: the npy file: the header claims"},
	{"search/batch", `{"vectors":[[1,1],[1]]}`, "vectors[1]: vector has 1 dimensions"},
	{"search/batch", `{"vectors":[[1,1],[1,true]]}`, "vectors[1][1]: expected a number"},
	{"search/batch", `{"vectors":[1,1]}`, "vectors[0]: expected a list of numbers"},
	{"recall", `{"vector":[null,null]}`, "vector: no value is known"},
	{"recall/batch", `{"vectors":[[1,null],[null,null]]}`, "vectors[1]: no value is known"},
	{"records", `{"records":[[1,1]]}`, "records[0]: expected an object"},
	{"records", `{"records":[{"id":"a"}]}`, "records[0].vector: is required"},
	{"records", `{"records":[{"id":7,"vector":[1,1]}]}`, "records[0].id: expected string"},
	{"records", `{"records":[{"id":"","vector":[1,1]}]}`, "records[0].id: expected length >= 1"},
	{"records", "{\"records\":[{\"id\":\"\xff\",\"vector\":[1,1]}]}", "records[0].id: the text is not UTF-8"},
	{"records", `{"records":[{"vector":[1,1],"meta":{"a":{"b":1}}}]}`, "records[0].meta.a: expected text"},
	{"records", `{"records":[{"vector":[1,1],"meta":{"a":[1]}}]}`, `records[0].meta: metadata field "a"`},
	{"records", `{"records":[{"vector":[1,1],"meta":{"a":{"$time":"noon"}}}]}`, "records[0].meta.a: expected an RFC 3339 time"},
	{"records", `{"records":[{"vector":[1,1],"meta":{"a":18446744073709551616}}]}`, `records[0].meta.a: "18446744073709551616" is not an integer of 64 bits`},
	{"delete", `{}`, "ids: give either ids or where"},
	{"delete", `{"where":""}`, "ids: give either ids or where"},
	{"delete", `{"ids":[],"where":"n > 0"}`, "ids: give either ids or where"},
	{"delete", `{"ids":["0",1]}`, "ids[1]: expected a string"},
}

func TestErrorsNameTheField(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.Cosine, onALine(3)...), server.Options{})
	for _, c := range badRequests {
		site.refuses("POST /v1/"+c.path, c.body, 422, c.detail)
	}
	for _, body := range []string{`[1,1]`, `{"vector":[1,1]`, `{"vector":[1,1]} {}`, `{'vector':[1,1]}`, "k=3", `{"k":}`, `{"k":`, `{"k"`, `{"vectors":[[1`, `{"params":{"a":`, strings.Repeat(`{"a":`, 1000)} {
		site.refuses("POST /v1/search", body, 400, "the body is not a JSON object")
	}
	site.refuses("GET /v1/record?id=50%", "", 400, "the query string is not valid")
	site.expect("GET /v1/info", "", `{"count":3,"dim":2,"metric":"cosine","read_only":false}`)
}

func TestARefusalIsKnownByItsTypeAndNotItsWords(t *testing.T) {
	typed := fmt.Errorf("shard 2: %w", &flymem.FieldError{Field: "id", Err: errors.New("will not do")})
	siteOf(t, failingMemory{err: typed}, server.Options{}).refuses("GET /v1/record?id=a", "", 422, "id: will not do")
	worded := errors.New("open /private/where: vector has 2 dimensions")
	siteOf(t, failingMemory{err: worded}, server.Options{}).refuses("GET /v1/record?id=a", "", 500, "the request failed")
}

func FuzzRequest(f *testing.F) {
	for _, c := range badRequests {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		site := siteOf(t, memoryWith(t, flymem.Cosine, onALine(3)...), server.Options{})
		for _, path := range []string{"search", "search/batch", "recall", "recall/batch", "records", "delete"} {
			if w := site.call("POST /v1/"+path, body); w.Code >= 500 {
				t.Errorf("%s: %s %s", path, w.Body, site.log)
			}
		}
	})
}

// spaces never end.
type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(" ", min(len(p), 1<<16))), nil
}

func TestLimits(t *testing.T) {
	site := siteOf(t, memoryWith(t, flymem.L2, onALine(30)...), server.Options{})
	list := func(item string, n int) string {
		return "[" + strings.Join(slices.Repeat([]string{item}, n), ",") + "]"
	}
	site.ok("POST /v1/search/batch", `{"vectors":`+list("[1,1]", 10_000)+`}`)
	site.ok("POST /v1/search/batch", `{"within":8,"vectors":`+list("[1,1]", 10_000)+`}`)
	for _, c := range []struct{ path, body, detail string }{
		{"search/batch", `{"vectors":` + list("[1,1]", 10_001) + `}`, "vectors: is over the limit of 10000"},
		{"records", inNPY(slices.Repeat([][]float32{{1, 1}}, 10_001)...), "records: is over the limit of 10000"},
		{"search/batch", `{"k":11,"vectors":` + list("[1,1]", 10_000) + `}`, "k: 11 hits for each of 10000 queries are over the limit"},
		{"search/batch", `{"within":9,"vectors":` + list("[1,1]", 10_000) + `}`, "within: a query has over 10 hits"},
		{"search", `{"vector":` + list("1", flymem.MaxDim+1) + `}`, "vector: is over the limit"},
		{"search", `{"vector":[1,1],"params":{"a":` + list("1", 100_001) + `}}`, "params.a: is over the limit"},
		{"records", `{"records":[{"vector":[1,1],"id":"` + strings.Repeat("a", 4097) + `"}]}`, "records[0].id: id has 4097 bytes"},
		{"records", `{"records":[{"vector":[1,1],"meta":{"a":"` + strings.Repeat("a", 1<<20) + `"}}]}`, "records[0].meta: metadata takes"},
	} {
		site.refuses("POST /v1/"+c.path, c.body, 422, c.detail)
	}
	for _, announced := range []int64{1 << 40, -1} {
		r := requestOf("POST /v1/search", spaces{})
		if r.ContentLength = announced; site.serve(r).Code != http.StatusRequestEntityTooLarge {
			t.Errorf("an endless body, announced as %d bytes, was not too large", announced)
		}
	}
	unannounced := io.MultiReader(io.LimitReader(spaces{}, 1<<20), strings.NewReader(`{"vector":[1,1]}`))
	if w := site.serve(requestOf("POST /v1/search", unannounced)); w.Code != http.StatusOK {
		t.Error(w.Body)
	}
}

// spendthrift stands for a Memory whose results hold 1 MiB of metadata each.
type spendthrift struct {
	server.Memory
	built *int
}

func (m spendthrift) RecallBatch(ctx context.Context, cues [][]float32, _ flymem.RecallOptions) ([]flymem.Answer, error) {
	for range cues {
		if err := allowance.Of(ctx).Spend(1 << 20); err != nil {
			return nil, err
		}
		*m.built++
	}
	return nil, nil
}

func TestALongAnswerIsGivenUpAsItGrows(t *testing.T) {
	memory := spendthrift{built: new(0)}
	w := siteOf(t, memory, server.Options{}).call("POST /v1/recall/batch", inNPY(slices.Repeat([][]float32{{1, 1}}, 10_000)...))
	if w.Code != 422 || !strings.Contains(w.Body.String(), "over the limit of 256 MiB") || *memory.built != 256 {
		t.Errorf("after %d MiB: %d %s", *memory.built, w.Code, w.Body)
	}
}

// failingMemory fails to get.
type failingMemory struct {
	server.Memory
	err error
}

func (m failingMemory) Get(context.Context, string) (flymem.Record, error) {
	return flymem.Record{}, m.err
}

type passingError struct{ error }

func (passingError) Temporary() bool { return true }

func TestFailuresAreLoggedAndNameNoFile(t *testing.T) {
	const file = "/private/notes.fly"
	for status, err := range map[int]error{
		500: fmt.Errorf("%s: %w: record %q", file, flymem.ErrDamaged, ": where: x"),
		503: passingError{errors.New(file)},
		507: &fs.PathError{Op: "write", Path: file, Err: syscall.ENOSPC},
	} {
		site := siteOf(t, failingMemory{err: err}, server.Options{})
		if w := site.call("GET /v1/record?id=a", ""); w.Code != status || strings.Contains(w.Body.String(), file) || !strings.Contains(site.log.String(), file) {
			t.Errorf("%v gave %d %s, and the log %q", err, w.Code, w.Body, site.log)
		}
	}
}
