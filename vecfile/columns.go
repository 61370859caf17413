package vecfile

import (
	"slices"
	"strconv"
	"strings"
)

// columnKind is what the cells of a column hold.
type columnKind int

const (
	numberColumn columnKind = iota
	textColumn
	vectorColumn // a list of numbers
	otherColumn  // booleans, times, lists of strings: metadata unless asked for by name
)

// A column of a table. Its name is empty if the header leaves it blank.
type column struct {
	name   string
	kind   columnKind
	traits // known in text tables alone
}

// metaPrefix marks a column as metadata, whatever it holds.
const metaPrefix = "meta."

func (c column) marked() bool { return strings.HasPrefix(c.name, metaPrefix) }

// noColumn stands for a column that a table does not have.
const noColumn = -1

// A plan gives the columns of a table their roles, by position. One with no role is dropped.
type plan struct {
	id     int   // or noColumn
	vector int   // the column of whole vectors, or noColumn if values is set
	values []int // a column for each value of the vector, in order
	meta   []int
	notes  []string
}

// describe returns the layout of a table read by p. Dim is left 0 for a column of whole vectors.
func (p plan) describe(format string, columns []column) Layout {
	l := Layout{Format: format, Dim: len(p.values), Meta: namesAt(columns, p.meta), Notes: p.notes}
	if names := namesAt(columns, p.values); !positional(names) {
		l.Columns = names
	}
	if p.id != noColumn {
		l.ID = label(columns, p.id)
	}
	return l
}

// slots returns for each column its place in the vector, or one of the roles below.
func (p plan) slots(columns int) []int {
	slots := slices.Repeat([]int{slotDropped}, columns)
	for _, i := range p.meta {
		slots[i] = slotMeta
	}
	for at, i := range p.values {
		slots[i] = at
	}
	if p.vector != noColumn {
		slots[p.vector] = slotVector
	}
	if p.id != noColumn {
		slots[p.id] = slotID
	}
	return slots
}

const (
	slotDropped = -1 - iota
	slotMeta
	slotVector
	slotID
)

// label returns a column's name, or else its position from 0, as pandas would call it.
func label(columns []column, i int) string {
	if columns[i].name == "" {
		return "Unnamed: " + strconv.Itoa(i)
	}
	return columns[i].name
}

func namesAt(columns []column, positions []int) (names []string) {
	for _, i := range positions {
		names = append(names, label(columns, i))
	}
	return names
}

// positional reports whether names only count, as pandas' default headers do.
func positional(names []string) bool {
	first := 0
	for i, name := range names {
		n, err := strconv.Atoi(name)
		if i == 0 && (n == 1 || n == 2) { // a table with no header may start with an id and a label
			first = n
		}
		if err != nil || n != first+i {
			return false
		}
	}
	return true
}

// isIndex reports whether a column is a DataFrame's index, saved with it now or on an earlier trip.
func isIndex(columns []column, i int) bool {
	name := columns[i].name
	return i == 0 && name == "" || name == "Unnamed: 0" || strings.HasPrefix(name, "Unnamed: 0.") ||
		strings.HasPrefix(name, "__index_level_")
}
