package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/wire"
)

// appendChange appends a named change, which still has all its vectors, as a batch of the log.
func appendChange(b []byte, c *change) ([]byte, error) {
	var recipe []byte
	if c.recipe != nil {
		var err error
		if recipe, err = json.Marshal(c.recipe); err != nil {
			return nil, err
		}
	}
	b = slices.Grow(b, c.size())
	b = binary.AppendUvarint(b, c.commit)
	b = binary.AppendUvarint(b, c.nextID)
	b = wire.AppendCount(b, c.dim)
	b = wire.AppendText(b, recipe)
	b = wire.AppendText(b, c.checkpoint)
	b = wire.AppendCount(b, c.rows.len())
	for row := range c.rows.len() {
		r, err := c.rows.row(row)
		if err != nil {
			return nil, err
		}
		b = wire.AppendText(b, r.id)
		b = wire.AppendText(b, r.meta)
		b = append(b, c.vectors[row*4*c.dim:][:4*c.dim]...)
	}
	b = wire.AppendCount(b, len(c.deletes))
	for _, deletion := range c.deletes {
		b = wire.AppendCount(wire.AppendText(b, deletion.id), deletion.after)
	}
	return b, nil
}

// gatherLog adds the live rows of a log that are not below from, and returns c as a batch, or nil if it has no rows.
func (c *change) gatherLog(log *Part, from int) ([]byte, error) {
	for row := range log.LiveRows(from) {
		r, err := log.rows.row(row)
		if err != nil {
			return nil, err
		}
		c.dim = log.dim
		c.add(r, raw.Bytes(log.Vector(row)))
	}
	if c.rows.len() == 0 {
		return nil, nil
	}
	return appendChange(nil, c)
}

// decodeChange reads one batch of the log. The result means nothing if d is then bad.
func decodeChange(d *wire.Decoder) *change {
	c := newChange(0)
	c.commit, c.nextID, c.dim = d.Unsigned(), d.Unsigned(), d.AtMost(MaxDim)
	if recipe := d.Text(); len(recipe) > 0 && json.Unmarshal(recipe, &c.recipe) != nil {
		d.Fail()
	}
	c.checkpoint = bytes.Clone(d.Text())
	for range d.Count() {
		id, meta, vector := d.Text(), d.Text(), d.Bytes(4*c.dim)
		if len(id) == 0 || len(id) > MaxIDSize || len(vector) == 0 {
			d.Fail()
			return c
		}
		c.add(storedRow{id, meta, format.Checksum(0, vector)}, vector)
	}
	for n := d.Count(); n > 0 && !d.Bad; n-- {
		c.deletes = append(c.deletes, deletion{d.Text(), d.AtMost(c.rows.len())})
	}
	return c
}
