package main

func init() {
	kernels = append(kernels, []kernel{
		{"distances", "out, query, known []float64, rows []float32, dim int, which []uint32, ahead int", "", (*gen).distances},
		{"products", "dots, squares, query, known []float64, rows []float32, dim int, which []uint32, ahead int", "", (*gen).products},
		{"byteDistances", "out, query, steps []float32, rows []int8, which []uint32, ahead int", "", (*gen).byteDistances},
		{"byteDots", "out, query []float32, rows []int8, which []uint32, ahead int", "", (*gen).byteDots},
	}...)
}

// floatRows runs add over each listed float32 row, and stores one float64 total in each of outs.
func (g *gen) floatRows(outs []string, add func(x vec, query, known mem, sums []vec)) {
	const ways = 4
	query, known, dim, stride := g.base("query"), g.base("known"), g.integer("dim"), g.integer("dim")
	g.SHLQ(imm8(2), stride)
	g.gather(stride, func(i, row gpr) {
		sums := repeat(ways*len(outs), g.zero)
		g.sweep(dim, g.lanes/2, ways, func(c chunk) {
			var mine []vec
			for out := range outs {
				mine = append(mine, sums[out*ways+c.way])
			}
			add(c.loadDoubles(row), c.at(query, 8), c.at(known, 8), mine)
		})
		for out, name := range outs {
			g.VMOVSD(g.fold(g.VADDPD, 8, sums[out*ways:][:ways]...).AsX(), at(g.base(name), i, 8))
		}
	})
}

func (g *gen) distances() {
	g.floatRows([]string{"out"}, func(x vec, query, known mem, sums []vec) {
		g.VFNMADD132PD(known, g.load(query), x)
		g.VFMADD231PD(x, x, sums[0])
	})
}

func (g *gen) products() {
	g.floatRows([]string{"dots", "squares"}, func(x vec, query, known mem, sums []vec) {
		g.VMULPD(known, x, x)
		g.VFMADD231PD(query, x, sums[0])
		g.VFMADD231PD(x, x, sums[1])
	})
}

// byteRows runs add over each listed int8 row, and stores the float32 total. The row's values come
// to add as x, and column addresses the matching part of a float32 array.
func (g *gen) byteRows(add func(x, sum vec, column func(base gpr) mem)) {
	out, width := g.base("out"), g.length("query")
	g.gather(width, func(i, row gpr) {
		sums := repeat(4, g.zero)
		g.loop(width, 4*g.lanes, func(j gpr) {
			for way, sum := range sums {
				c := chunk{g: g, i: j, skip: way * g.lanes}
				add(g.fromBytes(c.at(row, 1)), sum, func(base gpr) mem { return c.at(base, 4) })
			}
		})
		g.VMOVSS(g.fold(g.VADDPS, 4, sums...).AsX(), at(out, i, 4))
	})
}

func (g *gen) byteDistances() {
	query, steps := g.base("query"), g.base("steps")
	g.byteRows(func(x, sum vec, column func(gpr) mem) {
		g.VFNMADD132PS(column(steps), g.load(column(query)), x)
		g.VFMADD231PS(x, x, sum)
	})
}

func (g *gen) byteDots() {
	query := g.base("query")
	g.byteRows(func(x, sum vec, column func(gpr) mem) { g.VFMADD231PS(column(query), x, sum) })
}
