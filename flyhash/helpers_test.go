package flyhash

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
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

func connections(t *testing.T, c *Circuit, cell int) []int {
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
