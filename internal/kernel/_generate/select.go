package main

import "math"

func init() {
	kernels = append(kernels, []kernel{
		{"argMin", "keys []float32", "int", (*gen).argMin},
		{"minima", "dst, keys []float32", "", (*gen).minima},
		{"bisect", "keys []float32, least, most int", "float32", (*gen).bisect},
		{"between", "toKeys []float32, toIDs []uint32, keys []float32, ids []uint32, lo, hi float32", "int", (*gen).between},
	}...)
}

// extreme folds the keys with instruction, for which start changes nothing.
func (g *gen) extreme(instruction func(...op), start vec, keys, n gpr) vec {
	best := repeat(4, func() vec { return g.load(start) })
	g.sweep(n, g.lanes, 4, func(c chunk) { instruction(c.loadOr(keys, start), best[c.way], best[c.way]) })
	return g.fold(instruction, 4, best...)
}

func (g *gen) argMin() {
	keys, n, found := g.base("keys"), g.length("keys"), g.label("found")
	least := g.broadcast(g.extreme(g.VMINPS, g.infinity(), keys, n).AsX())
	place, lanes := g.GP64(), g.GP64()
	g.sweep(n, g.lanes, 1, func(c chunk) {
		g.MOVQ(c.i, place)
		g.MOVQ(g.bits(c.compare(c.load(keys), equal, least)), lanes)
		g.TESTQ(lanes, lanes)
		g.JNZ(found)
	})
	g.XORQ(place, place)
	g.MOVQ(imm(1), lanes)
	g.mark(found)
	g.TZCNTQ(lanes, lanes)
	g.ADDQ(lanes, place)
	g.Store(place, g.ReturnIndex(0))
}

func (g *gen) minima() {
	dst, groups, keys, n := g.base("dst"), g.length("dst"), g.base("keys"), g.length("keys")
	g.loop(groups, 2*g.lanes, func(group gpr) {
		least, i := repeat(2, g.infinity), g.copyOf(group)
		g.while(i, n, groups, func() {
			for j, v := range least {
				g.VMINPS(at(keys, i, 4).Offset(j*g.size()), v, v)
			}
		})
		for j, v := range least {
			g.VMOVUPS(v, at(dst, group, 4).Offset(j*g.size()))
		}
	})
}

// reorder turns the sign-extended bits of a float32 into an integer of the same order, or back.
func (g *gen) reorder(r gpr) gpr {
	flip := g.copyOf(r)
	g.SARQ(imm8(63), flip)
	g.SHRQ(imm8(33), flip)
	g.XORQ(r, flip)
	return flip
}

func (g *gen) bisect() {
	keys, n, least, most := g.base("keys"), g.length("keys"), g.integer("least"), g.integer("most")
	rank := func(v vec) gpr {
		r := g.GP64()
		g.VMOVD(v.AsX(), r.As32())
		g.MOVLQSX(r.As32(), r)
		return g.reorder(r)
	}
	lo := rank(g.extreme(g.VMINPS, g.infinity(), keys, n))
	hi := rank(g.extreme(g.VMAXPS, g.splatFloat("minusInfinity", math.Inf(-1)), keys, n))
	g.SUBQ(least, most)
	top, done := g.label("halve"), g.label("done")
	g.mark(top)
	g.CMPQ(lo, hi)
	g.JGE(done)
	middle, above, limit, count := g.GP64(), g.GP64(), g.vec(), g.counter()
	g.LEAQ(at(lo, hi, 1), middle)
	g.SARQ(imm8(1), middle)
	g.LEAQ(deref(middle, 1), above)
	g.VMOVD(g.reorder(middle).As32(), limit.AsX())
	g.VBROADCASTSS(limit.AsX(), limit)
	g.sweep(n, g.lanes, 1, func(c chunk) {
		passed := g.bits(c.compare(c.load(keys), atMost, limit))
		g.POPCNTQ(passed, passed)
		g.ADDQ(passed, count)
	})
	g.SUBQ(least, count)
	g.CMOVQGE(middle, hi)
	g.CMOVQLT(above, lo)
	g.CMPQ(count, most)
	g.JHI(top) // unsigned, so too few also go round again
	g.mark(done)
	g.MOVL(g.reorder(hi).As32(), address(g.ReturnIndex(0)))
}

func (g *gen) between() {
	toKeys, toIDs, keys, ids := g.base("toKeys"), g.base("toIDs"), g.base("keys"), g.base("ids")
	lo, hi, count := g.param("lo"), g.param("hi"), g.counter()
	g.sweep(g.length("keys"), g.lanes, 1, func(c chunk) {
		v := c.load(keys)
		g.appendLanes(c.compare(v, atMost, hi, g.compare(v, greater, lo)), v, c.load(ids), toKeys, toIDs, count)
	})
	g.Store(count, g.ReturnIndex(0))
}
