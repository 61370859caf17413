package main

func init() {
	kernels = append(kernels, []kernel{
		{"affine", "dst, x []float32, factor float32, shift, scale []float32", "", (*gen).affine},
		{"extend", "lo, hi, x []float32, factor float32", "", (*gen).extend},
		{"sumSquares", "x []float32", "float64", (*gen).sumSquares},
		{"widen", "dst []float64, x []float32", "", (*gen).widen},
		{"accumulate", "sums []float64, x []float32, weight float64", "", (*gen).accumulate},
		{"maxAbs", "x []float32", "float32", (*gen).maxAbs},
		{"round", "dst []int8, x []float32, factor float32", "(sum, squares, lost float32)", (*gen).round},
		{"addScaled", "sum []float32, x []int8, scale float32", "", (*gen).addScaled},
	}...)
}

func (g *gen) affine() {
	dst, x, shift, scale, factor := g.base("dst"), g.base("x"), g.base("shift"), g.base("scale"), g.param("factor")
	g.sweep(g.length("x"), g.lanes, 1, func(c chunk) {
		v := g.apply(g.VMULPS, c.load(x), factor)
		g.VSUBPS(c.load(shift), v, v)
		g.VMULPS(c.load(scale), v, v)
		c.store(v, dst)
	})
}

func (g *gen) extend() {
	lo, hi, x, factor := g.base("lo"), g.base("hi"), g.base("x"), g.param("factor")
	g.sweep(g.length("x"), g.lanes, 1, func(c chunk) {
		v := g.apply(g.VMULPS, c.load(x), factor)
		c.store(g.apply(g.VMINPS, c.load(lo), v), lo)
		c.store(g.apply(g.VMAXPS, c.load(hi), v), hi)
	})
}

func (g *gen) sumSquares() {
	x, sums := g.base("x"), repeat(4, g.zero)
	g.sweep(g.length("x"), g.lanes/2, 4, func(c chunk) {
		v := c.loadDoubles(x)
		g.VFMADD231PD(v, v, sums[c.way])
	})
	g.VMOVSD(g.fold(g.VADDPD, 8, sums...).AsX(), address(g.ReturnIndex(0)))
}

func (g *gen) widen() {
	dst, x := g.base("dst"), g.base("x")
	g.sweep(g.length("x"), g.lanes/2, 1, func(c chunk) { g.VMOVUPS(c.loadDoubles(x), c.at(dst, 8)) })
}

func (g *gen) accumulate() {
	sums, x, weight := g.base("sums"), g.base("x"), g.vec()
	g.VBROADCASTSD(address(g.Param("weight")), weight)
	g.sweep(g.length("x"), g.lanes/2, 1, func(c chunk) {
		v := g.apply(g.VMULPD, c.loadDoubles(x), weight)
		g.VMOVUPS(g.apply(g.VADDPD, c.at(sums, 8), v), c.at(sums, 8))
	})
}

func (g *gen) maxAbs() {
	x, abs, most := g.base("x"), g.absMask(), repeat(2, g.zero)
	g.sweep(g.length("x"), g.lanes, 2, func(c chunk) {
		g.VMAXPS(g.apply(g.VANDPS, c.load(x), abs), most[c.way], most[c.way])
	})
	g.result(0, g.fold(g.VMAXPS, 4, most...))
}

func (g *gen) round() {
	dst, x, factor := g.base("dst"), g.base("x"), g.param("factor")
	least, most := g.splatFloat("minInt8", -128), g.splatFloat("maxInt8", 127)
	sum, squares, lost := g.zero(), g.zero(), g.zero()
	g.loop(g.length("x"), g.lanes, func(i gpr) {
		exact := g.apply(g.VMULPS, at(x, i, 4), factor)
		whole, rounded := g.apply(g.VMAXPS, least, exact), g.vec()
		g.VMINPS(most, whole, whole)
		g.VCVTPS2DQ(whole, whole)
		g.VCVTDQ2PS(whole, rounded)
		g.storeBytes(whole, at(dst, i, 1))
		g.VADDPS(rounded, sum, sum)
		g.VFMADD231PS(rounded, rounded, squares)
		g.VSUBPS(rounded, exact, exact)
		g.VFMADD231PS(exact, exact, lost)
	})
	g.totals(sum, squares, lost)
}

func (g *gen) addScaled() {
	sum, x, scale := g.base("sum"), g.base("x"), g.param("scale")
	g.loop(g.length("x"), g.lanes, func(i gpr) {
		v := g.apply(g.VMULPS, g.fromBytes(at(x, i, 1)), scale)
		g.VADDPS(at(sum, i, 4), v, v)
		g.VMOVUPS(v, at(sum, i, 4))
	})
}
