package cluster

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/store"
)

// Get returns the record with the given id, or flymem.ErrNotFound. It needs only that id's shard.
func (c *Client) Get(ctx context.Context, id string) (flymem.Record, error) {
	if store.CheckID(id) != nil {
		return flymem.Record{}, fmt.Errorf("%w: %q", flymem.ErrNotFound, id)
	}
	for record, err := range c.askForFrames(ctx, c.shardOf(id), request{Op: opGet, ID: []byte(id)}) {
		return record, err
	}
	return flymem.Record{}, errMalformed
}

// Records yields each record, shard by shard. A shard's come oldest first, as they all were when the
// loop came to it. An error is the last thing yielded.
func (c *Client) Records(ctx context.Context, options flymem.RecordsOptions) iter.Seq2[flymem.Record, error] {
	return func(yield func(flymem.Record, error) bool) {
		r, err := filtered(opRecords, options.Where, options.Params)
		if r.NoVectors = options.NoVectors; err != nil {
			yield(flymem.Record{}, err)
			return
		}
		skip := options.Skip
		for shard := range c.shards {
			for record, err := range c.askForFrames(ctx, shard, r) {
				if skip > 0 && err == nil {
					skip--
					continue
				}
				if record.Vector = slices.Clone(record.Vector); !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}

// CheckWhere reports what is wrong with a filter, including flymem.ErrUnknownField if it names a
// field that no record of any shard has.
func (c *Client) CheckWhere(ctx context.Context, where string, params map[string]any) error {
	r, err := filtered(opUnknownFields, where, params)
	if err != nil || where == "" {
		return err
	}
	r.standIn = []byte("[]") // a shard that is left out may have any field
	lists, err := askAllFor[[]string](ctx, c, r)
	if err != nil {
		return err
	}
	unknown := lists[0]
	for _, list := range lists[1:] {
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return !slices.Contains(list, name) })
	}
	return filter.UnknownError(unknown)
}
