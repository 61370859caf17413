package server_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/server"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A testSite calls a handler without a socket.
type testSite struct {
	t       testing.TB
	handler http.Handler
	log     *bytes.Buffer
}

func siteOf(t testing.TB, memory server.Memory, options server.Options) testSite {
	log := new(bytes.Buffer)
	options.Log = slog.New(slog.NewTextHandler(log, nil))
	return testSite{t, server.New(memory, options), log}
}

// memoryWith returns a memory in RAM.
func memoryWith(t testing.TB, metric flymem.Metric, records ...flymem.Record) *flymem.Memory {
	memory := sure(flymem.New(flymem.Options{Metric: metric}))
	t.Cleanup(func() { sure(0, memory.Close()) })
	sure(0, memory.Put(t.Context(), records...))
	return memory
}

// onALine returns records "0", "1" and so on, each at (n, 1) with n as its metadata.
func onALine(count int) (records []flymem.Record) {
	for n := range count {
		records = append(records, flymem.Record{Vector: []float32{float32(n), 1}, Meta: map[string]any{"n": n}})
	}
	return records
}

func normalRows(seed uint64, count, dim int) [][]float32 {
	random, rows := rand.New(rand.NewPCG(seed, 0)), make([][]float32, count)
	for i := range rows {
		for range dim {
			rows[i] = append(rows[i], float32(random.NormFloat64()))
		}
	}
	return rows
}

func inBase64(vector []float32) string {
	return `"` + base64.StdEncoding.EncodeToString(raw.Bytes(vector)) + `"`
}

func inNPY(rows ...[]float32) string {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d)}\n", len(rows), len(rows[0]))
	file := append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...)
	for _, row := range rows {
		file = append(file, raw.Bytes(row)...)
	}
	return string(file)
}

func inJSON(value any) string { return string(sure(json.Marshal(value))) }

// requestOf reads "POST /path", and headers as "Name: value".
func requestOf(line string, body io.Reader, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, "http://127.0.0.1:3596"+target, body)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Set(name, value)
		}
	}
	return r
}

func (s testSite) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s testSite) call(line, body string, headers ...string) *httptest.ResponseRecorder {
	return s.serve(requestOf(line, strings.NewReader(body), headers...))
}

// ok returns the answer to a request that must succeed.
func (s testSite) ok(line, body string) string {
	s.t.Helper()
	w := s.call(line, body)
	if w.Code != http.StatusOK {
		s.t.Fatalf("%s %.200s: %d %s", line, body, w.Code, w.Body)
	}
	return strings.TrimSuffix(w.Body.String(), "\n")
}

func (s testSite) expect(line, body, want string) {
	s.t.Helper()
	if got := s.ok(line, body); got != want {
		s.t.Errorf("%s %.200s\n got %s\nwant %s", line, body, got, want)
	}
}

// refuses requires a problem of that status, whose detail starts as given.
func (s testSite) refuses(line, body string, status int, detail string, headers ...string) http.Header {
	s.t.Helper()
	w := s.call(line, body, headers...)
	var problem struct {
		Status int
		Detail string
		Errors []struct{ Location, Message string }
	}
	err := json.Unmarshal(w.Body.Bytes(), &problem)
	placed := status != http.StatusUnprocessableEntity || len(problem.Errors) == 1 && problem.Detail == problem.Errors[0].Location+": "+problem.Errors[0].Message
	if err != nil || w.Code != status || problem.Status != status || !strings.HasPrefix(problem.Detail, detail) || !placed {
		s.t.Errorf("%s %.200q %q\n got %d %.400s\nwant %d %s", line, body, headers, w.Code, w.Body, status, detail)
	}
	return w.Header()
}
