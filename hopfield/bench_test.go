package hopfield

import (
	"fmt"
	"testing"
)

func eachSize(b *testing.B, bench func(b *testing.B, units int, patterns [][]int8)) {
	for _, s := range [][2]int{{1024, 100}, {4096, 400}} {
		b.Run(fmt.Sprintf("N=%d,P=%d", s[0], s[1]), func(b *testing.B) {
			bench(b, s[0], randomPatterns(seeded(), s[1], s[0], PlusMinus))
		})
	}
}

func BenchmarkStore(b *testing.B) {
	eachSize(b, func(b *testing.B, units int, patterns [][]int8) {
		for b.Loop() {
			trained(b, units, Options{}, patterns...)
		}
	})
}

func BenchmarkRecall(b *testing.B) {
	eachSize(b, func(b *testing.B, units int, patterns [][]int8) {
		n, cue := trained(b, units, Options{}, patterns...), noisy(patterns[0])
		for b.Loop() {
			recall(b, n, cue, 0)
		}
	})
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
