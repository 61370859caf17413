package vecfile

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The kinds of a SheetColumn. Gaps are filled in the first three alone.
const (
	NumberColumn   = "number"
	IntegerColumn  = "integer"
	CategoryColumn = "category"
	KeyColumn      = "key"    // its values are categories, if they repeat
	TimeColumn     = "time"   // its values are numbers, or categories if they cannot be read as times
	TextColumn     = "text"   // its values seldom repeat
	UnusedColumn   = "unused" // Options.Columns leaves it out
)

// SheetColumn describes a column of a Sheet.
type SheetColumn struct {
	Name, Kind string
	// Labels says that its values stand for categories, which have no order.
	Labels bool
	// Gaps counts its cells that hold no value.
	Gaps int

	levels [][]byte // each category as it was first typed
	style  numberStyle
}

// Fillable reports whether the column's gaps may be given values.
func (c *SheetColumn) Fillable() bool {
	return c.Kind == NumberColumn || c.Kind == IntegerColumn || c.Kind == CategoryColumn
}

// missingValues are what the user says stands for a gap. -999 matches -999.0 too.
type missingValues struct {
	texts   map[string]bool
	numbers []float64
}

func newMissingValues(texts []string) missingValues {
	m := missingValues{texts: map[string]bool{}}
	for _, text := range texts {
		m.texts[strings.TrimSpace(text)] = true
		if number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil {
			m.numbers = append(m.numbers, number)
		}
	}
	return m
}

func (s *Sheet) isGap(cell []byte) bool {
	if isMissing(cell) || s.missing.texts[string(cell)] {
		return true
	}
	if len(s.missing.numbers) == 0 {
		return false
	}
	value, ok := readNumber(cell, s.mark)
	return ok && slices.Contains(s.missing.numbers, value)
}

// mostStrays is how many different words a column of numbers may hold and still be taken for one,
// so that they are reported. With more it holds codes, of which some happen to be all digits.
const mostStrays = 5

// readColumn sets a column's description and values. kind is empty unless its name or the options
// have settled it.
func (s *Sheet) readColumn(j int, kind string, named bool) error {
	c := &s.Columns[j]
	c.Name, c.Kind = label(s.columns, j), kind
	var t tally
	strays := map[string]bool{}
	for i := range s.rows {
		s.Values[i][j] = math.NaN()
		_, cell := s.typed(i, j)
		found := missingCell
		if !s.isGap(cell) {
			found = classify(cell)
		}
		if t[found]++; found == textCell && len(strays) <= mostStrays {
			strays[string(cell)] = true
		}
	}
	c.Gaps = t[missingCell]
	numeric := t.columnKind() == numberColumn && len(strays) <= mostStrays && (t[codeCell] == 0 || named || t.sum(pointCell, commaCell) > 0)
	switch {
	case kind == UnusedColumn:
	case s.readTimes(j):
		c.Kind = TimeColumn
	case numeric && kind != KeyColumn && (t[textCell] <= max(1, t.numbers()/50) || !s.fewLevels(j)):
		return s.readNumbers(j)
	default:
		s.readCategories(j)
	}
	return nil
}

// fewLevels reports whether a column holds a few values over and over, as 1, 2 and "3+" may be.
func (s *Sheet) fewLevels(j int) bool {
	levels := map[string]bool{}
	for i := range s.rows {
		if _, cell := s.typed(i, j); len(levels) <= 12 {
			levels[string(cell)] = true
		}
	}
	return len(levels) <= min(12, len(s.rows)/4)
}

func (s *Sheet) readNumbers(j int) error {
	c, whole := &s.Columns[j], true
	for i := range s.rows {
		typed, cell := s.typed(i, j)
		if s.isGap(cell) {
			continue
		}
		value, ok := readNumber(cell, s.mark)
		if !ok {
			advice := adviceFor(cell, s.mark)
			if kind := classify(cell); kind == dressedCell {
				advice = " with this decimal mark; see --decimal"
			} else if advice == "" {
				advice = "; correct it, or if it stands for a gap say so with --missing"
			}
			return lineError{s.rows[i].line, inColumn(c.Name, fmt.Errorf("%w%s", notNumber(cell), advice))}
		}
		s.Values[i][j], whole = value, whole && value == math.Trunc(value) && math.Abs(value) < 1<<53
		c.style.learn(typed, cell, value, s.mark)
	}
	switch {
	case c.Kind != "":
	case whole && c.Gaps < len(s.rows):
		c.Kind = IntegerColumn
	default:
		c.Kind = NumberColumn
	}
	return nil
}

// readCategories leaves a column without values unless they repeat.
func (s *Sheet) readCategories(j int) {
	c, levels := &s.Columns[j], map[string]int{}
	c.Gaps = 0
	for i := range s.rows {
		typed, cell := s.typed(i, j)
		if s.isGap(cell) && (string(cell) != "None" || s.missing.texts["None"]) { // among words, None is a word
			c.Gaps++
			continue
		}
		level, seen := levels[string(cell)]
		if !seen {
			level = len(c.levels)
			levels[string(cell)], c.levels = level, append(c.levels, bytes.TrimSpace(typed))
		}
		s.Values[i][j] = float64(level)
	}
	kind := CategoryColumn
	if c.Labels = 2*len(levels) <= len(s.rows)-c.Gaps+1; !c.Labels {
		kind, c.levels = TextColumn, nil
		for _, row := range s.Values {
			row[j] = math.NaN()
		}
	}
	if c.Kind == "" {
		c.Kind = kind
	}
	if c.Labels {
		s.mergeSlips(j, levels)
	}
}

// mergeSlips counts a rare spelling of a category, such as "lyon." among many "Lyon", as the usual
// one. Spellings that are both common, such as the genotypes Aa and AA, stay apart.
func (s *Sheet) mergeSlips(j int, levels map[string]int) {
	counts, plain := make([]int, len(levels)), make([]string, len(levels))
	for _, row := range s.Values {
		if !math.IsNaN(row[j]) {
			counts[int(row[j])]++
		}
	}
	for text, level := range levels {
		plain[level] = strings.ToLower(strings.TrimSuffix(norm.NFKC.String(text), "."))
	}
	usual := map[string]int{}
	for level, text := range plain {
		if best, seen := usual[text]; !seen || counts[level] > counts[best] {
			usual[text] = level
		}
	}
	for _, row := range s.Values {
		if !math.IsNaN(row[j]) {
			level := int(row[j])
			if best := usual[plain[level]]; counts[best] >= 20*counts[level]-15 {
				row[j] = float64(best)
			}
		}
	}
}
