package cluster

import (
	"context"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/filter"
)

// Put stores records, each in place of any other with its id, which it must have. They are on the
// disks of a majority of the NATS servers when Put returns, whether or not any worker is running.
// A bad record gives a *flymem.RowError, and nothing is stored.
//
// Each shard stores its share all together or not at all. After any other error, some shards may
// have stored theirs; putting the records again is safe.
func (c *Client) Put(ctx context.Context, records ...flymem.Record) error {
	batch, err := c.Begin(ctx)
	if err != nil {
		return err
	}
	defer batch.Abort()
	for row, record := range records {
		if err := batch.Put(record); batch.err != nil {
			return err
		} else if err != nil {
			return &flymem.RowError{Row: row, Err: err}
		}
	}
	return batch.commit(commitEntry)
}

// Delete removes the records with the given ids, as a Batch would, and returns how many there were.
func (c *Client) Delete(ctx context.Context, ids ...string) (int, error) {
	return c.remove(ctx, func(batch *Batch) error {
		for _, id := range ids {
			batch.Delete(id)
		}
		return nil
	})
}

// DeleteWhere removes the records that satisfy a filter, and returns how many there were.
// Unlike a Memory, a collection lets other writes come between choosing and removing them.
func (c *Client) DeleteWhere(ctx context.Context, where string, params map[string]any) (int, error) {
	if where == "" {
		return 0, filter.ErrEmpty
	}
	return c.remove(ctx, func(batch *Batch) error {
		for record, err := range c.Records(ctx, flymem.RecordsOptions{Where: where, Params: params, NoVectors: true}) {
			if err != nil {
				return err
			}
			batch.Delete(record.ID)
		}
		return nil
	})
}

// remove commits a batch of the deletes that choose adds, and counts the records that they removed.
func (c *Client) remove(ctx context.Context, choose func(*Batch) error) (int, error) {
	batch, err := c.Begin(ctx)
	if err != nil {
		return 0, err
	}
	defer batch.Abort()
	if err := choose(batch); err != nil {
		return 0, err
	}
	written, err := batch.Commit()
	return written.Deleted, err
}
