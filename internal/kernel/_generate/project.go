package main

const projectParams = "out []float32, offsets, starts []uint32, x []float32"

func init() {
	kernels = append(kernels, []kernel{
		{"projectOne", projectParams, "", (*gen).projectOne},
		{"projectBlock", projectParams, "", (*gen).projectBlock},
		{"projectMasked", "out []float32, masks []uint16, x []float32", "", (*gen).projectMasked},
		{"projectWeighted", "out, weights, x []float32", "", (*gen).projectWeighted},
	}...)
}

// eachGroup visits the groups of 16 cells of a wiring, with out pointing at the first of their
// sums. body gets a loop over the lines of the group's offsets, which it may emit many times.
func (g *gen) eachGroup(body func(out gpr, lines func(func(line gpr)))) {
	out, group, start, last := g.base("out"), g.base("offsets"), g.base("starts"), g.length("starts")
	g.LEAQ(at(start, last, 4).Offset(-4), last)
	g.while(start, last, imm(4), func() {
		next := g.word(deref(start, 4))
		g.SUBL(deref(start, 0), next.As32())
		g.SHLQ(imm8(6), next)
		g.ADDQ(group, next)
		body(out, func(each func(line gpr)) {
			line := g.copyOf(group)
			g.while(line, next, imm(64), func() { each(line) })
		})
		g.MOVQ(next, group)
		g.ADDQ(imm(64), out)
	})
}

// eachSpan sums spans of 128 cells, eight registers of them at a time. The parameter matrix has
// the given bits for each input of each cell. add gets a register of one input, and the address of
// that input's bits for the cells of sum.
func (g *gen) eachSpan(matrix string, bits int, add func(sum, input vec, from mem)) {
	const span, registers = 128, 8
	out, first, x, n := g.base("out"), g.base(matrix), g.base("x"), g.length("x")
	g.loop(g.length("out"), span, func(cell gpr) {
		line := g.GP64()
		for part := 0; part < span; part += registers * g.lanes {
			sums := repeat(registers, g.zero)
			g.MOVQ(first, line)
			g.loop(n, 1, func(i gpr) {
				input := g.broadcast(at(x, i, 4))
				for j, sum := range sums {
					add(sum, input, deref(line, (part+j*g.lanes)*bits/8))
				}
				g.ADDQ(imm(span*bits/8), line)
			})
			for j, sum := range sums {
				g.VMOVUPS(sum, at(out, cell, 4).Offset(4*part+j*g.size()))
			}
		}
		g.MOVQ(line, first)
	})
}

func (g *gen) projectMasked() {
	g.eachSpan("masks", 1, func(sum, input vec, from mem) {
		if g.wide() {
			mask := g.K()
			g.KMOVW(from, mask)
			g.VADDPS(input, sum, mask, sum)
			return
		}
		mask := g.vec()
		g.VPBROADCASTB(from, mask)
		g.VPSLLVD(g.table("bitToSign", 8, func(i int) uint32 { return uint32(31 - i) }), mask, mask)
		g.VBLENDVPS(mask, g.apply(g.VADDPS, input, sum), sum, sum)
	})
}

func (g *gen) projectWeighted() {
	g.eachSpan("weights", 32, func(sum, input vec, from mem) { g.VADDPS(g.apply(g.VMULPS, from, input), sum, sum) })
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
						offset := g.word(deref(line, 4*(cell+j)))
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
