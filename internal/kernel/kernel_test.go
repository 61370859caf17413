package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// tester makes inputs for one tier, and checks that no kernel wrote outside them.
type tester struct {
	*testing.T
	*rand.Rand
}

func onEachTier(t *testing.T, test func(tester)) {
	t.Helper()
	EachTier(func(tier Tier) {
		t.Run(tier.String(), func(t *testing.T) { test(tester{t, rand.New(rand.NewPCG(1, 2))}) })
	})
}

// lengths returns multiples of unit: every small one, and some large ones.
func lengths(unit int) []int {
	var ns []int
	for n := range 70 {
		ns = append(ns, n*unit)
	}
	return append(ns, 127*unit, 128*unit, 300*unit)
}

// guarded returns n values at a random alignment, between guards that must not change.
func guarded[T float32 | float64 | int8 | uint8](t tester, n int, value func() T) []T {
	const guard = 99
	before := 32 + t.IntN(16)
	all := slices.Repeat([]T{guard}, before+n+32)
	for i := range n {
		all[before+i] = value()
	}
	t.Cleanup(func() {
		for _, v := range slices.Concat(all[:before], all[before+n:]) {
			if v != guard {
				t.Errorf("a kernel wrote outside an array of %d", n)
				return
			}
		}
	})
	return all[before : before+n : before+n]
}

func (t tester) floats(n int) []float32 {
	return guarded(t, n, func() float32 { return float32(t.NormFloat64()) })
}

func (t tester) doubles(n int) []float64 { return guarded(t, n, t.NormFloat64) }
func (t tester) int8s(n int) []int8      { return guarded(t, n, func() int8 { return int8(t.Uint32()) }) }
func (t tester) bytes(n int) []byte      { return guarded(t, n, func() byte { return byte(t.Uint32()) }) }

// pick returns up to 40 row numbers below rows.
func (t tester) pick(rows int) []uint32 {
	which := make([]uint32, t.IntN(40))
	for i := range which {
		which[i] = t.Uint32N(uint32(rows))
	}
	return which
}

func same[T comparable](t tester, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s of %d values:\n got %v\nwant %v", what, len(want), got, want)
	}
}

func near[T float32 | float64](t tester, what string, got, want []T, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b T) bool { return math.Abs(float64(a-b)) <= tolerance }) {
		t.Fatalf("%s, within %g:\n got %v\nwant %v", what, tolerance, got, want)
	}
}

func TestCap(t *testing.T) {
	avx512, avx2, neon := []Tier{Generic, AVX2, AVX512}, []Tier{Generic, AVX2}, []Tier{Generic, NEON}
	for _, c := range []struct {
		cpu   []Tier
		limit string
		want  Tier
		bad   bool
	}{
		{avx512, "", AVX512, false},
		{avx512, "AVX2", AVX2, false},
		{avx512, "generic", Generic, false},
		{avx512, "neon", Generic, false},
		{avx2, "avx512", AVX2, false},
		{avx2, "sse", AVX2, true},
		{neon, "neon", NEON, false},
		{neon, "avx2", NEON, false},
		{neon, "generic", Generic, false},
	} {
		if got, err := capped(c.cpu, c.limit); slices.Max(got) != c.want || (err != nil) != c.bad {
			t.Errorf("capped(%v, %q) = %v, %v", c.cpu, c.limit, got, err)
		}
	}
}
