// Package seam lets the cluster, the command line and Python reach inside a flymem.Memory, without those
// ways in being public. Package flymem sets every variable. It imports this one, so its own types appear
// here as any.
package seam

import (
	"context"

	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
)

// Near finds, among rows that are kept elsewhere, the k nearest to each of some scaled cues. It calls
// use once for each cue, perhaps for several at a time, with parts that hold at least those rows.
type Near func(ctx context.Context, cues [][]float32, k int, use func(i int, parts []*store.Part) error) error

var (
	// OpenUnindexed is flymem.Open for a caller that will neither search nor back up. It loads no index.
	OpenUnindexed func(dir string, options any) (memory any, err error)
	// Pin returns the current view of a *flymem.Memory, which the caller must release.
	Pin func(ctx context.Context, memory any) (*store.View, error)
	// Store returns the store of a *flymem.Memory.
	Store func(memory any) *store.Store
	// Filters returns what applies filters to it.
	Filters func(memory any) *filter.Cache
	// StoreBatch returns the store's side of a *flymem.Batch.
	StoreBatch func(batch any) *store.Batch
	// CheckPut refuses a vector that a *flymem.Batch would.
	CheckPut func(batch any, vector []float32) error

	// Sample returns the rows that recall measures its yardstick on. The sample of several parts'
	// samples is the sample of those parts.
	Sample func(parts []*store.Part) [][]float32
	// Measure makes a yardstick for rows kept elsewhere, which are like those of a *flymem.Memory.
	// Its Near must leave out the rows that fit a cue exactly.
	Measure func(ctx context.Context, memory any, sample [][]float32, blends bool, near Near) (yardstick any, err error)
	// Recall is RecallBatch over such rows. It returns []flymem.Answer.
	Recall func(ctx context.Context, memory, yardstick any, cues [][]float32, blend bool, near Near) (answers any, err error)

	// Suspects returns the rows that RecallPictures looks at closely for a cue.
	Suspects func(parts []*store.Part, shape store.Picture, cue []float32) []index.Neighbour
	// RecallPictures improves the []flymem.Answer of Recall, given a Near that finds Suspects.
	RecallPictures func(ctx context.Context, memory any, cues [][]float32, answers any, near Near) error
)
