package main

func init() {
	const stencil = "middle, steps []float32, starts []uint32, rows []int8, which []uint32, ahead int"
	kernels = append(kernels, []kernel{
		{"moments", "dots, squares, query, " + stencil, "", func(g *gen) { g.moments(true) }},
		{"secondMoments", "squares, " + stencil, "", func(g *gen) { g.moments(false) }},
	}...)
}

// moments takes four rows at a time, which share the loads of the float32 arrays.
func (g *gen) moments(withDots bool) {
	const tile, run = 4, 64
	// eachRun visits the listed runs of the four rows from which[i] on.
	eachRun := func(i gpr, body func(rows []gpr, j gpr)) {
		which, width, first := g.base("which"), g.length("middle"), g.base("rows")
		var rows []gpr
		for r := range tile {
			rows = append(rows, g.rowAt(first, at(which, i, 4).Offset(4*r), width))
		}
		start, end := g.base("starts"), g.length("starts")
		g.LEAQ(at(start, end, 4), end)
		g.while(start, end, imm(4), func() { body(rows, g.word(deref(start, 0))) })
	}
	n, i := g.length("which"), g.integer("ahead")
	g.NEGQ(i)
	g.while(i, n, imm(tile), func() {
		fetched, next, front := g.label("fetched"), g.label("next"), g.integer("ahead")
		g.ADDQ(i, front)
		g.CMPQ(front, n)
		g.JGE(fetched)
		eachRun(front, func(rows []gpr, j gpr) {
			for _, row := range rows {
				g.PREFETCHT0(at(row, j, 1))
			}
		})
		g.mark(fetched)
		g.TESTQ(i, i)
		g.JS(next)

		var dots []vec
		var query gpr
		if withDots {
			dots, query = repeat(tile, g.zero), g.base("query")
		}
		squares, middle, steps := repeat(tile, g.zero), g.base("middle"), g.base("steps")
		eachRun(i, func(rows []gpr, j gpr) {
			for skip := 0; skip < run; skip += g.lanes {
				c := chunk{g: g, i: j, skip: skip}
				var q vec
				if withDots {
					q = c.load(query)
				}
				m, s := c.load(middle), c.load(steps)
				for r, row := range rows {
					x := g.fromBytes(c.at(row, 1))
					g.VFMADD213PS(m, s, x)
					g.VFMADD231PS(x, x, squares[r])
					if withDots {
						g.VFMADD231PS(q, x, dots[r])
					}
				}
			}
		})
		g.VMOVUPS(g.fourTotals(squares).AsX(), at(g.base("squares"), i, 4))
		if withDots {
			g.VMOVUPS(g.fourTotals(dots).AsX(), at(g.base("dots"), i, 4))
		}
		g.mark(next)
	})
}

// fourTotals returns a register whose first four lanes are the sums of the lanes of four others.
func (g *gen) fourTotals(vs []vec) vec {
	merge := func(low, high func(...op), a, b vec) vec {
		return g.apply(g.VADDPS, g.apply(low, b, a), g.apply(high, b, a))
	}
	v := merge(g.VUNPCKLPD, g.VUNPCKHPD, merge(g.VUNPCKLPS, g.VUNPCKHPS, vs[0], vs[1]), merge(g.VUNPCKLPS, g.VUNPCKHPS, vs[2], vs[3]))
	g.foldToFour(g.VADDPS, v, g.vec())
	return v
}
