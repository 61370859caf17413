package flyhash

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// Index finds the stored tags nearest to a query's, by [Distance]. It lists under
// each cell the tags that it won in, so a search reads only the lists of the
// query's winners. The zero value is empty. It is safe for concurrent use.
type Index struct {
	mu       sync.RWMutex
	lists    map[uint32][]posting
	squares  []float64 // the squared length of each tag
	searches sync.Pool // of *search
}

type posting struct {
	row   uint32
	value float32
}

// Neighbour is a stored tag that a search found.
type Neighbour struct {
	Row      int // its place in the order of adding, from 0
	Distance float64
}

type search struct {
	products []float64
	keys     []float32
	selector kernel.Selector
}

// Len returns the number of tags.
func (x *Index) Len() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.squares)
}

// Add stores tags, all of them or none, and returns the row of the first.
func (x *Index) Add(tags ...Tag) (int, error) {
	for i, tag := range tags {
		if err := tag.check(maxSize); err != nil {
			return 0, &RowError{Row: i, Err: err}
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	first := len(x.squares)
	if len(tags) > math.MaxInt32-first {
		return 0, errors.New("an index holds fewer than 2³¹ tags")
	}
	if x.lists == nil {
		x.lists = map[uint32][]posting{}
	}
	for _, tag := range tags {
		for i, cell := range tag.Cells {
			x.lists[cell] = append(x.lists[cell], posting{uint32(len(x.squares)), float32(tag.value(i))})
		}
		x.squares = append(x.squares, tag.square())
	}
	return first, nil
}

func (t Tag) square() (sum float64) {
	for i := range t.Cells {
		sum += t.value(i) * t.value(i)
	}
	return sum
}

// Search returns the k nearest tags, nearest first, or all if there are fewer.
// Distances have the precision of float32, and ties go to the lowest row.
func (x *Index) Search(query Tag, k int) ([]Neighbour, error) {
	if k < 1 {
		return nil, fmt.Errorf("k is %d, want 1 or more", k)
	}
	if err := query.check(maxSize); err != nil {
		return nil, err
	}
	s, ok := x.searches.Get().(*search)
	if !ok {
		s = new(search)
	}
	defer x.searches.Put(s)
	x.measure(s, query)
	nearest := s.selector.Smallest(s.keys, k)
	found := make([]Neighbour, nearest.Len())
	for i := range found {
		found[i] = Neighbour{int(nearest.IDs[i]), float64(nearest.Keys[i])}
	}
	slices.SortFunc(found, func(a, b Neighbour) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), a.Row-b.Row) })
	return found, nil
}

// measure sets s.keys to the distance of each tag from the query.
func (x *Index) measure(s *search, query Tag) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	s.products, s.keys = raw.Resize(s.products, len(x.squares)), raw.Resize(s.keys, len(x.squares))
	clear(s.products)
	for i, cell := range query.Cells {
		value := query.value(i)
		for _, p := range x.lists[cell] {
			s.products[p.row] += value * float64(p.value)
		}
	}
	own := query.square()
	for row, square := range x.squares {
		s.keys[row] = float32(math.Sqrt(max(own+square-2*s.products[row], 0)))
	}
}
