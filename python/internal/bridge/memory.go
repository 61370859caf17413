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
	memory, rows, ids, meta := c.memory(), c.rows(), decoded[[]string](c), decoded[[]map[string]any](c)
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
	for i, row := range rows {
		record := flymem.Record{Vector: row}
		if ids != nil {
			record.ID = ids[i]
		}
		if meta != nil {
			record.Meta, err = meta[i], restoreTypes(meta[i])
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

func get(c *call) (_ []any, err error) {
	memory, ids := c.memory(), decoded[[]string](c)
	records := make([]flymem.Record, len(ids))
	for i, id := range ids {
		if records[i], err = memory.Get(c.ctx, id); err != nil {
			return nil, err
		}
	}
	return describeRecords(memory, records)
}

func allRecords(c *call) ([]any, error) {
	memory := c.memory()
	var options flymem.RecordsOptions
	options.Where, options.Params = c.filter()
	var records []flymem.Record
	for record, err := range memory.Records(c.ctx, options) {
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return describeRecords(memory, records)
}

func describeRecords(memory *flymem.Memory, records []flymem.Record) ([]any, error) {
	info, err := memory.Info()
	return []any{
		texts(func(r flymem.Record) string { return r.ID }, records),
		vectors(func(r flymem.Record) []float32 { return r.Vector }, records, info.Dim),
		metas(func(r flymem.Record) map[string]any { return r.Meta }, records),
	}, err
}

func deleteIDs(c *call) ([]any, error) {
	deleted, err := c.memory().Delete(c.ctx, decoded[[]string](c)...)
	return []any{deleted}, err
}

func deleteWhere(c *call) ([]any, error) {
	memory := c.memory()
	where, params := c.filter()
	deleted, err := memory.DeleteWhere(c.ctx, where, params)
	return []any{deleted}, err
}
