package experiment

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
)

func init() {
	register(Reproduction{"novelty", "the fly's Bloom filter against true distances (Dasgupta et al. 2018)", []DataFile{odourTable, siftRows}, reproduceNovelty})
}

func reproduceNovelty(ctx context.Context, o Options) (*Report, error) {
	odours, err := readOdours(o.path(odourTable))
	if err != nil {
		return nil, err
	}
	sift, err := o.readRows(siftRows, 10000, 128)
	if err != nil {
		return nil, err
	}
	var correlations [20]float64
	var points []Point
	for seed := range correlations {
		if correlations[seed], points, err = foldNovelty(ctx, odours, uint64(seed), o.Threads); err != nil {
			return nil, err
		}
	}
	r, _, err := foldNovelty(ctx, sift[:5000], 0, o.Threads)
	return &Report{
		Title: "Dasgupta, Sheehan, Stevens and Navlakha 2018: how novelty correlates with distance",
		Protocol: []string{
			"Scale n rows to unit length. Use 30n cells of 6 inputs, 40 winners, and δ = ε = 0.",
			"For each of 10 folds, store the other nine and score the fold's rows.",
			"Pool the folds, and take Pearson's r against the cosine distance to the nearest stored row.",
		},
		Figures: []Figure{overTrials("110 odours, 20 seeds", "0.657", correlations[:], 3), {Name: "5,000 SIFT rows", Published: "0.535", Measured: r, Decimals: 3}},
		Picture: Plot{Title: "Novelty of odours", XLabel: "cosine distance to the nearest stored odour", YLabel: "novelty", Lines: []Line{{Name: "one seed", Points: points, Scattered: true}}},
	}, err
}

func readOdours(path string) ([][]float32, error) {
	const headers, odours, receptors = 2, 110, 24
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(lines) < headers+odours || len(lines[0]) <= receptors {
		return nil, fmt.Errorf("%s: want %s", path, odourTable.About)
	}
	rows := make([][]float32, odours)
	for r := range rows {
		for _, cell := range lines[headers+r][1 : 1+receptors] {
			v, err := strconv.ParseFloat(cell, 32)
			if err != nil {
				return nil, fmt.Errorf("%s: line %d: %w", path, headers+r+1, err)
			}
			rows[r] = append(rows[r], float32(v))
		}
	}
	return rows, nil
}

// foldNovelty returns Pearson's r, and each row's distance and novelty. It scales the rows.
func foldNovelty(ctx context.Context, rows [][]float32, seed uint64, threads int) (float64, []Point, error) {
	const folds = 10
	circuit, err := flyhash.New(len(rows[0]), flyhash.Options{Cells: 30 * len(rows), FanIn: 6, Winners: 40, Seed: seed})
	if err != nil {
		return 0, nil, err
	}
	var parts [folds][][]float32
	for i, r := range rand.New(rand.NewPCG(seed, 0)).Perm(len(rows)) {
		kmeans.Normalise(rows[r])
		parts[i%folds] = append(parts[i%folds], rows[r])
	}
	var distances, novelties []float64
	var points []Point
	for fold, held := range parts {
		stored := slices.Concat(slices.Concat(parts[:fold], parts[fold+1:])...)
		filter, err := flyhash.NewFilter(circuit, flyhash.FilterOptions{Horizon: flyhash.Never})
		if err == nil {
			_, err = filter.ObserveBatch(ctx, stored, threads)
		}
		if err != nil {
			return 0, nil, err
		}
		scores, err := filter.NoveltyBatch(ctx, held, threads)
		if err != nil {
			return 0, nil, err
		}
		novelties = append(novelties, scores...)
		for i, row := range held {
			distance := 2.0
			for _, other := range stored {
				distance = min(distance, 1-float64(kernel.Inner(row, other)))
			}
			distances, points = append(distances, distance), append(points, Point{X: distance, Y: scores[i]})
		}
	}
	return stat.Correlation(distances, novelties, nil), points, nil
}
