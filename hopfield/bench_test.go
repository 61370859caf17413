package hopfield

import (
	"fmt"
	"testing"
)

func eachSize(b *testing.B, name string, bench func(b *testing.B, units, count int)) {
	for _, s := range [][2]int{{1024, 100}, {4096, 400}} {
		b.Run(fmt.Sprintf("%s,N=%d", name, s[0]), func(b *testing.B) { bench(b, s[0], s[1]) })
	}
}

func BenchmarkStore(b *testing.B) {
	for _, rule := range Rules() {
		eachSize(b, string(rule), func(b *testing.B, units, count int) {
			patterns := patternsFor(rule, count, units)
			for b.Loop() {
				trained(b, Options{Rule: rule}, patterns...)
			}
		})
	}
}

func BenchmarkRecall(b *testing.B) {
	for name, order := range map[string]Order{"random": Random, "synchronous": Synchronous} {
		eachSize(b, name, func(b *testing.B, units, count int) {
			cues, random := patternsFor(Hebb, count, units), seeded()
			n := trained(b, Options{Rule: Hebb}, cues...)
			for p, pattern := range cues {
				cues[p] = Corrupt(random, pattern, 0.1, Hebb)
			}
			for b.Loop() {
				_, err := n.RecallAll(b.Context(), cues, RecallOptions{Order: order, Threads: 1})
				must(b, err)
			}
		})
	}
}

func BenchmarkUpdate(b *testing.B) {
	state, patterns, similarities := make([]float32, 784), make([][]float32, 64), make([]float64, 64)
	for i := range patterns {
		patterns[i], similarities[i] = make([]float32, len(state)), -float64(i)
	}
	for b.Loop() {
		must(b, Update(state, patterns, similarities, 0.1))
	}
}
