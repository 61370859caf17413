package fill

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// A coding turns a row into a state: a vector of units in which every column has mean 0 and
// variance 1. Unit 0 is always 1, and gives the network its biases.
type coding struct {
	kinds    []Kind
	columns  []column
	units    int
	rowCount int
}

// A column is one unit if it holds numbers, and several if categories. It has none if it never varies.
type column struct {
	kind   Kind
	lo, hi int // its units
	known  int // how many cells

	mean, spread   float64
	least, most    float64     // of the values that are not wild
	floor, ceiling float64     // beyond which a value is wild
	levels         []float64   // the valid values in ascending order, if they can be listed
	codes          [][]float32 // the units of each level of a Category
	commonest      float64

	// A column with a long tail, such as incomes, has a knee. If it is bent, its unit stands for about
	// the logarithm of the values above that.
	knee                 float64
	bent                 bool
	bentMean, bentSpread float64
}

const (
	maxCodeUnits = 32 // categories beyond this many share units
	maxSteps     = 12 // an Integer column that repeats at most this many values keeps to them
	longTail     = 2  // a column has a long tail if its mean is this many times its median
)

var unknown = float32(math.NaN())

// shuffled returns rows in an order of which any first part is a fair sample.
func shuffled(rows [][]float64) [][]float64 {
	rows = slices.Clone(rows)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	return rows
}

func newCoding(rows [][]float64, kinds []Kind) (coding, error) {
	c := coding{kinds: kinds, units: 1, rowCount: len(rows)}
	var values []float64
	for j, kind := range kinds {
		values = values[:0]
		for _, row := range rows {
			if !math.IsNaN(row[j]) {
				values = append(values, row[j])
			}
		}
		col := column{kind: kind, lo: c.units, known: len(values), commonest: math.NaN()}
		switch {
		case len(values) == 0:
		case kind == Category:
			c.units += col.learnCategories(values, uint64(j))
		default:
			c.units += col.learnNumbers(values)
		}
		col.hi = c.units
		if c.columns = append(c.columns, col); max(c.units-1, len(kinds)) > MaxColumns {
			return c, fmt.Errorf("the table has more than %d columns, counting a category once for each of its values up to %d", MaxColumns, maxCodeUnits)
		}
	}
	return c, nil
}

// learnNumbers returns how many units the column needs. A wild value, such as a slip of the decimal
// point or -9999 for "no reading", would flatten all the others, so nothing is learned from it.
func (c *column) learnNumbers(values []float64) int {
	c.floor, c.ceiling = math.Inf(-1), math.Inf(1)
	sample := slices.Sorted(slices.Values(values[:min(len(values), 2000)]))
	if trim := 1 + len(sample)/100; len(sample) >= 10 {
		if lo, hi := sample[trim], sample[len(sample)-1-trim]; lo < hi {
			c.floor, c.ceiling = lo-20*(hi-lo), hi+20*(hi-lo)
		}
	}
	values = slices.DeleteFunc(values, func(v float64) bool { return v < c.floor || v > c.ceiling })
	c.least, c.most = slices.Min(values), slices.Max(values)
	if c.commonest = c.least; c.least == c.most {
		return 0
	}
	c.mean, c.spread = moments(values, max(-c.least, c.most))
	if c.kind == Integer {
		if counts := countLevels(values, maxSteps); len(counts) <= min(maxSteps, len(values)/5) {
			c.levels = slices.Sorted(maps.Keys(counts))
		}
	}
	c.commonest = c.decode([]float32{0}, false)
	positive := slices.DeleteFunc(sample, func(v float64) bool { return v <= 0 })
	if n := len(positive); c.least >= 0 && n >= 10 && c.mean > longTail*positive[n/2] {
		c.knee = max(positive[n/20], c.most/1e30)
		for i, v := range values {
			values[i] = c.bend(v)
		}
		c.bentMean, c.bentSpread = moments(values, c.bend(c.most))
	}
	return 1
}

// moments takes its sums in units of size, the largest value's, so that they cannot overflow.
func moments(values []float64, size float64) (mean, spread float64) {
	var squares float64
	n := float64(len(values))
	for _, v := range values {
		mean += v / size / n
	}
	for _, v := range values {
		squares += (v/size - mean) * (v/size - mean)
	}
	return mean * size, max(math.Sqrt(squares/n)*size, math.SmallestNonzeroFloat64)
}

func (c *column) bend(value float64) float64 { return math.Asinh(value / c.knee) }

// bent returns the coding with its long tails bent, and whether it has any.
func (c *coding) bent() (_ coding, differs bool) {
	other := *c
	other.columns = slices.Clone(c.columns)
	for j := range other.columns {
		if col := &other.columns[j]; col.knee > 0 {
			col.bent, differs = true, true
		}
	}
	return other, differs
}

// standard returns the unit of a number.
func (c *column) standard(value float64) float64 {
	if c.bent {
		return (c.bend(value) - c.bentMean) / c.bentSpread
	}
	return value/c.spread - c.mean/c.spread
}

// countLevels counts each value, but stops once it has seen more than limit different ones.
func countLevels(values []float64, limit int) map[float64]int {
	counts := map[float64]int{}
	for _, v := range values {
		if counts[v]++; len(counts) > limit {
			break
		}
	}
	return counts
}

// learnCategories returns how many units the column needs. A few levels get a unit each; more get
// random signs, which are about equally far apart too.
func (c *column) learnCategories(values []float64, seed uint64) int {
	counts := countLevels(values, len(values))
	c.levels = slices.Sorted(maps.Keys(counts))
	c.commonest = slices.MaxFunc(c.levels, func(a, b float64) int { return counts[a] - counts[b] })
	if len(c.levels) == 1 {
		return 0
	}
	units, random := min(len(c.levels), maxCodeUnits), rand.New(rand.NewPCG(2, seed))
	mean := make([]float32, units)
	for i, level := range c.levels {
		code := make([]float32, units)
		if len(c.levels) == units {
			code[i] = 1
		} else {
			kernel.AddByBit(code, []uint32{random.Uint32()}, -1, 1)
		}
		kernel.AddMultiple(mean, code, float32(counts[level])/float32(len(values)))
		c.codes = append(c.codes, code)
	}
	var variance float64
	for i, code := range c.codes {
		kernel.AddMultiple(code, mean, -1)
		variance += kernel.SumSquares(code) * float64(counts[c.levels[i]]) / float64(len(values))
	}
	for _, code := range c.codes {
		kernel.Scale(code, float32(1/math.Sqrt(variance)))
	}
	return units
}

// width is the length of a state, padded with zeros for the kernels.
func (c *coding) width() int { return kernel.PadLanes(c.units) }

// encode writes the state of a row, in which the units of gaps, wild values and new categories are unknown.
func (c *coding) encode(state []float32, row []float64) {
	state[0] = 1
	for j := range c.columns {
		col, value := &c.columns[j], row[j]
		switch {
		case col.lo == col.hi:
		case col.kind != Category && value >= col.floor && value <= col.ceiling:
			state[col.lo] = float32(min(max(col.standard(value), -1e6), 1e6))
		default:
			if level, ok := slices.BinarySearch(col.levels, value); ok && col.kind == Category {
				copy(state[col.lo:], col.codes[level])
			} else {
				col.hide(state)
			}
		}
	}
}

func (c *column) hide(state []float32) {
	for unit := c.lo; unit < c.hi; unit++ {
		state[unit] = unknown
	}
}

// knownIn says whether a state has a value for the column.
func (c *column) knownIn(state []float32) bool { return c.lo < c.hi && !isUnknown(state[c.lo]) }

func isUnknown(value float32) bool { return math.IsNaN(float64(value)) }

// decode returns the valid value nearest to the column's units. Unless exact, which says that the
// column follows from the others, a number keeps to the range that was seen.
func (c *column) decode(units []float32, exact bool) float64 {
	if c.kind == Category {
		best, nearest := 0, float32(math.Inf(1))
		for level, code := range c.codes {
			if distance := kernel.Inner(code, code) - 2*kernel.Inner(code, units); distance < nearest {
				best, nearest = level, distance
			}
		}
		return c.levels[best]
	}
	value := c.mean + c.spread*float64(units[0])
	if c.bent {
		value = c.knee * math.Sinh(c.bentMean+c.bentSpread*float64(units[0]))
	}
	if !exact || math.IsInf(value, 0) || value < 0 && c.least >= 0 {
		value = min(max(value, c.least), c.most)
	}
	if c.levels != nil {
		above, _ := slices.BinarySearch(c.levels, value)
		if above == len(c.levels) || above > 0 && value-c.levels[above-1] < c.levels[above]-value {
			above--
		}
		return c.levels[above]
	}
	if c.kind == Integer {
		return math.Round(value) + 0 // adding 0 turns -0 into 0
	}
	return value
}
