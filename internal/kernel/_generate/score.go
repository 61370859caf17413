package main

const scoreParams = "out []float32, weights []uint8, scales, biases []float32, x []int8, xScales []float32, xSums []int32"

func init() {
	kernels = append(kernels, []kernel{
		{"scoreOne", scoreParams, "", func(g *gen) { g.score(1) }},
		{"scoreFour", scoreParams, "", func(g *gen) { g.score(4) }},
	}...)
}

// score emits the product of a few int8 rows with a panel, a tile of registers at a time.
func (g *gen) score(rows int) {
	weights, columns, width := g.base("weights"), g.length("scales"), g.length("x")
	g.SHRQ(imm8(rows/2), width)
	group := g.copyOf(width) // bytes in a group of 16 columns
	g.SHLQ(imm8(4), group)
	column := g.counter()
	tile := func(across int) { // registers of columns
		sums := make([][]vec, rows)
		for r := range sums {
			sums[r] = repeat(across, g.zero)
		}
		x := g.base("x")
		end := g.addressOf(at(x, width, 1))
		if g.wide() {
			g.tileVNNI(sums, weights, group, x, end, width)
		} else {
			g.tileAVX2(sums, weights, x, end, width)
		}
		out, scales, biases, xScales := g.base("out"), g.base("scales"), g.base("biases"), g.base("xScales")
		for r := range sums {
			xScale := g.broadcast(deref(xScales, 4*r))
			for j, v := range sums[r] {
				g.VCVTDQ2PS(v, v)
				g.VMULPS(xScale, v, v)
				g.VMULPS(at(scales, column, 4).Offset(j*g.size()), v, v)
				g.VADDPS(at(biases, column, 4).Offset(j*g.size()), v, v)
				g.VMOVUPS(v, at(out, column, 4).Offset(j*g.size()))
			}
			g.LEAQ(at(out, columns, 4), out)
		}
	}
	if !g.wide() {
		g.while(column, columns, imm(16), func() { tile(2) })
		return
	}
	if rows > 1 {
		g.while(column, columns, imm(64), func() { tile(4) })
		return
	}
	whole := g.copyOf(columns)
	g.ANDQ(imm(-64), whole)
	g.while(column, whole, imm(64), func() { tile(4) })
	g.while(column, columns, imm(16), func() { tile(1) })
}

// fourApart addresses four places, stride bytes apart, that move with base.
func (g *gen) fourApart(base, stride gpr) []mem {
	triple := g.addressOf(at(stride, stride, 2))
	return []mem{deref(base, 0), at(base, stride, 1), at(base, stride, 2), at(base, triple, 1)}
}

// tileVNNI takes the weights as the unsigned bytes that they are, and removes their excess of
// 128 afterwards.
func (g *gen) tileVNNI(sums [][]vec, weights, group, x, end, width gpr) {
	groups, rows := g.fourApart(weights, group)[:len(sums[0])], g.fourApart(x, width)
	ways := [][][]vec{sums}
	if len(sums) == 1 { // four sums alone would wait on each other
		ways = append(ways, [][]vec{repeat(len(groups), g.zero)})
	}
	g.while(x, end, imm(4*len(ways)), func() {
		for way, sums := range ways {
			var w []vec
			for _, from := range groups {
				w = append(w, g.load(from.Offset(64*way)))
			}
			for r := range sums {
				values := g.broadcast(rows[r].Offset(4 * way))
				for j, sum := range sums[r] {
					g.VPDPBUSD(values, w[j], sum)
				}
			}
		}
		g.ADDQ(imm(64*len(ways)), weights)
	})
	g.LEAQ(groups[len(groups)-1], weights)
	xSums := g.base("xSums")
	for r := range sums {
		excess := g.broadcast(deref(xSums, 4*r))
		g.VPSLLD(imm8(7), excess, excess)
		for j, sum := range sums[r] {
			for _, other := range ways[1:] {
				g.VPADDD(other[r][j], sum, sum)
			}
			g.VPSUBD(excess, sum, sum)
		}
	}
}

// tileAVX2 moves the signs of x onto the weights, so that no pair of products can saturate.
func (g *gen) tileAVX2(sums [][]vec, weights, x, end, width gpr) {
	rows := g.fourApart(x, width)
	excess, ones := g.splat("byte128s", 0x80808080), g.splat("wordOnes", 0x00010001)
	g.while(x, end, imm(4), func() {
		w := []vec{g.apply(g.VXORPS, deref(weights, 0), excess), g.apply(g.VXORPS, deref(weights, 32), excess)}
		for r := range sums {
			values, sizes := g.broadcast(rows[r]), g.vec()
			g.VPABSB(values, sizes)
			for j, sum := range sums[r] {
				t := g.vec()
				g.VPSIGNB(values, w[j], t)
				g.VPMADDUBSW(t, sizes, t)
				g.VPMADDWD(ones, t, t)
				g.VPADDD(t, sum, sum)
			}
		}
		g.ADDQ(imm(64), weights)
	})
}
