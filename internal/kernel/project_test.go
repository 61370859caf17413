package kernel

import (
	"slices"
	"testing"
)

func TestProjectionsAddInAscendingOrder(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, cells := range lengths(1) {
			inputs, fanIns := 1+t.IntN(3*cells+1), make([]uint32, cells)
			most := t.IntN(min(inputs, 20) + 1)
			for cell := range fanIns {
				fanIns[cell] = uint32(t.IntN(most + 1))
			}
			w, block := NewWiring(inputs, fanIns), t.floats(Lanes*(inputs+1))
			clear(block[Lanes*inputs:])
			want := make([]float32, Lanes*cells)
			for cell, fanIn := range fanIns {
				var chosen []uint32
				for _, input := range slices.Sorted(slices.Values(t.Perm(inputs)[:fanIn])) {
					chosen = append(chosen, uint32(input))
					for r := range Lanes {
						want[r*cells+cell] += block[input*Lanes+r]
					}
				}
				w.Connect(cell, chosen)
				same(t, "AppendInputs", w.AppendInputs(nil, cell), chosen)
			}

			all, one, x := t.floats(Lanes*w.Len()), t.floats(w.Len()), t.floats(inputs+1)
			w.ProjectBlock(all, block)
			for r := range Lanes {
				for i := range x {
					x[i] = block[i*Lanes+r]
				}
				w.Project(one, x)
				same(t, "Project", one[:cells], want[r*cells:][:cells])
				same(t, "ProjectBlock", all[r*w.Len():][:cells], one[:cells])
			}
			// Project takes one way or the other, so try both.
			gathered, masked := t.floats(w.Len()), t.floats(w.Len()-Lanes)
			w.fillMasks()
			projectOne(gathered, w.offsets, w.starts, x)
			projectMasked(masked, w.masks, x[:inputs])
			same(t, "projectOne", gathered[:cells], one[:cells])
			same(t, "projectMasked", masked[:cells], one[:cells])
		}
	})
}

func TestWeightsRoundEachProduct(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, cells := range lengths(1) {
			x := t.floats(1 + t.IntN(40))
			w, want, kept := NewWeights(cells, len(x)), make([]float32, cells), t.floats(len(x))
			for cell := range cells {
				weights := t.floats(len(x))
				w.Set(cell, weights)
				w.Get(cell, kept)
				same(t, "Get", kept, weights)
				for i, v := range x {
					want[cell] += float32(weights[i] * v)
				}
			}
			got := t.floats(w.Len())
			w.Project(got, x)
			same(t, "Project", got[:cells], want)
		}
	})
}
