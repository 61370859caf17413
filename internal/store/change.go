package store

import (
	"math/rand/v2"
	"slices"
)

// change is what a batch does, apart from the store that it is done to.
type change struct {
	token      uint64
	dim        int
	rows       rowTable
	vectors    []byte     // of the last rows: all of them, unless a segment file has the others
	unnamed    []uint32   // the rows that were put without an id, ascending
	deletes    []deletion // in order
	recipe     *Recipe    // nil if unchanged
	began      *Recipe    // the store's when the batch began; nil for a change read from the log
	checkpoint []byte     // empty if unchanged
	commit     uint64
	nextID     uint64

	// Set by resolve.
	ids          idTable
	dead         bitmap          // the rows that the change itself replaces or deletes
	deletedFirst map[string]bool // the ids that it deletes before it puts them, if it does
	result       Result

	spared    []*Part // those in which naming has shown that it kills no row
	displaced []int   // unnamed rows whose numbers another writer has put since they were given
}

type deletion struct {
	id    []byte
	after int // how many rows were put before it
}

func newChange(dim int) *change { return &change{token: rand.Uint64(), dim: dim} }

func (c *change) add(r storedRow, vector []byte) {
	if len(r.id) == 0 {
		c.unnamed = append(reserve(c.unnamed, 1), uint32(c.rows.len()))
	}
	c.rows.add(r.id, r.vectorSum, r.meta)
	c.vectors = append(reserve(c.vectors, len(vector)), vector...)
}

// size is the bytes that its rows take in memory.
func (c *change) size() int { return len(c.vectors) + len(c.rows.entries) + len(c.rows.heap) }

// resolve plays the change's named puts and its deletes against each other, in order.
func (c *change) resolve() error {
	c.ids = newIDTable(c.token, c.rows.len())
	c.deletedFirst = map[string]bool{}
	unnamed, deletes := c.unnamed, c.deletes
	for row := 0; ; row++ {
		for ; len(deletes) > 0 && deletes[0].after <= row; deletes = deletes[1:] {
			if err := c.resolveDelete(deletes[0].id); err != nil {
				return err
			}
		}
		if row == c.rows.len() {
			return nil
		}
		if len(unnamed) > 0 && int(unnamed[0]) == row {
			unnamed = unnamed[1:]
		} else if err := c.resolvePut(row); err != nil {
			return err
		}
	}
}

func (c *change) resolvePut(row int) error {
	id, err := c.rows.id(row)
	if err != nil {
		return err
	}
	slot, err := c.ids.probe(&c.rows, id)
	if err != nil {
		return err
	}
	if earlier := slot.row(); earlier >= 0 && !c.dead.has(earlier) {
		c.dead = c.dead.with(earlier)
		c.result.Replaced++
	}
	slot.set(row)
	return nil
}

func (c *change) resolveDelete(id []byte) error {
	row, err := c.ids.find(&c.rows, id)
	if row < 0 {
		c.deletedFirst[string(id)] = true
	} else if !c.dead.has(row) {
		c.dead = c.dead.with(row)
		c.result.Deleted++
	}
	return err
}

// victim is a stored row whose id a change names.
type victim struct {
	row int32
	by  int32 // a row of the change that replaces it, or byDelete
}

const byDelete = -1

// victims returns the live rows of p that the change kills, some perhaps twice.
// It goes through the ids of whichever of the two has fewer. A row whose id is lost is never an answer,
// so it is passed over and stops no write.
func (c *change) victims(p *Part) ([]victim, error) {
	if slices.Contains(c.spared, p) {
		return nil, nil
	}
	if p.Live < c.rows.len()+len(c.deletedFirst) {
		return c.victimsByScan(p)
	}
	var found []victim
	look := func(id []byte, by int) {
		if row, _ := p.find(id); row >= 0 {
			found = append(found, c.victim(id, row, by))
		}
	}
	for id := range c.deletedFirst {
		look([]byte(id), byDelete)
	}
	for by := range c.rows.len() {
		id, err := c.rows.id(by)
		if err != nil {
			return nil, err
		}
		look(id, by)
	}
	return found, nil
}

func (c *change) victimsByScan(p *Part) ([]victim, error) {
	var found []victim
	for row := range p.LiveRows(0) {
		id, err := p.salvageID(row)
		if err != nil {
			continue
		}
		by, err := c.ids.find(&c.rows, id)
		if err != nil {
			return nil, err
		}
		if by >= 0 || c.deletedFirst[string(id)] {
			found = append(found, c.victim(id, row, by))
		}
	}
	return found, nil
}

func (c *change) victim(id []byte, row, by int) victim {
	if c.deletedFirst[string(id)] {
		by = byDelete
	}
	return victim{int32(row), int32(by)}
}

// unnamedRank returns a row's place among the unnamed ones, if it is one.
func (c *change) unnamedRank(row int) (int, bool) { return slices.BinarySearch(c.unnamed, uint32(row)) }
