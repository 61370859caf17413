package main

const projectParams = "out []float32, offsets []uint32, fanIn int, x []float32"

func init() {
	kernels = append(kernels, []kernel{
		{"projectOne", projectParams, "", (*gen).projectOne},
		{"projectBlock", projectParams, "", (*gen).projectBlock},
	}...)
}

// eachGroup visits the groups of 16 cells of a wiring, with out pointing at the first of their
// sums. body gets a loop over the lines of the group's offsets, which it may emit many times.
func (g *gen) eachGroup(body func(out gpr, lines func(func(line gpr)))) {
	out, group, end, size := g.base("out"), g.base("offsets"), g.length("offsets"), g.integer("fanIn")
	g.LEAQ(at(group, end, 4), end)
	g.SHLQ(imm8(6), size)
	g.while(group, end, size, func() {
		next := g.GP64()
		g.LEAQ(at(group, size, 1), next)
		body(out, func(each func(line gpr)) {
			line := g.copyOf(group)
			g.while(line, next, imm(64), func() { each(line) })
		})
		g.ADDQ(imm(64), out)
	})
}

func (g *gen) projectOne() {
	x := g.base("x")
	g.eachGroup(func(out gpr, lines func(func(gpr))) {
		sums := repeat(16/g.lanes, g.zero)
		lines(func(line gpr) {
			for j, sum := range sums {
				inputs := g.load(deref(line, j*g.size()))
				g.VPSRLD(imm8(4), inputs, inputs)
				g.VADDPS(g.lookUp(x, inputs), sum, sum)
			}
		})
		for j, sum := range sums {
			g.VMOVUPS(sum, deref(out, j*g.size()))
		}
	})
}

// lookUp returns the float32 values at the given places of the array at base.
func (g *gen) lookUp(base gpr, places vec) vec {
	v := g.zero()
	if g.wide() {
		all := g.K()
		g.KXNORW(all, all, all)
		g.VGATHERDPS(at(base, places, 4), all, v)
	} else {
		g.VGATHERDPS(g.splat("allOnes", 0xffffffff), at(base, places, 4), v)
	}
	return v
}

// projectBlock sums a square of cells × rows at a time, with a register for each cell, and then
// turns the square so that each row's sums lie together.
func (g *gen) projectBlock() {
	x, stride := g.base("x"), g.length("out")
	g.SHRQ(imm8(2), stride) // bytes in the sums of one of 16 rows
	g.eachGroup(func(out gpr, lines func(func(gpr))) {
		for cell := 0; cell < 16; cell += g.lanes {
			to := g.copyOf(out)
			for row := 0; row < 16; row += g.lanes {
				sums := repeat(g.lanes, g.zero)
				lines(func(line gpr) {
					for j, sum := range sums {
						offset := g.GP64()
						g.MOVL(deref(line, 4*(cell+j)), offset.As32())
						g.VADDPS(at(x, offset, 4).Offset(4*row), sum, sum)
					}
				})
				g.transpose(sums)
				for _, v := range sums {
					g.VMOVUPS(v, deref(to, 4*cell))
					g.ADDQ(stride, to)
				}
			}
		}
	})
}

// transpose replaces vs, a register for each lane, so that lane j of vs[i] is what lane i of
// vs[j] was. Each round moves one bit of the register's number into the lane's number.
func (g *gen) transpose(vs []vec) {
	round := func(bit int, low, high func(...op)) {
		for i := range vs {
			if j := i | 1<<bit; j != i {
				vs[i], vs[j] = g.apply(low, vs[j], vs[i]), g.apply(high, vs[j], vs[i])
			}
		}
	}
	with := func(instruction func(...op), order int) func(...op) {
		return func(ops ...op) { instruction(append([]op{imm8(order)}, ops...)...) }
	}
	round(1, g.VUNPCKLPS, g.VUNPCKHPS)
	round(0, g.VUNPCKLPS, g.VUNPCKHPS)
	if !g.wide() {
		halves := func(ops ...op) { g.VPERM2F128(ops[0], ops[1], ops[2], ops[3]) }
		round(2, with(halves, 0x20), with(halves, 0x31))
		return
	}
	even, odd := with(g.VSHUFF32X4, 0x88), with(g.VSHUFF32X4, 0xdd)
	round(2, even, odd)
	round(3, even, odd)
}
