package kernel

import (
	"slices"
	"testing"
)

func TestMoments(t *testing.T) {
	onEachTier(t, func(t tester) {
		for width := Align; width <= 10*Align; width += Align {
			rows, which := t.int8s(9*width), t.pick(9)
			s := Stencil{Query: t.floats(width), Middle: t.floats(width), Steps: t.floats(width)}
			for j := range s.Steps {
				if s.Steps[j] /= 128; j%Align == 0 && t.IntN(3) > 0 {
					s.Starts = append(s.Starts, uint32(j))
				}
			}
			n := len(which)
			dots, squares, wantDots, wantSquares := t.floats(n), t.floats(n), t.floats(n), t.floats(n)
			s.Moments(dots, squares, rows, which)
			momentsGo(wantDots, wantSquares, s.Query, s.Middle, s.Steps, s.Starts, rows, which, 0)
			near(t, "Moments", slices.Concat(dots, squares), slices.Concat(wantDots, wantSquares), 1e-5*float64(width))
			alone := t.floats(n)
			s.Moments(nil, alone, rows, which)
			near(t, "Moments without dots", alone, wantSquares, 1e-5*float64(width))
		}
	})
}
