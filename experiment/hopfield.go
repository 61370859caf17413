package experiment

import (
	"context"
	"fmt"

	"github.com/flymem/flymem/hopfield"
)

func init() {
	register(Reproduction{Name: "hopfield1982", About: "how many patterns 100 units hold (Hopfield 1982)", run: hopfield1982})
	register(Reproduction{Name: "capacity", About: "the capacity of Hebb's rule, and of those that followed", run: capacities})
}

func hopfield1982(ctx context.Context, options Options) (*Report, error) {
	const networks = 1000
	loads := []float64{0.03, 0.05, 0.07, 0.09, 0.1, 0.12, 0.15, 0.2}
	curves, err := Capacity(ctx, CapacityOptions{
		Units: 100, Loads: loads, Noises: []float64{0}, Networks: networks, Threads: options.Threads,
		Rules: []hopfield.Options{
			{Rule: hopfield.Hebb, States: hopfield.ZeroOne},
			{Rule: hopfield.Hebb, States: hopfield.ZeroOne, Clip: true},
			{Rule: hopfield.Hebb},
		},
	})
	if err != nil {
		return nil, err
	}
	paper, clipped, signed := curves[:len(loads)], curves[len(loads):], curves[2*len(loads):]
	plot := curves.Plot()
	plot.Lines[0].Name, plot.Lines[1].Name, plot.Lines[2].Name = "0/1 states", "0/1 states, clipped weights", "±1 states"
	plot.Lines = append(plot.Lines[:3], Line{Name: "published", Points: []Point{{X: 0.1, Y: 0.6}}, Scattered: true})
	return &Report{
		Title: "Hopfield 1982: the stability of stored patterns in 100 units",
		Protocol: []string{
			fmt.Sprintf("Store P random patterns by Hebb's rule, in each of %d networks.", networks),
			"States are 0 and 1 unless it says otherwise, and thresholds are 0.",
			"Start at each pattern, and update units at random until none would change.",
		},
		Figures: []Figure{
			shareFigure("P = 5: stays exact", "nearly always", paper[1].Exact),
			shareFigure("P = 10: stays exact", "0.6", paper[4].Exact),
			shareFigure("P = 15: under 5 errors", "about half", paper[6].Close),
			shareFigure("P = 12: under 5 errors", "", paper[5].Close),
			shareFigure("P = 9, clipped weights: under 5 errors", "as for P = 12", clipped[3].Close),
			shareFigure("P = 10, ±1 states: stays exact", "", signed[4].Exact),
		},
		Notes: []string{
			"The figure for P = 15 does not reproduce.",
			"Later theory is for ±1 states, which hold about twice as many patterns.",
		},
		Picture: plot,
	}, nil
}

func shareFigure(name, published string, e Estimate) Figure {
	return Figure{Name: name, Published: published, Measured: e.Mean, Decimals: 3}
}

// halfWay returns the load at which half of the patterns end with an overlap above 0.9 under Hebb's rule.
func halfWay(ctx context.Context, units, networks, cues, threads int) (float64, error) {
	curve, err := Capacity(ctx, CapacityOptions{
		Units: units, Rules: []hopfield.Options{{Rule: hopfield.Hebb}}, Noises: []float64{0},
		Loads: []float64{0.14, 0.15, 0.16, 0.17, 0.18, 0.2}, Networks: networks, Cues: cues, Threads: threads,
	})
	if err != nil {
		return 0, err
	}
	for i, after := range curve[1:] {
		if before := curve[i]; before.Close.Mean >= 0.5 && after.Close.Mean < 0.5 {
			return before.Load + (after.Load-before.Load)*(before.Close.Mean-0.5)/(before.Close.Mean-after.Close.Mean), nil
		}
	}
	return 0, fmt.Errorf("%d units do not cross one half between the loads 0.14 and 0.2", units)
}

func capacities(ctx context.Context, options Options) (*Report, error) {
	report := &Report{
		Title: "The capacity of Hopfield networks, for random patterns and ±1 states",
		Protocol: []string{
			"Half-way: start at 25 patterns in each of 10 networks, and find the load at which",
			"half of them come to rest with an overlap above 0.9.",
			"Stable and restored: the share of all patterns in 20 networks that come back exactly,",
			"from no noise and from 10% of units flipped. Units are updated at random.",
		},
		Notes: []string{"The load is patterns for each unit. Hebb's half-way load nears its limit only slowly."},
	}
	for _, units := range []int{500, 1000, 2000} {
		load, err := halfWay(ctx, units, 10, 25, options.Threads)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("hebb, N = %d: half-way load", units)
		report.Figures = append(report.Figures, Figure{Name: name, Published: "0.138 as N grows", Measured: load, Decimals: 3})
	}
	for _, c := range []struct {
		rule        hopfield.Rule
		units       int
		load, noise float64
		published   string
	}{
		{hopfield.Storkey, 256, 0.25, 0, "up to load 0.30"},
		{hopfield.Projection, 256, 0.9, 0, "up to load 1"},
		{hopfield.ProbabilityFlow, 256, 1.4, 0, "beyond load 1"},
		{hopfield.Storkey, 256, 0.25, 0.1, ""},
		{hopfield.Projection, 256, 0.25, 0.1, ""},
		{hopfield.ProbabilityFlow, 256, 0.25, 0.1, ""},
		{hopfield.Dense, 100, 2, 0, "up to load 3.62"},
		{hopfield.Dense, 100, 3, 0, "up to load 3.62"},
	} {
		curve, err := Capacity(ctx, CapacityOptions{
			Units: c.units, Rules: []hopfield.Options{{Rule: c.rule}}, Loads: []float64{c.load}, Noises: []float64{c.noise},
			Networks: 20, Cues: 1000, Threads: options.Threads,
		})
		if err != nil {
			return nil, err
		}
		measure := "stable"
		if c.noise > 0 {
			measure = "restored"
		}
		name := fmt.Sprintf("%s, N = %d, load %v: %s", c.rule, c.units, c.load, measure)
		report.Figures = append(report.Figures, shareFigure(name, c.published, curve[0].Exact))
	}
	curves, err := Capacity(ctx, CapacityOptions{
		Units: 256, Noises: []float64{0.1}, Cues: 25, Threads: options.Threads,
		Loads: []float64{0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9, 1},
		Rules: []hopfield.Options{
			{Rule: hopfield.Hebb}, {Rule: hopfield.Storkey}, {Rule: hopfield.Projection}, {Rule: hopfield.ProbabilityFlow}, {Rule: hopfield.Dense},
		},
	})
	report.Picture = curves.Plot()
	return report, err
}
