package vecfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flymem/flymem/internal/naming"
)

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
	runs, inRuns := naming.Runs(namesAt(p.columns, numbers))
	if 2*inRuns < len(numbers) {
		return numbers
	}
	return slices.DeleteFunc(slices.Clone(numbers), func(i int) bool {
		stem, _, ok := naming.Stem(p.columns[i].name)
		return !ok || len(runs[stem]) < 2
	})
}
