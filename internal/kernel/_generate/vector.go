package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS. All are false for NaN.
const (
	equal   = 0x00
	atMost  = 0x12
	greater = 0x1e
)

func (g *gen) vec() vec {
	if g.wide() {
		return g.ZMM()
	}
	return g.YMM()
}

// apply emits a two-source instruction into a new register.
func (g *gen) apply(instruction func(...op), a, b op) vec {
	v := g.vec()
	instruction(a, b, v)
	return v
}

// repeat returns n registers made by fresh.
func repeat(n int, fresh func() vec) []vec {
	vs := make([]vec, n)
	for i := range vs {
		vs[i] = fresh()
	}
	return vs
}

func (g *gen) zero() vec {
	v := g.vec()
	g.VXORPS(v, v, v)
	return v
}

func (g *gen) load(from op) vec {
	v := g.vec()
	g.VMOVUPS(from, v)
	return v
}

func (g *gen) broadcast(from op) vec {
	v := g.vec()
	g.VBROADCASTSS(from, v)
	return v
}

// table returns read-only data of n 32-bit words.
func (g *gen) table(name string, n int, word func(i int) uint32) mem {
	if m, ok := g.constants[name]; ok {
		return m
	}
	m := g.StaticGlobal(name)
	g.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range n {
		g.AppendDatum(operand.U32(word(i)))
	}
	g.constants[name] = m
	return m
}

// splat returns a register with word in every lane.
func (g *gen) splat(name string, word uint32) vec {
	return g.broadcast(g.table(name, 1, func(int) uint32 { return word }))
}

func (g *gen) splatFloat(name string, value float64) vec {
	return g.splat(name, math.Float32bits(float32(value)))
}

func (g *gen) infinity() vec { return g.splatFloat("infinity", math.Inf(1)) }
func (g *gen) absMask() vec  { return g.splat("absMask", math.MaxInt32) }

// laneNumbers returns 0, 1, 2 and so on.
func (g *gen) laneNumbers() mem {
	return g.table("laneNumbers", 16, func(i int) uint32 { return uint32(i) })
}

func address(c gotypes.Component) mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// param returns a register with a float32 parameter in every lane.
func (g *gen) param(name string) vec { return g.broadcast(address(g.Param(name))) }

// result stores the first lane of v as the i-th float32 result.
func (g *gen) result(i int, v vec) { g.VMOVSS(v.AsX(), address(g.ReturnIndex(i))) }

// totals stores the sum of each register's lanes as a float32 result.
func (g *gen) totals(vs ...vec) {
	for i, v := range vs {
		g.result(i, g.fold(g.VADDPS, 4, v))
	}
}

// fold combines registers, and then their lanes of size bytes, with instruction. The first lane of
// the first register ends up with the answer.
func (g *gen) fold(instruction func(...op), size int, vs ...vec) vec {
	for ; len(vs) > 1; vs = vs[:len(vs)/2] {
		for i := range len(vs) / 2 {
			instruction(vs[i+len(vs)/2], vs[i], vs[i])
		}
	}
	v, t := vs[0], g.vec()
	g.foldToFour(instruction, v, t)
	g.VPERMILPS(imm8(0x4e), v.AsX(), t.AsX())
	instruction(t.AsX(), v.AsX(), v.AsX())
	if size == 4 {
		g.VPERMILPS(imm8(0xb1), v.AsX(), t.AsX())
		instruction(t.AsX(), v.AsX(), v.AsX())
	}
	return v
}

// foldToFour combines the 16-byte parts of v into the first, and spoils t.
func (g *gen) foldToFour(instruction func(...op), v, t vec) {
	if g.wide() {
		g.VEXTRACTF64X4(imm8(1), v, t.AsY())
		instruction(t.AsY(), v.AsY(), v.AsY())
		g.VEXTRACTF32X4(imm8(1), v.AsY(), t.AsX())
	} else {
		g.VEXTRACTF128(imm8(1), v, t.AsX())
	}
	instruction(t.AsX(), v.AsX(), v.AsX())
}

// fromBytes converts a register's worth of int8 values to float32.
func (g *gen) fromBytes(from mem) vec {
	v := g.vec()
	g.VPMOVSXBD(from, v)
	g.VCVTDQ2PS(v, v)
	return v
}

// storeBytes stores the low byte of each 32-bit lane, and spoils v.
func (g *gen) storeBytes(v vec, to mem) {
	if g.wide() {
		g.VPMOVDB(v, to)
		return
	}
	high := g.XMM()
	g.VPSHUFB(g.table("lowBytes", 8, func(int) uint32 { return 0x0c080400 }), v, v)
	g.VEXTRACTI128(imm8(1), v, high)
	g.VPUNPCKLDQ(high, v.AsX(), high)
	g.VMOVQ(high, to)
}

// firstLanes returns a mask of the first n 32-bit lanes.
func (g *gen) firstLanes(n gpr) op {
	if g.wide() {
		bits, k := g.copyOf(imm(-1)), g.K()
		g.BZHIQ(n, bits, bits)
		g.KMOVW(bits.As32(), k)
		return k
	}
	v := g.vec()
	g.VMOVD(n.As32(), v.AsX())
	g.VPBROADCASTD(v.AsX(), v)
	g.VPCMPGTD(g.laneNumbers(), v, v)
	return v
}

// compare returns the mask of lanes where "a predicate b" holds, and every mask of within too.
func (g *gen) compare(a vec, predicate int, b vec, within ...op) op {
	var mask op = g.vec()
	if g.wide() {
		mask = g.K()
	}
	g.VCMPPS(imm8(predicate), b, a, mask)
	for _, other := range within {
		if g.wide() {
			g.KANDW(other, mask, mask)
		} else {
			g.VANDPS(other, mask, mask)
		}
	}
	return mask
}

// bits returns a mask as an integer with a bit for each lane.
func (g *gen) bits(mask op) gpr {
	r := g.GP64()
	if g.wide() {
		g.KMOVW(mask, r.As32())
	} else {
		g.VMOVMSKPS(mask, r.As32())
	}
	return r
}

// appendLanes appends the masked lanes of keys and ids to two arrays that hold n elements, and
// advances n. It writes whole registers, so the arrays need room for one more.
func (g *gen) appendLanes(mask op, keys, ids vec, toKeys, toIDs, n gpr) {
	bits, order := g.bits(mask), g.vec()
	if !g.wide() {
		orders := g.addressOf(g.table("compress", 512, compressOrder))
		g.VPMOVZXBD(at(orders, bits, 8), order)
	}
	put := func(v vec, to gpr) {
		packed := g.vec()
		if g.wide() {
			g.VCOMPRESSPS_Z(v, mask, packed)
		} else {
			g.VPERMPS(v, order, packed)
		}
		g.VMOVUPS(packed, at(to, n, 4))
	}
	put(keys, toKeys)
	put(ids, toIDs)
	g.POPCNTQ(bits, bits)
	g.ADDQ(bits, n)
}

// compressOrder is word i of a table that lists, in eight bytes for each mask, its set lanes.
func compressOrder(i int) uint32 {
	var lanes uint64
	for lane := 7; lane >= 0; lane-- {
		if i/2>>lane&1 == 1 {
			lanes = lanes<<8 | uint64(lane)
		}
	}
	return uint32(lanes >> (i % 2 * 32))
}

// A chunk is one step of a sweep. Only the last can be partial, and then has a mask.
type chunk struct {
	g    *gen
	i    gpr
	way  int
	skip int
	mask op
}

func (c chunk) at(base reg.Register, size uint8) mem {
	return at(base, c.i, size).Offset(c.skip * int(size))
}

// load reads 32-bit values, with zeros past the end.
func (c chunk) load(base gpr) vec {
	v := c.g.vec()
	c.loadInto(base, v, c.mask)
	return v
}

func (c chunk) loadInto(base gpr, v, mask op) {
	switch {
	case c.mask == nil:
		c.g.VMOVUPS(c.at(base, 4), v)
	case c.g.wide():
		c.g.VMOVUPS_Z(c.at(base, 4), mask, v)
	default:
		c.g.VMASKMOVPS(c.at(base, 4), mask, v)
	}
}

// loadOr reads 32-bit values, with fill past the end.
func (c chunk) loadOr(base gpr, fill vec) vec {
	v := c.load(base)
	switch {
	case c.mask == nil:
	case c.g.wide():
		c.g.VBLENDMPS(v, fill, c.mask, v)
	default:
		c.g.VBLENDVPS(c.mask, v, fill, v)
	}
	return v
}

// loadDoubles reads half a register of float32 values as float64, with zeros past the end.
func (c chunk) loadDoubles(base gpr) vec {
	v := c.g.vec()
	half, mask := v.AsY(), c.mask
	if c.mask == nil {
		c.g.VCVTPS2PD(c.at(base, 4), v)
		return v
	}
	if !c.g.wide() {
		half, mask = v.AsX(), c.mask.(vec).AsX()
	}
	c.loadInto(base, half, mask)
	c.g.VCVTPS2PD(half, v)
	return v
}

func (c chunk) store(v vec, base gpr) {
	switch {
	case c.mask == nil:
		c.g.VMOVUPS(v, c.at(base, 4))
	case c.g.wide():
		c.g.VMOVUPS(v, c.mask, c.at(base, 4))
	default:
		c.g.VMASKMOVPS(v, c.mask, c.at(base, 4))
	}
}

// compare is gen.compare for the lanes that the chunk covers.
func (c chunk) compare(a vec, predicate int, b vec, within ...op) op {
	if c.mask != nil {
		within = append(within, c.mask)
	}
	return c.g.compare(a, predicate, b, within...)
}
