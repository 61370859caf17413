package store

import (
	"strconv"
	"sync"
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
	if n.users++; n.users == 1 {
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
			stored, _, err := v.find(id)
			if err != nil {
				return err
			}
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
	return nil
}
