package experiment

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/flyhash"
)

func init() {
	files := []DataFile{mnistTrain, mnistTrainLabels, mnistTest, mnistTestLabels}
	register(Reproduction{"biohash", "digits of one class found by learned tags (Ryali et al. 2020)", files, reproduceBioHash})
}

const bioQueries = 1000

func reproduceBioHash(ctx context.Context, o Options) (*Report, error) {
	rows, labels, err := splitDigits(o)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Title: "Ryali et al. 2020: mean average precision on MNIST, in %",
		Protocol: []string{
			"Rank 69,000 digits for each of 100 others a class, by the overlap of binary tags. Ties are in random order.",
			"A digit is relevant if it has the query's label, and precision is averaged over the whole ranking.",
			"Learn 20k cells from the 69,000, centred, in 45 batch passes. Δ is the push on a row's runner-up.",
		},
	}
	published := []Point{{X: 4, Y: 49.3}, {X: 16, Y: 54.9}}
	plot := Plot{Title: "Learned tags on MNIST", XLabel: "winners k", YLabel: "mean average precision, %", LogX: true}
	for _, repulsion := range []float64{0, 0.1} {
		line := Line{Name: fmt.Sprint("Δ = ", repulsion)}
		for _, point := range published {
			circuit, err := flyhash.Learn(ctx, rows[bioQueries:], flyhash.LearnOptions{Winners: int(point.X), Repulsion: repulsion, Threads: o.Threads})
			if err != nil {
				return nil, err
			}
			tags, err := circuit.HashBatch(ctx, rows, flyhash.HashOptions{Threads: o.Threads})
			if err != nil {
				return nil, err
			}
			score := classPrecision(tags, labels, circuit.Options().Cells)
			line.Points = append(line.Points, Point{X: point.X, Y: score})
			name := fmt.Sprintf("k = %v, %s", point.X, line.Name)
			report.Figures = append(report.Figures, Figure{Name: name, Published: fmt.Sprint(point.Y), Measured: score, Decimals: 1})
		}
		plot.Lines = append(plot.Lines, line)
	}
	plot.Lines = append(plot.Lines, Line{Name: "published", Points: published, Dashed: true})
	report.Picture = plot
	return report, nil
}

// splitDigits returns all of MNIST in random order, but with 100 of each class first.
func splitDigits(o Options) (rows [][]float32, labels []float32, err error) {
	var parts [4][][]float32
	for i, file := range []DataFile{mnistTrain, mnistTest, mnistTrainLabels, mnistTestLabels} {
		if parts[i], err = o.readRows(file, []int{60000, 10000}[i%2], []int{784, 1}[i/2]); err != nil {
			return nil, nil, err
		}
	}
	digits, classes := slices.Concat(parts[:2]...), slices.Concat(parts[2:]...)
	var queries, others []int
	taken := map[float32]int{}
	for _, r := range rand.New(rand.NewPCG(1, 0)).Perm(len(digits)) {
		if taken[classes[r][0]]++; taken[classes[r][0]] <= bioQueries/10 {
			queries = append(queries, r)
		} else {
			others = append(others, r)
		}
	}
	for _, r := range append(queries, others...) {
		rows, labels = append(rows, digits[r]), append(labels, classes[r][0])
	}
	return rows, labels, nil
}

// classPrecision ranks every other tag for each query by a counting sort, since overlaps are few and small.
func classPrecision(tags []flyhash.Tag, labels []float32, cells int) (score float64) {
	byMisses := make([][]float32, len(tags[0].Cells)+1)
	for q, query := range tags[:bioQueries] {
		missing := slices.Repeat([]int{1}, cells)
		for _, cell := range query.Cells {
			missing[cell] = 0
		}
		for i := range byMisses {
			byMisses[i] = byMisses[i][:0]
		}
		for r := bioQueries; r < len(tags); r++ {
			misses := 0
			for _, cell := range tags[r].Cells {
				misses += missing[cell]
			}
			byMisses[misses] = append(byMisses[misses], labels[r])
		}
		sum, hits := sumPrecisions(slices.Concat(byMisses...), func(label float32) bool { return label == labels[q] })
		score += 100 * sum / max(hits, 1) / bioQueries
	}
	return score
}
