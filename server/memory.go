package server

import (
	"context"
	"iter"

	"github.com/flymem/flymem"
)

// Memory is what a server needs of the records behind it. Each method is that of [flymem.Memory].
//
// Further methods of flymem.Memory are used if they are there:
//
//   - Records, to list records
//   - DeleteWhere, to delete by filter
//   - Backup, to download a copy
//   - Begin, to give numbers to records that are put without an id
//   - CheckWhere, to refuse a filter on a field that no record has
//
// A [flymem.FieldError] or a [flymem.RowError] is answered with status 422, and an error that has a
// method Temporary, which reports true, with 503.
type Memory interface {
	Info() (flymem.Info, error)
	Get(ctx context.Context, id string) (flymem.Record, error)
	Put(ctx context.Context, records ...flymem.Record) error
	Delete(ctx context.Context, ids ...string) (int, error)
	Search(ctx context.Context, query []float32, options flymem.SearchOptions) ([]flymem.Hit, error)
	SearchBatch(ctx context.Context, queries [][]float32, options flymem.SearchOptions) ([][]flymem.Hit, error)
	Recall(ctx context.Context, cue []float32, options flymem.RecallOptions) (flymem.Answer, error)
	RecallBatch(ctx context.Context, cues [][]float32, options flymem.RecallOptions) ([]flymem.Answer, error)
}

type lister interface {
	Records(ctx context.Context, options flymem.RecordsOptions) iter.Seq2[flymem.Record, error]
}

type filterChecker interface {
	CheckWhere(ctx context.Context, where string, params map[string]any) error
}

type filterDeleter interface {
	DeleteWhere(ctx context.Context, where string, params map[string]any) (int, error)
}

type batcher interface {
	Begin(ctx context.Context) (*flymem.Batch, error)
}

type backer interface {
	Backup(ctx context.Context, dest string) error
}
