package main

import (
	"fmt"
	"math"
)

func init() {
	kernels = append(kernels, []kernel{
		{"multiply", "x, by []float32", "", (*gen).multiply},
		{"butterfly", "a, b []float32", "", (*gen).butterfly},
		{"hadamard", "x []float32", "", (*gen).hadamard},
	}...)
}

func (g *gen) multiply() {
	x, by := g.base("x"), g.base("by")
	g.loop(g.length("x"), g.lanes, func(i gpr) {
		g.VMOVUPS(g.apply(g.VMULPS, at(by, i, 4), g.load(at(x, i, 4))), at(x, i, 4))
	})
}

func (g *gen) butterfly() { g.butterflies(g.base("a"), g.base("b"), g.length("a")) }

func (g *gen) butterflies(a, b, n gpr) {
	g.loop(n, g.lanes, func(i gpr) {
		sum, difference := g.sumAndDifference(g.load(at(a, i, 4)), g.load(at(b, i, 4)))
		g.VMOVUPS(sum, at(a, i, 4))
		g.VMOVUPS(difference, at(b, i, 4))
	})
}

func (g *gen) sumAndDifference(a, b vec) (vec, vec) {
	return g.apply(g.VADDPS, b, a), g.apply(g.VSUBPS, b, a)
}

// laneSigns returns -1 in the lanes whose number has the given bit, and 1 in the others.
func (g *gen) laneSigns(bit int) mem {
	return g.table(fmt.Sprint("laneSigns", bit), 16, func(lane int) uint32 {
		return math.Float32bits(float32(1 - 2*(lane>>bit&1)))
	})
}

// partners swaps each lane of v with the one whose number differs in the given bit.
func (g *gen) partners(v vec, bit int) vec {
	swapped, order := g.vec(), imm8([]int{0xb1, 0x4e}[bit%2])
	switch {
	case bit < 2:
		g.VPERMILPS(order, v, swapped)
	case g.wide():
		g.VSHUFF32X4(order, v, v, swapped)
	default:
		g.VPERM2F128(imm8(1), v, v, swapped)
	}
	return swapped
}

func (g *gen) hadamard() {
	x, n := g.base("x"), g.length("x")
	var signs []vec
	for bit := 0; 1<<bit < g.lanes; bit++ {
		signs = append(signs, g.load(g.laneSigns(bit)))
	}
	g.Comment("The stages that stay within four registers.")
	g.loop(n, 4*g.lanes, func(i gpr) {
		var v [4]vec
		for j := range v {
			v[j] = g.load(at(x, i, 4).Offset(j * g.size()))
			for bit, sign := range signs {
				g.VFMADD213PS(g.partners(v[j], bit), sign, v[j])
			}
		}
		for _, pair := range [][2]int{{0, 1}, {2, 3}, {0, 2}, {1, 3}} {
			v[pair[0]], v[pair[1]] = g.sumAndDifference(v[pair[0]], v[pair[1]])
		}
		for j := range v {
			g.VMOVUPS(v[j], at(x, i, 4).Offset(j*g.size()))
		}
	})
	g.Comment("The wider stages.")
	span := g.copyOf(imm(4 * g.lanes))
	g.while(span, n, span, func() {
		i, a, b := g.counter(), g.GP64(), g.GP64()
		g.while(i, n, span, func() {
			g.LEAQ(at(x, i, 4), a)
			g.ADDQ(span, i)
			g.LEAQ(at(x, i, 4), b)
			g.butterflies(a, b, span)
		})
	})
}
