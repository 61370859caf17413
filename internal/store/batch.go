package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
)

var errBatchEnded = errors.New("batch has been committed or aborted")

// Batch is a list of puts and deletes that take effect in order, and all together or not at all.
// It must end with Commit or Abort. Many may be open at once, but one is not safe for concurrent use.
type Batch struct {
	builder     builder
	scales      Scales // of Recipe
	deletesSize int
	id, meta    []byte // scratch
	err         error  // once set, the batch can do no more
}

// Result says what a batch did, counted as if each put and delete had been committed alone.
type Result struct {
	Added, Replaced, Deleted int
	// AutoIDs are the numbers given to the rows that were put without an id, in order.
	// Each row's id is its number in decimal.
	AutoIDs []uint64
}

// Begin starts a batch, which fails if ctx ends before it is committed.
func (s *Store) Begin(ctx context.Context) (*Batch, error) {
	v := s.view.Load()
	switch {
	case v == nil || s.running.Err() != nil:
		return nil, ErrClosed
	case s.readOnly:
		return nil, ErrReadOnly
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	settings := v.Settings()
	c := newChange(settings.Dim)
	c.began = &settings.Recipe
	return &Batch{builder: builder{change: c, ctx: ctx, store: s}, scales: c.began.Scales()}, nil
}

// BeginAlone is Begin, but no other batch takes effect until this one ends.
// It does not wait for a large one that is still being written or indexed.
func (s *Store) BeginAlone(ctx context.Context) (*Batch, error) {
	if err := s.commits.Acquire(ctx, allCommits); err != nil {
		return nil, err
	}
	b, err := s.Begin(ctx)
	if err != nil {
		s.commits.Release(allCommits)
		return nil, err
	}
	b.builder.alone = true
	return b, nil
}

// Err returns why the batch can do no more, as opposed to having refused one record.
func (b *Batch) Err() error { return b.err }

// Dim returns the length that the batch's vectors must have, or 0 if none has decided it.
func (b *Batch) Dim() int {
	if b.err != nil {
		return 0
	}
	return cmp.Or(b.builder.dim, len(b.scales))
}

// Recipe returns the one that the batch will leave the store with. The caller must not change its columns.
func (b *Batch) Recipe() Recipe {
	if b.err != nil {
		return Recipe{}
	}
	return *cmp.Or(b.builder.recipe, b.builder.began)
}

// Scales returns those of Recipe.
func (b *Batch) Scales() Scales { return b.scales }

// Grow hints that this many more rows will be put.
func (b *Batch) Grow(rows int) {
	if b.err == nil {
		b.builder.expect(rows)
	}
}

// Put adds a copy of a record, scaled as the recipe says, in place of any other with its id. If id is
// empty, Commit gives the record the store's next number that is neither stored nor named anywhere in the batch.
//
// A metadata value is a string, bool, integer, finite float, time.Time, or []string or []any of strings.
// A nil value means that the field is absent. A record that is refused leaves the batch as it was.
func (b *Batch) Put(id string, vector []float32, meta map[string]any) (err error) {
	if b.err != nil {
		return b.err
	}
	if b.builder.store.running.Err() != nil {
		b.err = ErrClosed
		return b.err
	}
	if err := cmp.Or(CheckDim(len(vector), b.Dim()), CheckID(id)); err != nil {
		return err
	}
	if b.meta, err = EncodeMeta(b.meta, meta); err != nil {
		return err
	}
	if b.scales != nil {
		stored := b.scales.Apply(vector)
		b.meta, vector = b.scales.appendRemainder(b.meta, vector, stored), stored
	}
	b.id = append(b.id[:0], id...)
	b.builder.dim = len(vector)
	b.err = b.builder.put(storedRow{b.id, b.meta, format.Checksum(0, raw.Bytes(vector))}, vector)
	return b.err
}

// Delete removes the record that has this id, if there is one.
func (b *Batch) Delete(id string) {
	if b.err == nil {
		b.builder.deletes = append(b.builder.deletes, deletion{[]byte(id), b.builder.rows.len()})
		b.deletesSize += len(id) + 1
	}
}

// SetRecipe replaces the recipe in the store's settings when the batch commits.
func (b *Batch) SetRecipe(recipe Recipe) error {
	if b.err != nil {
		return b.err
	}
	if _, err := json.Marshal(recipe); err != nil {
		return fmt.Errorf("recipe: %w", err)
	}
	if !b.scales.Equal(recipe.Scales()) && b.builder.rows.len() > 0 {
		return errScalesTooLate
	}
	recipe.Columns = slices.Clone(recipe.Columns)
	b.builder.recipe, b.scales = &recipe, recipe.Scales()
	return nil
}

// SetCheckpoint replaces the store's checkpoint, which means nothing to the store, when the batch commits.
func (b *Batch) SetCheckpoint(checkpoint []byte) error {
	if b.err != nil {
		return b.err
	}
	if len(checkpoint) == 0 || len(checkpoint) > MaxCheckpointSize {
		return fmt.Errorf("checkpoint has %d bytes, and must have 1 to %d", len(checkpoint), MaxCheckpointSize)
	}
	b.builder.checkpoint = bytes.Clone(checkpoint)
	return nil
}

// Commit makes the batch durable and visible, and ends it. An empty batch is not a commit.
func (b *Batch) Commit() (Result, error) {
	defer b.Abort()
	if b.err != nil {
		return Result{}, b.err
	}
	s, c := b.builder.store, b.builder.change
	if !s.enter() {
		return Result{}, ErrClosed
	}
	defer s.work.Done()
	size := c.size() + b.deletesSize
	if size == 0 && c.recipe == nil && c.checkpoint == nil {
		return Result{}, nil
	}
	if err := c.resolve(); err != nil {
		return Result{}, err
	}
	// A batch that would fill the log by itself would only be written twice.
	fillsLog := s.logSize.Load() == 0 && s.limits.fillLog(c.rows.len(), len(c.vectors))
	var err error
	if b.builder.file != nil || size > s.limits.batchSize || fillsLog {
		err = s.commitAsSegment(&b.builder)
	} else {
		err = b.builder.inTurn(func() error { return s.commitToLog(b.builder.ctx, c) })
	}
	if err != nil {
		return Result{}, err
	}
	s.maintain()
	return c.result, nil
}

// Abort ends the batch with no effect. After Commit it does nothing, so it can be deferred.
func (b *Batch) Abort() {
	b.builder.abandon()
	if b.builder.alone {
		b.builder.store.commits.Release(allCommits)
	}
	*b = Batch{err: errBatchEnded}
}
