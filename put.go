package flymem

import (
	"context"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/store"
)

// Record is what a Memory stores.
type Record struct {
	// ID is UTF-8 text of up to 4,096 bytes. A record without one gets the store's next unused
	// number, from "0".
	ID string
	// Vector has finite values, as many as every other in the store.
	Vector []float32
	// Meta holds strings, booleans, integers, finite floats, times and lists of strings, up to
	// 1 MiB in all. They come back as string, bool, int64, float64, time.Time and []string.
	Meta map[string]any
}

// Put stores records, each in place of any other with its id. They are stored all together or not
// at all, are on disk when Put returns, and can be found at once. A bad record gives a *RowError.
func (m *Memory) Put(ctx context.Context, records ...Record) error {
	batch, err := m.Begin(ctx)
	if err != nil {
		return err
	}
	defer batch.Abort()
	batch.Grow(len(records))
	for row, record := range records {
		if err := batch.Put(record); err != nil {
			if batch.batch.Err() != nil { // not the record's fault
				return err
			}
			return &RowError{Row: row, Err: err}
		}
	}
	_, err = batch.Commit()
	return err
}

// Batch is a list of puts and deletes that take effect in order, and all together or not at all.
// A large one streams to disk, so it need not fit in memory.
// It must end with Commit or Abort, and is not safe for concurrent use.
type Batch struct {
	memory *Memory
	batch  *store.Batch
}

// Written says what a Batch did.
type Written struct {
	Added, Replaced, Deleted int
	// Numbers are what the records without an id were given, in order. The id is the number in decimal.
	Numbers []uint64
}

// Begin starts a Batch, which fails if ctx ends before it is committed.
func (m *Memory) Begin(ctx context.Context) (*Batch, error) {
	batch, err := m.store.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return &Batch{m, batch}, nil
}

// Grow hints that this many more records will be put.
func (b *Batch) Grow(records int) { b.batch.Grow(records) }

// Put adds a copy of a record. One that is refused leaves the batch as it was.
func (b *Batch) Put(record Record) error {
	if err := b.check(record.Vector); err != nil {
		return err
	}
	return b.batch.Put(record.ID, record.Vector, record.Meta)
}

func (b *Batch) check(vector []float32) error {
	if err := b.memory.checkVector(vector, b.batch.Dim()); err != nil {
		return err
	}
	if b.memory.metric == Cosine { // scaling may round all its values to zero
		if scales := b.batch.Scales(); scales != nil && kernel.SumSquares(scales.Apply(vector)) == 0 {
			return errNoDirection
		}
	}
	return nil
}

// Delete adds the removal of the record with this id, if there is one by then.
func (b *Batch) Delete(id string) { b.batch.Delete(id) }

// Commit applies the batch, indexing its records first if they are many, and ends it.
func (b *Batch) Commit() (Written, error) {
	result, err := b.batch.Commit()
	return Written{result.Added, result.Replaced, result.Deleted, result.AutoIDs}, err
}

// Abort ends the batch with nothing stored. After Commit it does nothing, so it can be deferred.
func (b *Batch) Abort() { b.batch.Abort() }
