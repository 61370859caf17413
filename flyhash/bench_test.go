package flyhash

import (
	"fmt"
	"testing"
)

// eachShape runs bench on the fly's circuit, two for SIFT and one for MNIST.
func eachShape(b *testing.B, bench func(b *testing.B, c *Circuit, rows [][]float32)) {
	for _, s := range [][4]int{{50, 2000, 6, 100}, {128, 1280, 12, 16}, {128, 2560, 12, 128}, {784, 7840, 78, 32}} {
		b.Run(fmt.Sprintf("d=%d,m=%d,s=%d,k=%d", s[0], s[1], s[2], s[3]), func(b *testing.B) {
			rows := randomRows(256, s[0])
			bench(b, mustNew(b, s[0], Options{Cells: s[1], FanIn: s[2], Winners: s[3]}), rows)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(rows)), "ns/row")
		})
	}
}

func BenchmarkHashInto(b *testing.B) {
	eachShape(b, func(b *testing.B, c *Circuit, rows [][]float32) {
		var tag Tag
		for b.Loop() {
			for _, row := range rows {
				must(b, c.HashInto(&tag, row, HashOptions{}))
			}
		}
	})
}

func BenchmarkHashBatch(b *testing.B) {
	eachShape(b, func(b *testing.B, c *Circuit, rows [][]float32) {
		for b.Loop() {
			_, err := c.HashBatch(b.Context(), rows, HashOptions{Threads: 1})
			must(b, err)
		}
	})
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		mustNew(b, 784, Options{Cells: 7840})
	}
}

func BenchmarkGuess(b *testing.B) {
	c, _ := New(512, Options{Cells: 4096, Winners: 64})
	inverse, _ := c.Inverse(b.Context())
	tag, _ := c.Hash(randomRows(1, 512)[0], HashOptions{})
	for b.Loop() {
		if _, err := inverse.Guess(tag); err != nil {
			b.Fatal(err)
		}
	}
}
