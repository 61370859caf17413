package flyhash

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestDefaults(t *testing.T) {
	for _, c := range []struct {
		inputs      int
		given, want Options
	}{
		{1, Options{}, Options{Cells: 40, FanIn: 1, Winners: 2}},
		{50, Options{Seed: 7}, Options{Cells: 2000, FanIn: 5, Winners: 100, Seed: 7}},
		{784, Options{}, Options{Cells: 31360, FanIn: 78, Winners: 1568}},
		{4096, Options{}, Options{Cells: 32768, FanIn: 409, Winners: 1638}},
		{128, Options{Cells: 10}, Options{Cells: 10, FanIn: 12, Winners: 1}},
	} {
		if got, err := c.given.resolve(c.inputs); got != c.want || err != nil {
			t.Errorf("%d inputs, %+v: got %+v, %v", c.inputs, c.given, got, err)
		}
	}
}

func TestNewRefusesBadSizes(t *testing.T) {
	for _, c := range []struct {
		inputs  int
		options Options
		want    string
	}{
		{0, Options{}, "0 inputs"},
		{-1, Options{}, "-1 inputs"},
		{math.MaxInt, Options{}, "inputs, want 1 to 16777216"},
		{10, Options{Cells: -5}, "-5 cells"},
		{10, Options{Cells: math.MaxInt}, "cells, want 1 to 16777216"},
		{10, Options{FanIn: -1}, "fan-in -1"},
		{10, Options{FanIn: 11}, "fan-in 11, want 1 to 10"},
		{10, Options{Density: 1.5}, "density 1.5"},
		{10, Options{Density: math.NaN()}, "density NaN"},
		{10, Options{Density: 0.5, FanIn: 2}, "not both"},
		{10, Options{Winners: -1}, "-1 winners"},
		{10, Options{Cells: 20, Winners: 21}, "21 winners, want 1 to 20"},
		{maxSize, Options{Cells: maxSize, FanIn: maxSize}, "connections"},
	} {
		_, err := New(c.inputs, c.options)
		wantError(t, err, c.want)
	}
}

func TestConnectionsRefusesMissingCells(t *testing.T) {
	c := mustNew(t, 5, Options{Cells: 3})
	for _, cell := range []int{-1, 3} {
		_, err := c.Connections(cell)
		wantError(t, err, fmt.Sprint("no cell ", cell))
	}
}

func TestEverySetOfInputsIsEquallyLikely(t *testing.T) {
	const sets, each = 20, 1000 // there are 20 ways to choose 3 of 6
	c := mustNew(t, 6, Options{Cells: sets * each, FanIn: 3})
	counts := map[[3]uint32]float64{}
	for cell := range sets * each {
		counts[[3]uint32(connections(t, c, cell))]++
	}
	var chiSquared float64
	for set, count := range counts {
		if set[0] >= set[1] || set[1] >= set[2] || int(set[2]) >= c.Inputs() {
			t.Errorf("a cell takes inputs %v", set)
		}
		chiSquared += (count - each) * (count - each) / each
	}
	if len(counts) != sets || chiSquared > 43.8 { // p = 0.001 at 19 degrees of freedom
		t.Errorf("%d sets, χ² = %.1f: %v", len(counts), chiSquared, counts)
	}
}

func TestWiringDependsOnTheSeedAndNotOnTheSize(t *testing.T) {
	small := mustNew(t, 100, Options{Cells: 20, Seed: 1})
	large := mustNew(t, 100, Options{Cells: 200, Seed: 1})
	other := mustNew(t, 100, Options{Cells: 20, Seed: 2})
	for cell := range 20 {
		got := connections(t, small, cell)
		if !slices.Equal(got, connections(t, large, cell)) || slices.Equal(got, connections(t, other, cell)) {
			t.Errorf("cell %d takes %v", cell, got)
		}
	}
}
