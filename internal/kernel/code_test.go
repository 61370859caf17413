package kernel

import (
	"math"
	"slices"
	"testing"
)

var codeWidths = []int{64, 128, 192, 320, 832, 1024, 1088, 4096}

func TestSignsAndTables(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, width := range codeWidths {
			y, centre, got, want := t.floats(width), t.floats(width), t.bytes(width/8), t.bytes(width/8)
			a, b, c := Signs(got, y, centre)
			wantA, wantB, wantC := signsGo(want, y, centre)
			same(t, "Signs", got, want)
			near(t, "sums of Signs", []float32{a, b, c}, []float32{wantA, wantB, wantC}, 1e-5*float64(width))

			got, want = t.bytes(4*width), t.bytes(4*width)
			same(t, "step of tables", []float32{tables(got, y)}, []float32{tablesGo(want, y)})
			if !slices.EqualFunc(got, want, func(a, b byte) bool { return max(a, b)-min(a, b) <= 1 }) {
				t.Fatalf("tables of width %d differ by more than rounding", width)
			}
		}
	})
}

func TestScanFollowsItsFormula(t *testing.T) {
	onEachTier(t, func(t tester) {
		const blockCount = 5
		for _, width := range codeWidths {
			query, blocks := t.floats(width), t.bytes(blockCount*BlockSize(width))
			var exact []float64 // offset + slope*(s·query + 1)
			for slot := range blockCount * BlockRows {
				code, y := make([]byte, width/8), t.floats(width)
				if slot == 0 {
					y = query // the largest sum that there can be
				}
				Signs(code, y, make([]float32, width))
				slope, offset, dot := RoundSlope(-0.5-t.Float32()/2), float32(t.NormFloat64()), 1.0
				for j, v := range query {
					dot += float64(v) * math.Copysign(1, float64(y[j]))
				}
				SetCode(blocks[slot/BlockRows*BlockSize(width):], slot%BlockRows, code, Factors(slope, offset))
				exact = append(exact, float64(offset)+float64(slope)*dot)
			}
			var tables Tables
			tables.Fill(query)
			which := append(t.pick(blockCount), 0)
			bases, shifts := t.floats(len(which)), slices.Repeat([]float32{tables.Shift(1)}, len(which))

			var all, some List
			tables.Scan(&all, blocks, which, bases, shifts, math.MaxFloat32)
			keys, slots := make([]float32, len(which)*BlockRows), make([]uint32, len(which)*BlockRows)
			scanGo(keys, slots, tables.entries, blocks, which, bases, shifts, tables.step, math.MaxFloat32, 0)
			same(t, "slots of Scan", all.IDs, slots)
			near(t, "keys of Scan", all.Keys, keys, 1e-3)
			for i, slot := range slots {
				keys[i] = float32(exact[slot]) + bases[i/BlockRows]
			}
			near(t, "keys of Scan against the formula", all.Keys, keys, 0.02+float64(tables.step)*math.Sqrt(float64(width))*0.7)

			tables.Scan(&some, blocks, which, bases, shifts, 0)
			all.AtMost(&all, 0)
			same(t, "Scan with a limit", some.IDs, all.IDs)
		}
	})
}

func TestFactorsKeepTheSlopeAndMostOfTheOffset(t *testing.T) {
	for _, slope := range []float32{0, -1e-20, -0.37, -255.9} {
		for _, offset := range []float32{0, 1e-20, -1, 1.999, 12345.6} {
			slope = RoundSlope(slope)
			word := Factors(slope, offset)
			gotSlope, gotOffset := math.Float32frombits(word<<16), math.Float32frombits(word)
			if gotSlope != slope || math.Abs(float64(gotOffset-offset)) > math.Abs(float64(offset))/256+1e-38 {
				t.Errorf("Factors(%g, %g) holds %g and %g", slope, offset, gotSlope, gotOffset)
			}
		}
	}
}
