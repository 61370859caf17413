package store

import (
	"slices"
	"strconv"
	"sync"

	"github.com/flymem/flymem/internal/raw"
)

// numbers hands out candidates for automatic ids, so that commits under way together get different ones.
type numbers struct {
	mu    sync.Mutex
	users int
	next  uint64
}

// useNumbers starts a commit's use of the numbers, which lasts until it is published or has failed.
// The first user starts from what is committed, so a batch that fails uses up none.
func (s *Store) useNumbers() (done func()) {
	n := &s.numbers
	n.mu.Lock()
	defer n.mu.Unlock()
	n.users++
	if n.users == 1 {
		n.next = s.view.Load().state.NextID
	}
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.users--
	}
}

// take returns count numbers, [first, end).
func (n *numbers) take(count int) (first, end uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	first = n.next
	n.next += uint64(count)
	return first, n.next
}

// name gives each unnamed row of a resolved change a number that neither it nor v has as an id.
func (n *numbers) name(c *change, v *View) error {
	given := make([]uint64, 0, len(c.unnamed))
	var id []byte
	for len(given) < len(c.unnamed) {
		var number uint64
		for number, c.nextID = n.take(len(c.unnamed) - len(given)); number < c.nextID; number++ {
			id = strconv.AppendUint(id[:0], number, 10)
			stored, _, _ := v.find(id) // an id that is lost is free
			slot, err := c.ids.probe(&c.rows, id)
			if err != nil {
				return err
			}
			if stored == nil && slot.row() < 0 && !c.deletedFirst[string(id)] {
				row := int(c.unnamed[len(given)])
				c.rows.setID(row, id)
				slot.set(row)
				given = append(given, number)
			}
		}
	}
	c.result.AutoIDs = given
	if len(given) == c.rows.len() && len(c.deletedFirst) == 0 {
		c.spared = v.Parts
	}
	return nil
}

// renumber takes the displaced rows of c out of p, its segment in d, and returns them with new numbers, for the log.
func (n *numbers) renumber(c *change, p *Part, d *draft) (*change, error) {
	moved := newChange(c.dim)
	slices.Sort(c.displaced)
	for _, row := range c.displaced {
		r, err := p.rows.row(row)
		if err != nil {
			return nil, err
		}
		r.id = nil
		moved.add(r, raw.Bytes(p.Vector(row)))
		p.kill(row)
	}
	if err := moved.resolve(); err != nil {
		return nil, err
	}
	moved.deletedFirst = c.deletedFirst
	if err := n.name(moved, d.View); err != nil {
		return nil, err
	}
	for i, row := range c.displaced {
		rank, _ := c.unnamedRank(row)
		c.result.AutoIDs[rank] = moved.result.AutoIDs[i]
	}
	d.state.absorb(moved)
	return moved, nil
}
