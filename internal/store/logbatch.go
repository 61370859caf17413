package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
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
	b = appendCount(binary.AppendUvarint(binary.AppendUvarint(b, c.commit), c.nextID), c.dim)
	b = appendText(appendText(b, recipe), c.checkpoint)
	b = appendCount(b, c.rows.len())
	for row := range c.rows.len() {
		r, err := c.rows.row(row)
		if err != nil {
			return nil, err
		}
		b = append(appendText(appendText(b, r.id), r.meta), c.vectors[row*4*c.dim:][:4*c.dim]...)
	}
	b = appendCount(b, len(c.deletes))
	for _, deletion := range c.deletes {
		b = appendCount(appendText(b, deletion.id), deletion.after)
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
func decodeChange(d *decoder) *change {
	c := newChange(0)
	c.commit, c.nextID, c.dim = d.unsigned(), d.unsigned(), d.atMost(MaxDim)
	if recipe := d.text(); len(recipe) > 0 && json.Unmarshal(recipe, &c.recipe) != nil {
		d.fail()
	}
	c.checkpoint = bytes.Clone(d.text())
	for range d.count() {
		id, meta, vector := d.text(), d.text(), d.bytes(4*c.dim)
		if len(id) == 0 || len(id) > MaxIDSize || len(vector) == 0 {
			d.fail()
			return c
		}
		c.add(storedRow{id, meta, format.Checksum(0, vector)}, vector)
	}
	for n := d.count(); n > 0 && !d.bad; n-- {
		c.deletes = append(c.deletes, deletion{d.text(), d.atMost(c.rows.len())})
	}
	return c
}
