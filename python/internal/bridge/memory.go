package bridge

import (
	"errors"
	"strconv"
	"time"

	"github.com/flymem/flymem"
)

func init() {
	register(map[string]operation{
		"memory.open":         openMemory,
		"memory.close":        func(c *call) ([]any, error) { return nil, c.memory().Close() },
		"memory.info":         func(c *call) ([]any, error) { return asJSON(c.memory().Info()) },
		"memory.settle":       func(c *call) ([]any, error) { return nil, c.memory().Settle(c.ctx) },
		"memory.compact":      func(c *call) ([]any, error) { return nil, c.memory().Compact(c.ctx) },
		"memory.backup":       func(c *call) ([]any, error) { return nil, c.memory().Backup(c.ctx, c.path()) },
		"memory.put":          put,
		"memory.get":          get,
		"memory.records":      allRecords,
		"memory.delete":       deleteIDs,
		"memory.delete_where": deleteWhere,
	})
}

func (c *call) memory() *flymem.Memory { return next[*flymem.Memory](c) }

// lockStep is how long Open, which cannot be cancelled, is left to wait for a lock at a time.
const lockStep = 100 * time.Millisecond

func openMemory(c *call) ([]any, error) {
	dir, onDisk := optional[Buffer](c)
	options, wait, start := decoded[flymem.Options](c), next[float64](c), time.Now()
	if !onDisk {
		return asObject(flymem.New(options))
	}
	for {
		memory, err := flymem.Open(string(dir.Data), options)
		if !errors.Is(err, flymem.ErrInUse) || time.Since(start).Seconds() >= wait || c.ctx.Err() != nil {
			return asObject(memory, err)
		}
		options.LockWait = lockStep
	}
}

// put returns the ids of the rows.
func put(c *call) ([]any, error) {
	memory, rows := c.memory(), c.rows()
	ids, meta := c.ids(len(rows)), c.elements(len(rows))
	batch, err := memory.Begin(c.ctx)
	if err != nil {
		return nil, err
	}
	defer batch.Abort()
	if standardise := c.flag(); standardise {
		if err := batch.Standardise(rows); err != nil {
			return nil, err
		}
	}
	batch.Grow(len(rows))
	record := flymem.Record{Meta: map[string]any{}}
	for i, row := range rows {
		record.Vector = row
		if ids != nil {
			record.ID = ids[i]
		}
		if meta != nil {
			err = readFields(record.Meta, meta[i])
		}
		if err == nil {
			err = batch.Put(record)
		}
		if err != nil {
			return nil, &flymem.RowError{Row: i, Err: err}
		}
	}
	if columns := decoded[[]string](c); columns != nil {
		if err := batch.SetLayout(flymem.Layout{Columns: columns}); err != nil {
			return nil, err
		}
	}
	written, err := batch.Commit()
	if ids == nil {
		ids = make([]string, len(written.Numbers))
		for i, number := range written.Numbers {
			ids[i] = strconv.FormatUint(number, 10)
		}
	}
	return []any{texts(itself, ids)}, err
}

func deleteIDs(c *call) ([]any, error) {
	deleted, err := c.memory().Delete(c.ctx, c.ids(1)...)
	return []any{deleted}, err
}

func deleteWhere(c *call) ([]any, error) {
	memory := c.memory()
	where, params := c.filter()
	deleted, err := memory.DeleteWhere(c.ctx, where, params)
	return []any{deleted}, err
}
