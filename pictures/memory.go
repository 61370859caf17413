package pictures

import (
	"context"
	"iter"

	"github.com/flymem/flymem"
)

// Reader is a *flymem.Memory, or the client of a cluster.
type Reader interface {
	Info() (flymem.Info, error)
	Get(ctx context.Context, id string) (flymem.Record, error)
	Records(ctx context.Context, options flymem.RecordsOptions) iter.Seq2[flymem.Record, error]
	RecallPictures(ctx context.Context, cues [][]float32, options flymem.RecallOptions) ([]flymem.Answer, error)
}

// Writer is the same, with its own type of batch.
type Writer[B Batch] interface {
	Reader
	Begin(ctx context.Context) (B, error)
}

// Batch has the methods of a *flymem.Batch that Add uses.
type Batch interface {
	Grow(records int)
	Put(record flymem.Record) error
	Delete(id string)
	SetLayout(layout flymem.Layout) error
	Commit() (flymem.Written, error)
	Abort()
}
