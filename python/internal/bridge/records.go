package bridge

import (
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

// get returns the ids, vectors and metadata of some records.
func get(c *call) (_ []any, err error) {
	memory, ids := c.memory(), c.ids(1)
	if c.view, err = seam.Pin(c.ctx, memory); err != nil {
		return nil, err
	}
	t := newTable(c.view, len(ids))
	for _, id := range ids {
		part, row, err := c.view.Find(id)
		if err == nil {
			err = t.add(part, row)
		}
		if err != nil {
			return nil, err
		}
	}
	return t.results(), nil
}

// allRecords is get for those that satisfy a filter.
func allRecords(c *call) (_ []any, err error) {
	memory := c.memory()
	where, params := c.filter()
	if c.view, err = seam.Pin(c.ctx, memory); err != nil {
		return nil, err
	}
	parts, err := seam.Filters(memory).Apply(c.ctx, c.view, where, params)
	if err != nil {
		return nil, err
	}
	t := newTable(c.view, store.CountLive(parts))
	for _, part := range parts {
		for row := range part.LiveRows(0) {
			if err := c.ctx.Err(); err != nil {
				return nil, err
			}
			if err := t.add(part, row); err != nil {
				return nil, err
			}
		}
	}
	return t.results(), nil
}

// A table gathers records for Python. It makes no map, and copies a vector only into the result.
type table struct {
	dim     int
	scales  store.Scales
	ids     []string
	vectors [][]float32
	metas   []byte // a JSON list, with a comma at its end
	hasMeta bool
}

func newTable(view *store.View, rows int) *table {
	settings := view.Settings()
	return &table{
		dim: settings.Dim, scales: settings.Recipe.Scales(),
		ids: make([]string, 0, rows), vectors: make([][]float32, 0, rows), metas: []byte{'['},
	}
}

func (t *table) add(part *store.Part, row int) (err error) {
	vector := part.Vector(row)
	if t.scales == nil {
		err = part.Verify(row)
	} else {
		vector, err = part.Original(row, t.scales)
	}
	if err != nil {
		return err
	}
	t.metas = append(t.metas, '{')
	empty := len(t.metas)
	id, err := part.Visit(row, func(name []byte, value any) {
		if len(t.metas) > empty {
			t.metas = append(t.metas, ',')
		}
		t.metas = append(encode.String(t.metas, string(name)), ':')
		t.metas, t.hasMeta = encode.Value(t.metas, value), true
	})
	t.ids, t.vectors, t.metas = append(t.ids, string(id)), append(t.vectors, vector), append(t.metas, "},"...)
	return err
}

func (t *table) results() []any {
	results := []any{texts(itself, t.ids), vectors(itself, t.vectors, t.dim), nil}
	if t.hasMeta {
		t.metas[len(t.metas)-1] = ']'
		results[2] = string(t.metas)
	}
	return results
}
