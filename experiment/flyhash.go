package experiment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/progress"
)

func init() {
	register(Reproduction{"flyhash", "neighbours found by tags and by LSH (Dasgupta et al. 2017)", []DataFile{siftRows, mnistTest}, reproduceFlyHash})
}

const flyTrials, flyQueries, flyNeighbours = 5, 200, 200

func reproduceFlyHash(ctx context.Context, o Options) (*Report, error) {
	report := &Report{
		Title: "Dasgupta, Stevens and Navlakha 2017: mean average precision, in %",
		Protocol: []string{
			"Take 10,000 rows, add |column minimum| to each column, scale each row to mean 100 and truncate.",
			"Quantise every projection y as floor(y/10). Tags keep their values, and are compared by Euclidean distance.",
			"SIFT: 80 cells of 12 inputs. MNIST: 7,840 cells of 78 inputs. LSH is k Gaussian projections.",
			"The truth is the 200 nearest prepared rows, without the query. 200 queries, 5 circuits.",
			"AP sums the precision at each hit and divides by the number of hits, as the authors' script does.",
		},
		Notes: []string{
			"Dividing by the hits makes misses free. The rows marked ÷ 200 divide by the number of true neighbours.",
			"Naming k of m cells takes log₂ C(m, k) bits. The last two rows give as many to a code of signs.",
		},
	}
	plot := Plot{Title: "Neighbours of MNIST digits", XLabel: "hash length k", YLabel: "mean average precision, %", LogX: true}
	sift, err := newFlyTask(ctx, o, siftRows, 128)
	if err != nil {
		return nil, err
	}
	mnist, err := newFlyTask(ctx, o, mnistTest, 784)
	if err != nil {
		return nil, err
	}
	advance := progress.Start(ctx, "hashing", 8)
	for _, method := range []struct {
		name      string
		task      *flyTask
		circuit   func(k int, seed uint64) (*flyhash.Circuit, error)
		published []Point
	}{
		{"SIFT, winners", sift, wiringOf(128, 80), []Point{{X: 4, Y: 32.4}}},
		{"SIFT, random cells", sift, wiringOf(128, 4), []Point{{X: 4, Y: 17.7}}},
		{"MNIST, fly", mnist, wiringOf(784, 7840), []Point{{X: 4, Y: 44.8}, {X: 16, Y: 69}, {X: 32, Y: 80}}},
		{"MNIST, LSH", mnist, gaussianCircuit, []Point{{X: 4, Y: 16}, {X: 16, Y: 55}, {X: 32, Y: 74}}},
	} {
		line := Line{Name: method.name}
		for _, point := range method.published {
			byHits, byTruth, err := method.task.trials(ctx, int(point.X), method.circuit, method.task.quantisedTags)
			if err != nil {
				return nil, err
			}
			name := fmt.Sprintf("%s, k = %v", method.name, point.X)
			figure := overTrials(name, fmt.Sprint(point.Y), byHits, 1)
			report.Figures = append(report.Figures, figure, overTrials(name+", ÷ 200", "", byTruth, 1))
			line.Points = append(line.Points, Point{point.X, figure.Measured, figure.Deviation})
			advance(1)
		}
		if method.task == mnist {
			plot.Lines = append(plot.Lines, line, Line{Name: method.name + ", published", Points: method.published, Dashed: true})
		}
	}
	report.Picture = plot
	equal, err := mnist.atEqualBits(ctx)
	report.Figures = append(report.Figures, equal...)
	return report, err
}

// atEqualBits compares binary tags with the sign codes that take as many bits to store.
func (t *flyTask) atEqualBits(ctx context.Context) ([]Figure, error) {
	const cells, k = 7840, 4
	bits := int(math.Ceil(combin.LogGeneralizedBinomial(cells, k) / math.Ln2))
	_, fly, err := t.trials(ctx, k, wiringOf(784, cells), func(ctx context.Context, c *flyhash.Circuit) ([]flyhash.Tag, error) {
		return c.HashBatch(ctx, t.rows, flyhash.HashOptions{Threads: t.threads})
	})
	if err != nil {
		return nil, err
	}
	_, signs, err := t.trials(ctx, bits, gaussianCircuit, t.signTags)
	return []Figure{
		overTrials(fmt.Sprintf("MNIST, %d bits, binary tag of k = %d, ÷ 200", bits, k), "", fly, 1),
		overTrials(fmt.Sprintf("MNIST, %d bits, Gaussian signs, ÷ 200", bits), "", signs, 1),
	}, err
}

// signTags lists the cells that are not negative, so that tags rank as Hamming distance does.
func (t *flyTask) signTags(ctx context.Context, circuit *flyhash.Circuit) ([]flyhash.Tag, error) {
	expansions, err := circuit.ExpandBatch(ctx, t.rows, t.threads)
	tags := make([]flyhash.Tag, len(expansions))
	for r, sums := range expansions {
		for cell, sum := range sums {
			if sum >= 0 {
				tags[r].Cells = append(tags[r].Cells, uint32(cell))
			}
		}
	}
	return tags, err
}

func overTrials(name, published string, trials []float64, decimals int) Figure {
	mean, deviation := stat.MeanStdDev(trials, nil)
	return Figure{Name: name, Published: published, Measured: mean, Deviation: deviation, Decimals: decimals}
}

func wiringOf(inputs, cells int) func(int, uint64) (*flyhash.Circuit, error) {
	return func(k int, seed uint64) (*flyhash.Circuit, error) {
		return flyhash.New(inputs, flyhash.Options{Cells: cells, Winners: k, Seed: seed})
	}
}

// gaussianCircuit returns k Gaussian projections of a digit, which all win.
func gaussianCircuit(k int, seed uint64) (*flyhash.Circuit, error) {
	random, matrix := rand.New(rand.NewPCG(seed, 0)), make([][]float32, k)
	for cell := range matrix {
		for range 784 {
			matrix[cell] = append(matrix[cell], float32(random.NormFloat64()))
		}
	}
	return flyhash.FromMatrix(matrix, k)
}

// flyTask is prepared rows, with the true neighbours of some.
type flyTask struct {
	rows    [][]float32
	truth   map[int][]int
	queries []int
	threads int
}

func newFlyTask(ctx context.Context, o Options, file DataFile, dim int) (*flyTask, error) {
	rows, err := o.readRows(file, 10000, dim)
	if err != nil {
		return nil, err
	}
	least := slices.Clone(rows[0])
	for _, row := range rows {
		for i, v := range row {
			least[i] = min(least[i], v)
		}
	}
	whole := make([]flyhash.Tag, len(rows)) // as tags, so that an index finds their exact neighbours
	for r, row := range rows {
		var sum float64
		for i := range row {
			row[i] += max(least[i], -least[i])
			sum += float64(row[i])
		}
		for i, v := range row {
			if row[i] = float32(math.Trunc(float64(v) * 100 * float64(dim) / cmp.Or(sum, 1))); row[i] != 0 {
				whole[r] = flyhash.Tag{Cells: append(whole[r].Cells, uint32(i)), Values: append(whole[r].Values, row[i])}
			}
		}
	}
	t := &flyTask{rows: rows, queries: rand.New(rand.NewPCG(1, 0)).Perm(len(rows))[:flyQueries], threads: o.Threads}
	t.truth, err = t.neighbours(ctx, whole)
	return t, err
}

// neighbours returns the rows nearest to each query, without the query itself.
func (t *flyTask) neighbours(ctx context.Context, tags []flyhash.Tag) (map[int][]int, error) {
	var index flyhash.Index
	if _, err := index.Add(tags...); err != nil {
		return nil, err
	}
	nearest := map[int][]int{}
	for _, query := range t.queries {
		found, err := index.Search(tags[query], flyNeighbours+1)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, n := range found {
			if n.Row != query && len(nearest[query]) < flyNeighbours {
				nearest[query] = append(nearest[query], n.Row)
			}
		}
	}
	return nearest, nil
}

func (t *flyTask) quantisedTags(ctx context.Context, circuit *flyhash.Circuit) ([]flyhash.Tag, error) {
	tags, err := circuit.HashBatch(ctx, t.rows, flyhash.HashOptions{Values: true, Threads: t.threads})
	if err != nil {
		return nil, err
	}
	// The script does not centre rows, so what centring took from each cell is put back.
	var gains []float64
	for weights := range circuit.Matrix() {
		gains = append(gains, total(weights))
	}
	for r, tag := range tags {
		mean := total(t.rows[r]) / float64(circuit.Inputs())
		for i, cell := range tag.Cells {
			tag.Values[i] = float32(math.Floor(math.Round(float64(tag.Values[i])+mean*gains[cell]) / 10))
		}
	}
	return tags, nil
}

// trials returns the scores of the tags that hash makes with each of several circuits.
func (t *flyTask) trials(ctx context.Context, k int, wire func(k int, seed uint64) (*flyhash.Circuit, error),
	hash func(context.Context, *flyhash.Circuit) ([]flyhash.Tag, error),
) (byHits, byTruth []float64, err error) {
	byHits, byTruth = make([]float64, flyTrials), make([]float64, flyTrials)
	for trial := range flyTrials {
		circuit, err := wire(k, uint64(trial))
		if err != nil {
			return nil, nil, err
		}
		tags, err := hash(ctx, circuit)
		if err == nil {
			byHits[trial], byTruth[trial], err = t.score(ctx, tags)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return byHits, byTruth, nil
}

func (t *flyTask) score(ctx context.Context, tags []flyhash.Tag) (byHits, byTruth float64, err error) {
	found, err := t.neighbours(ctx, tags)
	for _, query := range t.queries {
		sum, hits := sumPrecisions(found[query], func(row int) bool { return slices.Contains(t.truth[query], row) })
		byHits += 100 * sum / max(hits, 1) / flyQueries
		byTruth += 100 * sum / flyNeighbours / flyQueries
	}
	return byHits, byTruth, err
}

func total(x []float32) (sum float64) {
	for _, v := range x {
		sum += float64(v)
	}
	return sum
}

// sumPrecisions adds up the precision at each hit in a ranking.
func sumPrecisions[T any](ranking []T, relevant func(T) bool) (sum, hits float64) {
	for place, item := range ranking {
		if relevant(item) {
			hits++
			sum += hits / float64(place+1)
		}
	}
	return sum, hits
}
