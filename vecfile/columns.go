package vecfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flymem/flymem/internal/decode"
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

// planner holds the state of planColumns.
type planner struct {
	plan
	columns []column
	byName  map[string]int
	taken   []bool
}

// planColumns decides which columns are the id, the vector and metadata. Name the columns of a
// table with no header 0, 1, 2 and so on.
func planColumns(columns []column, options Options) (plan, error) {
	p := planner{plan: plan{id: noColumn, vector: noColumn}, columns: columns, byName: map[string]int{}, taken: make([]bool, len(columns))}
	for i := range columns {
		name := label(columns, i)
		if _, twice := p.byName[name]; twice {
			return plan{}, fmt.Errorf("two columns are named %s", quote(name))
		}
		p.byName[name] = i
	}
	if err := p.takeNamed(options.Columns); err != nil {
		return plan{}, err
	}
	if err := p.takeID(options.ID); err != nil {
		return plan{}, err
	}
	if len(options.Columns) == 0 {
		if err := p.takeVector(options.Expected, options.KeysAsMeta); err != nil {
			return plan{}, err
		}
	} else if p.vector == noColumn {
		p.reorder(options.Expected)
	}
	if len(p.values) > MaxDim && !options.Transpose {
		return plan{}, tooWide(len(p.values))
	}
	p.meta = p.free(numberColumn, textColumn, vectorColumn, otherColumn)
	if lists := p.free(vectorColumn); len(lists) > 0 {
		p.meta = p.free(numberColumn, textColumn, otherColumn)
		p.notes = append(p.notes, "left out the lists of numbers in "+quoteAll(namesAt(columns, lists)))
	}
	return p.plan, nil
}

// free returns the columns of these kinds that have no role yet.
func (p *planner) free(kinds ...columnKind) (positions []int) {
	for i, c := range p.columns {
		if !p.taken[i] && slices.Contains(kinds, c.kind) {
			positions = append(positions, i)
		}
	}
	return positions
}

func (p *planner) take(positions []int) {
	for _, i := range positions {
		p.taken[i] = true
	}
	if len(positions) == 1 && p.columns[positions[0]].kind == vectorColumn {
		p.vector = positions[0]
	} else {
		p.values = positions
	}
}

// find returns the column with this name, or else the only one that differs just in case.
func (p *planner) find(name string) int {
	if i, ok := p.byName[name]; ok {
		return i
	}
	found := noColumn
	for i, c := range p.columns {
		if strings.EqualFold(c.name, name) {
			if found != noColumn {
				return noColumn
			}
			found = i
		}
	}
	return found
}

func (p *planner) missing(name, wantedBy string) error {
	var names []string
	for i := range p.columns {
		names = append(names, label(p.columns, i))
	}
	return fmt.Errorf("no column is named %s, which %s; the columns are %s", quote(name), wantedBy, quoteAll(names))
}

func (p *planner) takeNamed(names []string) error {
	var positions []int
	for _, name := range names {
		i := p.find(name)
		switch {
		case i == noColumn:
			return p.missing(name, "--columns asks for")
		case p.taken[i]:
			return fmt.Errorf("--columns names %s twice", quote(name))
		case p.columns[i].kind == vectorColumn && len(names) > 1:
			return fmt.Errorf("column %s holds whole vectors, so --columns must name it alone", quote(name))
		}
		positions, p.taken[i] = append(positions, i), true
	}
	p.take(positions)
	return nil
}

// takeID finds the id, and drops pandas' index unless it is text that can serve as one.
func (p *planner) takeID(name string) error {
	switch name {
	case NoID:
	case "":
		if i := p.find("id"); i != noColumn && !p.taken[i] && p.columns[i].kind != vectorColumn {
			p.id = i
		}
	default:
		if p.id = p.find(name); p.id == noColumn {
			return p.missing(name, "--id asks for")
		}
	}
	if p.id != noColumn {
		p.taken[p.id] = true
	}
	for i, c := range p.columns {
		switch {
		case p.taken[i] || !isIndex(p.columns, i):
		case c.kind == numberColumn:
			p.taken[i] = true
			p.notes = append(p.notes, fmt.Sprintf("dropped the index column (--id %s keeps it)", quote(label(p.columns, i))))
		case p.id == noColumn && name != NoID:
			p.id, p.taken[i] = i, true
		}
	}
	return nil
}

func (p *planner) takeVector(expected []string, keysAsMeta bool) error {
	lists, numbers := p.free(vectorColumn), p.free(numberColumn)
	if len(lists) > 1 {
		named := slices.DeleteFunc(slices.Clone(lists), func(i int) bool { return p.columns[i].name != "vector" })
		if len(named) == 0 {
			return fmt.Errorf("columns %s all hold vectors; choose one with --columns", quoteAll(namesAt(p.columns, lists)))
		}
		lists = named
	}
	if len(lists) == 1 {
		p.take(lists)
		return nil
	}
	run := p.numberedRun(slices.DeleteFunc(numbers, func(i int) bool { return p.columns[i].marked() }))
	if len(expected) > 0 && (len(run) == 0 || !positional(namesAt(p.columns, run))) {
		return p.takeExpected(expected)
	}
	if len(run) == 0 {
		return errors.New("no column holds numbers or vectors")
	}
	if keysAsMeta && len(expected) == 0 {
		run = p.withoutKeys(run)
	}
	p.take(run)
	return nil
}

func (p *planner) takeExpected(names []string) error {
	positions := make([]int, len(names))
	for at, name := range names {
		if positions[at] = p.find(name); positions[at] == noColumn {
			return p.missing(name, "the store has")
		}
	}
	p.take(positions)
	return nil
}

// reorder puts columns that were chosen by name in the store's order, if they are the store's.
func (p *planner) reorder(expected []string) {
	names := namesAt(p.columns, p.values)
	if slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(expected))) {
		for at, name := range expected {
			p.values[at] = p.byName[name]
		}
	}
}

// numberedRun returns the columns among numbers that make the vector. If most are named as one run,
// such as pixel1, pixel2, …, or as several, such as x1, y1, x2, y2, it is those; otherwise it is all of them.
func (p *planner) numberedRun(numbers []int) []int {
	runs, inRuns := runsAmong(namesAt(p.columns, numbers))
	if 2*inRuns < len(numbers) {
		return numbers
	}
	return slices.DeleteFunc(slices.Clone(numbers), func(i int) bool {
		stem, _, ok := stemOf(p.columns[i].name)
		return !ok || len(runs[stem]) < 2
	})
}

// runsAmong returns the numbers that follow each stem, and how many of the names are in a run.
func runsAmong(names []string) (runs map[string][]int, inRuns int) {
	runs = map[string][]int{}
	for _, name := range names {
		if stem, n, ok := stemOf(name); ok {
			runs[stem] = append(runs[stem], n)
		}
	}
	for _, run := range runs {
		// Names such as CD4, CD8, IL2 and IL6 end in numbers, but do not count.
		counts := len(run) > 1 && slices.Min(run) <= 1 && slices.Max(run)-slices.Min(run) == len(run)-1
		if counts || len(run) > 2 && 2*len(run) >= len(names) {
			inRuns += len(run)
		}
	}
	return runs, inRuns
}

// stemOf splits a name from the number that ends it, if one does.
func stemOf(name string) (stem string, n int, ok bool) {
	name = strings.TrimRight(name, "])")
	stem = strings.TrimRight(name, "0123456789")
	n, err := strconv.Atoi(name[len(stem):])
	return stem, n, err == nil
}

func tooWide(dim int) error {
	return fmt.Errorf("a row of %d values is over the limit of %d; if each column is a record, use --transpose", dim, MaxDim)
}

// quote makes the user's text safe and short enough for a message.
func quote(text string) string { return decode.Quote(text) }

func quoteAll(names []string) string {
	const most = 6
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
