package experiment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flymem/flymem/experiment/capacity"
)

type (
	// CapacityOptions describe a sweep of load and noise.
	CapacityOptions = capacity.Options
	// CapacityPoint is what one rule does at one load and noise.
	CapacityPoint = capacity.Point
	// Estimate is a mean over networks, with a 95% confidence interval.
	Estimate = capacity.Estimate
)

// CapacityCurves are the points of a sweep: by rule, then by noise, then by load.
type CapacityCurves []CapacityPoint

// Capacity is [capacity.Sweep], with a result that can be drawn.
func Capacity(ctx context.Context, o CapacityOptions) (CapacityCurves, error) {
	return capacity.Sweep(ctx, o)
}

// pointAt draws the half of an interval that fits on both sides.
func pointAt(x float64, e Estimate) Point { return Point{x, e.Mean, min(e.Mean-e.Low, e.High-e.Mean)} }

// Plot draws exact recall against load, with each rule's theory as an upright line if it is in range.
func (c CapacityCurves) Plot() Plot {
	plot := Plot{XLabel: "load (patterns for each unit)", YLabel: "share restored exactly"}
	if len(c) == 0 {
		return plot
	}
	plot.Title = fmt.Sprintf("Capacity of %d units, with 95%% intervals", c[0].Units)
	var baselines []Line
	limits := Line{Name: "theory:", Scattered: true}
	for rest := c; len(rest) > 0; {
		first, end := rest[0], 1
		for end < len(rest) && rest[end].Load > rest[end-1].Load {
			end++
		}
		noise := fmt.Sprintf(", %.3g%% noise", 100*first.Noise)
		measured, baseline := Line{Name: string(first.Rule) + noise}, Line{Name: "nearest pattern" + noise, Dashed: true}
		if first.Rule.Sparse() {
			baseline.Name = "nearest sparse pattern" + noise
		}
		for _, p := range rest[:end] {
			measured.Points = append(measured.Points, pointAt(p.Load, p.Exact))
			baseline.Points = append(baseline.Points, Point{X: p.Load, Y: p.Nearest.Mean})
		}
		drawn := slices.ContainsFunc(baselines, func(l Line) bool { return l.Name == baseline.Name })
		if plot.Lines = append(plot.Lines, measured); first.Noise > 0 && !drawn {
			baselines = append(baselines, baseline)
		}
		upright := Point{X: first.Theory, Y: 0.5, Error: 0.5}
		if first.Theory >= first.Load && first.Theory <= rest[end-1].Load && !slices.Contains(limits.Points, upright) {
			limits.Name, limits.Points = fmt.Sprintf("%s %s %.3g,", limits.Name, first.Rule, first.Theory), append(limits.Points, upright)
		}
		rest = rest[end:]
	}
	if plot.Lines = append(plot.Lines, baselines...); len(limits.Points) > 0 {
		limits.Name = strings.TrimSuffix(limits.Name, ",")
		plot.Lines = append(plot.Lines, limits)
	}
	return plot
}
