package cli

import (
	"io"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/flymem/flymem"
)

// BenchmarkResults times, for each query at k = 10, finding its hits on all cores and writing them
// in each form. The rows lie in tight clusters, which makes finding about as quick as it gets.
func BenchmarkResults(b *testing.B) {
	for _, meta := range []bool{false, true} {
		b.Run("meta="+strconv.FormatBool(meta), func(b *testing.B) { benchmarkResults(b, meta) })
	}
}

func benchmarkResults(b *testing.B, meta bool) {
	const rows, dim, clusters, chunks = 20000, 784, 200, 50
	random := rand.New(rand.NewPCG(1, 2))
	records := make([]flymem.Record, rows+chunkRows)
	for i := range records {
		centre := rand.New(rand.NewPCG(3, uint64(i%clusters)))
		for range dim {
			records[i].Vector = append(records[i].Vector, float32(centre.IntN(224)+random.IntN(32)))
		}
		if meta {
			records[i].Meta = map[string]any{"year": 1900 + i%120, "title": "A title of some length " + strconv.Itoa(i)}
		}
	}
	memory := must(flymem.New(flymem.Options{}))
	defer func() { succeed(b, memory.Close()) }()
	succeed(b, memory.Put(b.Context(), records[:rows]...))
	succeed(b, memory.Settle(b.Context()))
	c := &chunk{records: records[rows:]}
	hits := must(memory.SearchBatch(b.Context(), c.vectors(), flymem.SearchOptions{}))
	perQuery := func(name string, work func(b *testing.B)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work(b)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chunks*chunkRows), "ns/query")
		})
	}
	perQuery("finding", func(b *testing.B) {
		for range chunks {
			must(memory.SearchBatch(b.Context(), c.vectors(), flymem.SearchOptions{}))
		}
	})
	for _, form := range strings.Fields("table --json .jsonl .csv .csv.gz .parquet .npy .png") {
		perQuery(form, func(b *testing.B) {
			a := &app{stdout: io.Discard, stderr: io.Discard, bar: &bar{}, json: form == "--json"}
			if form[0] == '.' {
				a.output = filepath.Join(b.TempDir(), "hits"+form)
			}
			succeed(b, a.writeHits(b.Context(), memory, flymem.DefaultK, func(out *results[[]flymem.Hit]) (err error) {
				for i := 0; i < chunks && err == nil; i++ {
					c.first = i * chunkRows
					err = out.write(b.Context(), c, hits)
				}
				return err
			}))
		})
	}
}
