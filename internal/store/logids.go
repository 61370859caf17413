package store

import "sync"

// logIDs finds the log's rows by id. All the views of one log share it, each seeing its first rows only.
type logIDs struct {
	mu      sync.RWMutex
	last    map[string]int
	earlier []int // for each row, the one before it with the same id, or -1
}

func newLogIDs() *logIDs { return &logIDs{last: map[string]int{}} }

// add records the id of the next row.
func (l *logIDs) add(id []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	row := len(l.earlier)
	l.earlier = append(l.earlier, l.lastBelow(id, row))
	l.last[string(id)] = row
}

// find returns the last of the first rows that has this id, or -1.
func (l *logIDs) find(id []byte, rows int) int {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.lastBelow(id, rows)
}

func (l *logIDs) lastBelow(id []byte, rows int) int {
	row, ok := l.last[string(id)]
	if !ok {
		return -1
	}
	for row >= rows {
		row = l.earlier[row]
	}
	return row
}

// truncate forgets all but the first rows.
func (l *logIDs) truncate(rows int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id := range l.last {
		if l.last[id] = l.lastBelow([]byte(id), rows); l.last[id] < 0 {
			delete(l.last, id)
		}
	}
	l.earlier = l.earlier[:rows]
}
