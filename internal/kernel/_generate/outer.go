package main

func init() {
	kernels = append(kernels, []kernel{
		{"addOuters", "tile, a, b []float32", "", (*gen).addOuters},
		{"addMultiple", "dst, x []float32, factor float32", "", (*gen).addMultiple},
		{"scaleAll", "x []float32, factor float32", "", (*gen).scaleAll},
		{"inner", "a, b []float32", "float32", (*gen).inner},
	}...)
}

// addOuters keeps four rows of the tile in registers, as many columns at a time as there is room for.
func (g *gen) addOuters() {
	across := g.lanes / 4
	tile, a, b, n := g.base("tile"), g.base("a"), g.base("b"), g.length("b")
	g.loop(imm(64), 4, func(gpr) {
		for first := 0; first < 256; first += across * g.size() {
			place := func(i int) mem { return deref(tile, i/across*256+first+i%across*g.size()) }
			sums := make([]vec, 4*across)
			for i := range sums {
				sums[i] = g.load(place(i))
			}
			g.loop(n, 64, func(k gpr) {
				var columns []vec
				for j := range across {
					columns = append(columns, g.load(at(b, k, 4).Offset(first+j*g.size())))
				}
				for row := range 4 {
					factor := g.broadcast(at(a, k, 4).Offset(4 * row))
					for j, column := range columns {
						g.VFMADD231PS(factor, column, sums[row*across+j])
					}
				}
			})
			for i, sum := range sums {
				g.VMOVUPS(sum, place(i))
			}
		}
		g.ADDQ(imm(4*256), tile)
		g.ADDQ(imm(4*4), a)
	})
}

func (g *gen) addMultiple() {
	dst, x, factor := g.base("dst"), g.base("x"), g.param("factor")
	g.sweep(g.length("x"), g.lanes, 4, func(c chunk) {
		sum := c.load(dst)
		g.VFMADD231PS(c.load(x), factor, sum)
		c.store(sum, dst)
	})
}

func (g *gen) inner() {
	a, b, sums := g.base("a"), g.base("b"), repeat(4, g.zero)
	g.sweep(g.length("a"), g.lanes, 4, func(c chunk) { g.VFMADD231PS(c.load(a), c.load(b), sums[c.way]) })
	g.result(0, g.fold(g.VADDPS, 4, sums...))
}

func (g *gen) scaleAll() {
	x, factor := g.base("x"), g.param("factor")
	g.sweep(g.length("x"), g.lanes, 4, func(c chunk) { c.store(g.apply(g.VMULPS, c.load(x), factor), x) })
}
