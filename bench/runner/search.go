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
)

// search writes the ids found to Out, as int32.
func (r request) search(ctx context.Context, memory *flymem.Memory, queries [][]float32) (reply, error) {
	runtime.GC()                               // so that hits reuse the memory of the last ones, as in a long run and in the peers
	runtime.GOMAXPROCS(max(r.BatchThreads, 1)) // the garbage collector gets no thread of its own
	start := time.Now()
	found, err := r.answer(ctx, memory, queries)
	if err != nil {
		return reply{}, err
	}
	seconds := time.Since(start).Seconds()

	var ids []byte
	for _, hit := range slices.Concat(found...) {
		row, err := strconv.Atoi(hit.ID)
		if err != nil {
			return reply{}, err
		}
		ids = binary.LittleEndian.AppendUint32(ids, uint32(row))
	}
	return reply{Seconds: seconds}, os.WriteFile(r.Out, ids, 0o600)
}

func (r request) answer(ctx context.Context, memory *flymem.Memory, queries [][]float32) (found [][]flymem.Hit, err error) {
	options := flymem.SearchOptions{K: r.K, Accuracy: r.Accuracy}
	if r.BatchThreads > 0 {
		return memory.SearchBatch(ctx, queries, options)
	}
	found = make([][]flymem.Hit, len(queries))
	for i := 0; i < len(queries) && err == nil; i++ {
		found[i], err = memory.Search(ctx, queries[i], options)
	}
	return found, err
}
