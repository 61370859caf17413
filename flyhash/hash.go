package flyhash

import (
	"context"
	"errors"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// HashOptions say what kind of tag to make. The zero value makes binary tags.
type HashOptions struct {
	// Values keeps the winners' sums in the tag.
	Values bool
	// Threads bounds the cores that a batch uses. The default is all of them.
	Threads int
}

// Hash returns the tag of a row. It refuses a row of the wrong length, NaN,
// infinities, and magnitudes over about 8·10³⁷ ÷ fan-in, whose sums could
// overflow.
func (c *Circuit) Hash(row []float32, options HashOptions) (Tag, error) {
	var tag Tag
	err := c.HashInto(&tag, row, options)
	return tag, err
}

// HashInto is like [Circuit.Hash], but overwrites tag and reuses its memory, so
// that a loop over rows allocates nothing. On an error tag is left as it was.
func (c *Circuit) HashInto(tag *Tag, row []float32, options HashOptions) error {
	if tag == nil {
		return errors.New("the tag to write is nil")
	}
	return projectRow(c, row, func(w *workspace) { c.keepWinners(tag, w, options) })
}

// HashBatch returns the tags that [Circuit.Hash] gives for each row, and is
// several times faster even on one core. If it refuses a row, the error is a
// [RowError] and there are no tags.
func (c *Circuit) HashBatch(ctx context.Context, rows [][]float32, options HashOptions) ([]Tag, error) {
	return hashRows(ctx, c, rows, options)
}

// HashSparse returns the tag that [Circuit.Hash] gives for the whole row.
func (c *Circuit) HashSparse(row SparseRow, options HashOptions) (Tag, error) {
	var tag Tag
	err := projectRow(c, row, func(w *workspace) { c.keepWinners(&tag, w, options) })
	return tag, err
}

// HashSparseBatch is [Circuit.HashBatch] for sparse rows.
func (c *Circuit) HashSparseBatch(ctx context.Context, rows []SparseRow, options HashOptions) ([]Tag, error) {
	return hashRows(ctx, c, rows, options)
}

func hashRows[R anyRow](ctx context.Context, c *Circuit, rows []R, options HashOptions) ([]Tag, error) {
	if !c.made() {
		return nil, errUnwired
	}
	return projectRows(ctx, c, rows, options.Threads, c.options.Winners, func(w *workspace) (tag Tag) {
		c.keepWinners(&tag, w, options)
		return tag
	})
}

// winners returns the winners among w.keys, with their keys, in w's memory.
func (c *Circuit) winners(w *workspace) *kernel.List {
	return w.selector.Smallest(w.keys, c.options.Winners)
}

func (c *Circuit) keepWinners(tag *Tag, w *workspace, options HashOptions) {
	winners := c.winners(w)
	tag.Cells, tag.Values = append(tag.Cells[:0], winners.IDs...), tag.Values[:0]
	if options.Values {
		tag.Values = appendSums(tag.Values, winners.Keys)
	}
}

func appendSums(sums, keys []float32) []float32 {
	sums = slices.Grow(sums, len(keys))
	for _, key := range keys {
		sums = append(sums, 0-key) // -key would turn 0 into −0
	}
	return sums
}

func (w *workspace) expansion() []float32 { return appendSums(nil, w.keys) }

// Expand returns the sum of every cell, A(x − mean(x)).
func (c *Circuit) Expand(row []float32) (sums []float32, err error) {
	err = projectRow(c, row, func(w *workspace) { sums = w.expansion() })
	return sums, err
}

// ExpandBatch returns what [Circuit.Expand] gives for each row, on at most so
// many threads, or on all cores for 0.
func (c *Circuit) ExpandBatch(ctx context.Context, rows [][]float32, threads int) ([][]float32, error) {
	return projectRows(ctx, c, rows, threads, c.options.Cells, (*workspace).expansion)
}
