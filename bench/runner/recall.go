package main

import (
	"context"
	"encoding/binary"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/bench/internal/must"
)

// recall answers one cue at a time, and writes the vectors to Out as float32. The best pass counts.
func (r request) recall(ctx context.Context, memory *flymem.Memory, cues [][]float32) reply {
	runtime.GOMAXPROCS(1) // the garbage collector shares the one thread
	answers, options := make([]flymem.Answer, len(cues)), flymem.RecallOptions{Blend: r.Blend}
	out := reply{Seconds: math.Inf(1)}
	for range r.Passes {
		start := time.Now()
		for i, cue := range cues {
			answers[i] = must.Get(memory.Recall(ctx, cue, options))
		}
		out.Seconds = min(out.Seconds, time.Since(start).Seconds())
	}

	vectors := make([]byte, 4*len(cues)*len(cues[0])) // zeros where the status is unknown
	for i, answer := range answers {
		out.IDs, out.Statuses = append(out.IDs, answer.ID), append(out.Statuses, answer.Status)
		for j, value := range answer.Vector {
			binary.LittleEndian.PutUint32(vectors[4*(i*len(cues[0])+j):], math.Float32bits(value))
		}
	}
	must.Do(os.WriteFile(r.Out, vectors, 0o600))
	return out
}
