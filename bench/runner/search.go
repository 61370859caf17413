package main

import (
	"context"
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
)

// search writes the ids found to Out, as int32.
func (r request) search(ctx context.Context, memory *flymem.Memory, queries [][]float32) reply {
	runtime.GC()                               // so that hits reuse the memory of the last ones, as in a long run and in the peers
	runtime.GOMAXPROCS(max(r.BatchThreads, 1)) // the garbage collector gets no thread of its own
	start := time.Now()
	found := r.answer(ctx, memory, queries)
	seconds := time.Since(start).Seconds()

	var ids []byte
	for _, hit := range slices.Concat(found...) {
		ids = binary.LittleEndian.AppendUint32(ids, uint32(must.Get(strconv.Atoi(hit.ID))))
	}
	must.Do(os.WriteFile(r.Out, ids, 0o600))
	return reply{Seconds: seconds}
}

func (r request) answer(ctx context.Context, memory *flymem.Memory, queries [][]float32) [][]flymem.Hit {
	options := flymem.SearchOptions{K: r.K, Accuracy: r.Accuracy}
	if r.BatchThreads > 0 {
		return must.Get(memory.SearchBatch(ctx, queries, options))
	}
	found := make([][]flymem.Hit, len(queries))
	for i, query := range queries {
		found[i] = must.Get(memory.Search(ctx, query, options))
	}
	return found
}
