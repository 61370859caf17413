package vecfile

import (
	"slices"
	"strconv"
	"strings"
)

// Numbers that name or date a row measure nothing of it. Some names say so by themselves; others,
// such as "time" and "number", only if the values agree.
var (
	keyName       = pattern(`(^| )(id|uid|uuid|guid|pk|fk|rowid|userid|rownum|primary key)$|^id `)
	maybeKeyName  = pattern(`(^| )(key|no|nr|num|number|code|serial|sku|isbn)$|^(#|index|idx|row|record|sample|seq)$`)
	timeName      = pattern(`(^| )(timestamp|datetime|unixtime|unix time)( |$)|(^| )date$|^(created|updated|modified|recorded)( at| on)?$`)
	maybeTimeName = pattern(`(^| )(time|ts|t|epoch|date|day|when|at|unix|utc)( |$)`)
	wordBreak     = pattern(`(\p{Ll})(\p{Lu})|[^\pL\pN#]+`)
)

// traits are what the first values of a column of numbers have in common.
type traits struct {
	distinct bool // they are whole, and all differ
	counting bool // they are 0, 1, 2 or 1, 2, 3 and so on, for many rows
	instants bool // they could be Unix times of this century, in seconds or thousandths of them
	rising   bool // over many rows
}

// The Unix times at which this century starts and ends.
const centuryStart, centuryEnd = 946684800, 4102444800

func traitsOf(rows []sampleRow, column int) traits {
	var values []float64
	whole := true
	for _, row := range rows {
		if column >= len(row.cells) || isMissing(row.cells[column]) {
			continue
		}
		cell := row.cells[column]
		value, err := strconv.ParseFloat(strings.Replace(string(cell), ",", ".", 1), 64)
		if err != nil {
			continue
		}
		if kind := classify(cell); kind == pointCell || kind == commaCell {
			if value < centuryStart { // neither a key nor a time
				return traits{}
			}
			whole = false
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		return traits{}
	}
	t := traits{rising: len(values) >= fewRows && slices.IsSorted(values)}
	slices.Sort(values)
	least, most, n := values[0], values[len(values)-1], len(values)
	t.distinct = whole && len(slices.Compact(values)) == n
	t.counting = t.distinct && t.rising && n >= 20 && (least == 0 || least == 1) && most-least == float64(n-1)
	for unit := 1.0; unit <= 1e9; unit *= 1000 {
		t.instants = t.instants || least >= centuryStart*unit && most < centuryEnd*unit
	}
	return t
}

// words returns a name in lower case with spaces between its words: "order id" for OrderID.
func (c column) words() string {
	return strings.ToLower(strings.TrimSpace(wordBreak().ReplaceAllString(c.name, "$1 $2")))
}

// isKey reports whether a column, which may be a table's first, names rows or things that they belong to.
func (c column) isKey(first bool) bool {
	words := c.words()
	return keyName().MatchString(words) || c.distinct && maybeKeyName().MatchString(words) || c.counting && first
}

func (c column) isTime() bool {
	words := c.words()
	return timeName().MatchString(words) || c.instants && (c.rising || maybeTimeName().MatchString(words))
}

// withoutKeys leaves keys and timestamps out of a vector's columns, unless it would have no others.
func (p *planner) withoutKeys(numbers []int) []int {
	var kept, keys []int
	for _, i := range numbers {
		if c := p.columns[i]; c.isKey(i == 0) || c.isTime() {
			keys = append(keys, i)
		} else {
			kept = append(kept, i)
		}
	}
	if len(keys) == 0 || len(kept) == 0 || positional(namesAt(p.columns, numbers)) {
		return numbers
	}
	p.notes = append(p.notes, "took "+quoteAll(namesAt(p.columns, keys))+" for a key or a time (--columns overrides)")
	return kept
}
