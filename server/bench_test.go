package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/server"
)

// BenchmarkSearch times the handler, over a store so small that the search hardly counts.
func BenchmarkSearch(b *testing.B) {
	site := siteOf(b, memoryWith(b, flymem.L2), server.Options{})
	site.ok("POST /v1/records", inNPY(normalRows(1, 10, 384)...))
	// Many queries, lest the processor learn the digits of one.
	bodies := map[string][]string{}
	for _, query := range normalRows(2, 500, 384) {
		long := make([]float64, len(query))
		for i := range query {
			query[i] /= 20
			long[i] = float64(query[i])
		}
		for name, vector := range map[string]string{"base64": inBase64(query), "float32": inJSON(query), "float64": inJSON(long)} {
			bodies[name] = append(bodies[name], `{"vector":`+vector+`,"accuracy":0.95}`)
		}
		bodies["npy"] = append(bodies["npy"], inNPY(query))
	}
	for _, name := range []string{"base64", "npy", "float32", "float64"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				r := sure(http.NewRequest(http.MethodPost, "http://localhost/v1/search", strings.NewReader(bodies[name][i%500])))
				if w := site.serve(r); w.Code != http.StatusOK {
					b.Fatal(w.Body)
				}
			}
		})
	}
}
