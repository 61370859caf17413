package flyhash

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func mustNew(t testing.TB, inputs int, options Options) *Circuit {
	t.Helper()
	c, err := New(inputs, options)
	must(t, err)
	return c
}

func mustHash(t *testing.T, c *Circuit, row []float32) Tag {
	t.Helper()
	tag, err := c.Hash(row, HashOptions{Values: true})
	must(t, err)
	return tag
}

func connections(t *testing.T, c *Circuit, cell int) []uint32 {
	inputs, err := c.Connections(cell)
	must(t, err)
	return inputs
}

// randomRows returns values in [0, 1) that are the same on every machine.
func randomRows(n, inputs int) [][]float32 {
	random, rows := rand.NewPCG(1, 2), make([][]float32, n)
	for r := range rows {
		for range inputs {
			rows[r] = append(rows[r], float32(random.Uint64()>>40)/(1<<24))
		}
	}
	return rows
}

func sameTag(a, b Tag) bool {
	return slices.Equal(a.Cells, b.Cells) && slices.Equal(a.Values, b.Values)
}

func mustHashBatch(t *testing.T, c *Circuit, rows [][]float32, values bool) []Tag {
	t.Helper()
	tags, err := c.HashBatch(t.Context(), rows, HashOptions{Values: values})
	must(t, err)
	return tags
}

func widen(x []float32) (wide []float64) {
	for _, v := range x {
		wide = append(wide, float64(v))
	}
	return wide
}

func centred(c *Circuit, row []float32) []float64 {
	x := widen(row)
	if c.Centre() != nil {
		floats.Sub(x, widen(c.Centre()))
	} else {
		floats.AddConst(-floats.Sum(x)/float64(len(x)), x)
	}
	return x
}

// expand reads y = A(x − mean(x)) directly, in float64.
func expand(c *Circuit, row []float32) (y []float64) {
	x := centred(c, row)
	for weights := range c.Matrix() {
		y = append(y, floats.Dot(widen(weights), x))
	}
	return y
}
