package kernel

import "testing"

func TestProjectionsAddInTheOrderGiven(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, cells := range lengths(1) {
			inputs, fanIn := 1+t.IntN(3*cells+1), 1+t.IntN(20)
			w, block := NewWiring(cells, inputs, fanIn), t.floats(Lanes*inputs)
			want := make([]float32, Lanes*cells)
			for cell := range cells {
				chosen := make([]uint32, fanIn)
				for i := range chosen {
					chosen[i] = t.Uint32N(uint32(inputs))
					for r := range Lanes {
						want[r*cells+cell] += block[int(chosen[i])*Lanes+r]
					}
				}
				w.Connect(cell, chosen)
				same(t, "Input", []int{w.Input(cell, fanIn-1)}, []int{int(chosen[fanIn-1])})
			}

			all, one, x := t.floats(Lanes*w.Len()), t.floats(w.Len()), t.floats(inputs)
			w.ProjectBlock(all, block)
			for r := range Lanes {
				for i := range x {
					x[i] = block[i*Lanes+r]
				}
				w.Project(one, x)
				same(t, "Project", one[:cells], want[r*cells:][:cells])
				same(t, "ProjectBlock", all[r*w.Len():][:w.Len()], one)
			}
		}
	})
}
