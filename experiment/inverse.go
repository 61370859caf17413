package experiment

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/flymem/flymem/flyhash"
)

func init() {
	register(Reproduction{"inverse", "digits rebuilt from their expansions and tags", []DataFile{mnistTest}, reproduceInverse})
}

func reproduceInverse(ctx context.Context, o Options) (*Report, error) {
	const shown = 10
	digits, err := o.readRows(mnistTest, 10000, 784)
	if err != nil {
		return nil, err
	}
	circuit, err := flyhash.New(784, flyhash.Options{Cells: 7056, Density: 0.12, Winners: 353})
	if err != nil {
		return nil, err
	}
	inverse, err := circuit.Inverse(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{"full expansion", "binary tag, by least squares", "binary tag", "tag with values"}
	sheet, correlations := make(digitSheet, 1+len(names)), make([][]float64, len(names))
	for _, digit := range digits[:shown] {
		rebuilt, err := rebuild(circuit, inverse, digit)
		if err != nil {
			return nil, err
		}
		sheet[0] = append(sheet[0], digit)
		for i, row := range rebuilt {
			sheet[i+1], correlations[i] = append(sheet[i+1], row), append(correlations[i], stat.Correlation(asDoubles(digit), asDoubles(row), nil))
		}
	}
	report := &Report{
		Title:    "Correlation of MNIST digits with their reconstructions",
		Protocol: []string{"Hash the first 10 test digits with 7,056 cells at density 0.12, and 353 winners."},
		Notes:    []string{"The picture shows the digits, and under them a row for each figure, in order."},
		Picture:  sheet,
	}
	for i, name := range names {
		report.Figures = append(report.Figures, overTrials(name, "", correlations[i], 3))
	}
	return report, nil
}

func rebuild(circuit *flyhash.Circuit, inverse *flyhash.Inverse, digit []float32) (rows [4][]float32, err error) {
	full, expandErr := circuit.Expand(digit)
	tag, hashErr := circuit.Hash(digit, flyhash.HashOptions{Values: true})
	ones := make([]float32, len(full))
	for _, cell := range tag.Cells {
		ones[cell] = 1
	}
	var errs [4]error
	rows[0], errs[0] = inverse.Solve(full)
	rows[1], errs[1] = inverse.Solve(ones)
	rows[2], errs[2] = inverse.Guess(flyhash.Tag{Cells: tag.Cells})
	rows[3], errs[3] = inverse.Guess(tag)
	return rows, cmp.Or(expandErr, hashErr, cmp.Or(errs[:]...))
}

func asDoubles(x []float32) (wide []float64) {
	for _, v := range x {
		wide = append(wide, float64(v))
	}
	return wide
}

// digitSheet is rows of pictures of 28 × 28, each shaded over its own range.
type digitSheet [][][]float32

func (s digitSheet) Save(path string) error {
	const side, zoom = 28, 4
	width, height := side*zoom*len(s[0]), side*zoom*len(s)
	sheet := image.NewGray(image.Rect(0, 0, width, height))
	for down, row := range s {
		for across, digit := range row {
			lo, hi := slices.Min(digit), slices.Max(digit)
			for y := range side * zoom {
				for x := range side * zoom {
					shade := (digit[y/zoom*side+x/zoom] - lo) / cmp.Or(hi-lo, 1)
					sheet.SetGray(across*side*zoom+x, down*side*zoom+y, color.Gray{uint8(255 * shade)})
				}
			}
		}
	}
	const pixel = vg.Inch / dotsPerInch
	return savePicture(path, vg.Length(width)*pixel, vg.Length(height)*pixel, func(c draw.Canvas) { c.DrawImage(c.Rectangle, sheet) })
}
