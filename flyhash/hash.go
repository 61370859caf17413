package flyhash

import (
	"context"
	"errors"
	"fmt"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
)

// HashOptions say what kind of tag to make. The zero value makes binary tags.
type HashOptions struct {
	// Values keeps the winners' sums in the tag.
	Values bool
	// Threads bounds the cores that a batch uses. The default is all of them.
	Threads int
}

// maxBatchWinners bounds the tags of one batch to 16 GiB of cells.
const maxBatchWinners = 1 << 32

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
	if c.inputs == 0 {
		return errUnwired
	}
	if tag == nil {
		return errors.New("flyhash: the tag to write is nil")
	}
	w := c.borrow(1)
	defer c.workspaces.Put(w)
	if err := c.centre(w.rows, 1, row); err != nil {
		return fmt.Errorf("flyhash: %w", err)
	}
	c.wiring.Project(w.keys, w.rows)
	c.keepWinners(tag, &w.selector, w.keys, options)
	return nil
}

// HashBatch returns the tags that [Circuit.Hash] gives for each row, and is
// several times faster even on one core. If it refuses a row, the error names
// that row and there are no tags.
func (c *Circuit) HashBatch(ctx context.Context, rows [][]float32, options HashOptions) ([]Tag, error) {
	if c.inputs == 0 {
		return nil, errUnwired
	}
	if int64(len(rows))*int64(c.options.Winners) > maxBatchWinners {
		return nil, fmt.Errorf("flyhash: %d tags of %d winners are too many for one batch", len(rows), c.options.Winners)
	}
	tags := make([]Tag, len(rows))
	err := parallel.For(ctx, options.Threads, len(rows), kernel.Lanes, func(_, lo, hi int) error {
		return c.hashBlock(tags[lo:hi], rows[lo:hi], lo, options)
	})
	if err != nil {
		return nil, err
	}
	return tags, nil
}

// hashBlock hashes up to kernel.Lanes rows side by side. first is the number of
// rows[0] in its batch.
func (c *Circuit) hashBlock(tags []Tag, rows [][]float32, first int, options HashOptions) error {
	w := c.borrow(kernel.Lanes)
	defer c.workspaces.Put(w)
	for r, row := range rows {
		if err := c.centre(w.rows[r:], kernel.Lanes, row); err != nil {
			return fmt.Errorf("flyhash: row %d: %w", first+r, err)
		}
	}
	c.wiring.ProjectBlock(w.keys, w.rows)
	for r := range tags {
		c.keepWinners(&tags[r], &w.selector, w.keys[r*c.wiring.Len():], options)
	}
	return nil
}

// workspace is the memory that one goroutine hashes in.
type workspace struct {
	rows     []float32 // mean(x) − x, for rows side by side
	keys     []float32 // −y, row after row, so that the winners are the smallest
	selector kernel.Selector
}

// borrow takes from c.workspaces one with room for the given number of rows.
func (c *Circuit) borrow(rows int) *workspace {
	w, ok := c.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
	}
	w.rows, w.keys = raw.Resize(w.rows, rows*c.inputs), raw.Resize(w.keys, rows*c.wiring.Len())
	return w
}
