package main

func init() {
	kernels = append(kernels, []kernel{
		{"addProduct", "dst, a, b []float32, rows, depth, width, rowStep, depthStep int", "", (*gen).addProduct},
		{"addSquaredGaps", "dst, x []float32, centre float32", "", (*gen).addSquaredGaps},
	}...)
}

// addProduct covers dst with the largest tiles that fit, and keeps each in registers.
func (g *gen) addProduct() {
	inBytes := func(param string) gpr {
		r := g.integer(param)
		g.SHLQ(imm8(2), r)
		return r
	}
	dst, a, width, rowStep, depthStep := g.base("dst"), g.base("a"), inBytes("width"), inBytes("rowStep"), inBytes("depthStep")
	tile := func(column gpr, tall, across int) {
		sums := repeat(tall*across, g.vec)
		eachSum := func(move func(sum vec, place mem)) {
			row := g.copyOf(dst)
			for r := range tall {
				for j := range across {
					move(sums[r*across+j], at(row, column, 1).Offset(j*g.size()))
				}
				g.ADDQ(width, row)
			}
		}
		eachSum(func(sum vec, place mem) { g.VMOVUPS(place, sum) })
		left, right := g.copyOf(a), g.base("b")
		g.loop(address(g.Param("depth")), 1, func(gpr) {
			var values []vec
			for j := range across {
				values = append(values, g.load(at(right, column, 1).Offset(j*g.size())))
			}
			place := g.copyOf(left)
			for r := range tall {
				factor := g.broadcast(deref(place, 0))
				for j, value := range values {
					g.VFMADD231PS(factor, value, sums[r*across+j])
				}
				g.ADDQ(rowStep, place)
			}
			g.ADDQ(depthStep, left)
			g.ADDQ(width, right)
		})
		eachSum(func(sum vec, place mem) { g.VMOVUPS(sum, place) })
	}
	row := g.counter()
	for _, tall := range []int{4, 1} {
		g.wholeSteps(row, g.integer("rows"), tall, func() {
			column := g.counter()
			for across := g.lanes / 4; across*g.lanes >= 16; across /= 2 {
				g.wholeSteps(column, width, across*g.size(), func() { tile(column, tall, across) })
			}
			g.LEAQ(at(dst, width, uint8(tall)), dst)
			g.LEAQ(at(a, rowStep, uint8(tall)), a)
		})
	}
}

func (g *gen) addSquaredGaps() {
	dst, x, centre := g.base("dst"), g.base("x"), g.param("centre")
	g.sweep(g.length("x"), g.lanes, 4, func(c chunk) {
		sum, gap := c.load(dst), g.apply(g.VSUBPS, centre, c.load(x))
		g.VFMADD231PS(gap, gap, sum)
		c.store(sum, dst)
	})
}
