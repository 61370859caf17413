package main

import "math"

func init() {
	kernels = append(kernels, []kernel{
		{"addDiffering", "dst []float32, panel, query []uint32, base, scale float32", "", (*gen).addDiffering},
		{"pickTables", "tables, unset, set []float32", "", (*gen).pickTables},
		{"sumPicked", "dst []float32, panel []uint32, tables []float32", "", (*gen).sumPicked},
		{"packWithin", "dst []uint32, x []float32, lo, hi float32", "", (*gen).packWithin},
		{"addByBit", "dst []float32, bits []uint32, unset, set float32", "", (*gen).addByBit},
		{"negateWhereUnset", "dst, x []float32, bits []uint32", "", (*gen).negateWhereUnset},
		{"sumSigned", "x []float32, bits []uint32", "float32", (*gen).sumSigned},
		{"transposeBits", "dst, src []uint32", "", (*gen).transposeBits},
	}...)
}

// eachColumns visits the columns of a bit panel, four registers at a time. body gets the address of
// their first word, which it moves on by 256 bytes for each word that it reads.
func (g *gen) eachColumns(body func(words gpr, dst func(way int) mem)) {
	dst, block := g.base("dst"), g.base("panel")
	g.loop(g.length("dst"), 64, func(column gpr) {
		var words gpr
		for first := 0; first < 64; first += 4 * g.lanes {
			words = g.addressOf(deref(block, 4*first))
			body(words, func(way int) mem { return at(dst, column, 4).Offset(4*first + way*g.size()) })
		}
		g.LEAQ(deref(words, 4*(4*g.lanes-64)), block)
	})
}

// onesCounter returns a function that replaces each 32-bit lane with its number of set bits.
func (g *gen) onesCounter() func(v vec) {
	if g.wide() {
		return func(v vec) { g.VPOPCNTD(v, v) }
	}
	counts := g.load(g.table("nibbleCounts", 8, func(i int) uint32 {
		return [4]uint32{0x02010100, 0x03020201, 0x03020201, 0x04030302}[i%4]
	}))
	nibble, bytes, words := g.splat("lowNibbles", 0x0f0f0f0f), g.splat("byteOnes", 0x01010101), g.splat("wordOnes", 0x00010001)
	return func(v vec) {
		high := g.vec()
		g.VPSRLD(imm8(4), v, high)
		for _, half := range []vec{v, high} {
			g.VPAND(nibble, half, half)
			g.VPSHUFB(half, counts, half)
		}
		g.VPADDB(high, v, v)
		g.VPMADDUBSW(bytes, v, v)
		g.VPMADDWD(words, v, v)
	}
}

func (g *gen) addDiffering() {
	query, n, base, scale, count := g.base("query"), g.length("query"), g.param("base"), g.param("scale"), g.onesCounter()
	g.eachColumns(func(words gpr, dst func(int) mem) {
		sums := repeat(4, g.zero)
		g.loop(n, 1, func(i gpr) {
			word := g.broadcast(at(query, i, 4))
			for way, sum := range sums {
				v := g.apply(g.VXORPS, deref(words, way*g.size()), word)
				count(v)
				g.VPADDD(v, sum, sum)
			}
			g.ADDQ(imm(256), words)
		})
		for way, sum := range sums {
			g.VCVTDQ2PS(sum, sum)
			g.VFMADD213PS(base, scale, sum)
			g.VADDPS(dst(way), sum, sum)
			g.VMOVUPS(sum, dst(way))
		}
	})
}

// pickBits is how many bits one look-up in a register serves. Either way a bit takes four floats of table.
func (g *gen) pickBits() int { return g.lanes / 4 }

func (g *gen) pickTables() {
	tables, unset, set := g.base("tables"), g.base("unset"), g.base("set")
	// In row 2b a lane is 1 if its number lacks bit b, and in row 2b+1 if it has it.
	picks := g.table("picks", 8*16, func(i int) uint32 { return math.Float32bits(float32(1 ^ i%16>>(i/32)&1 ^ i/16&1)) })
	var rows []vec
	for row := range 2 * g.pickBits() {
		rows = append(rows, g.load(picks.Offset(64*row)))
	}
	g.loop(g.length("set"), g.pickBits(), func(i gpr) {
		sum := g.zero()
		for row, pick := range rows {
			g.VFMADD231PS(g.broadcast(at([]gpr{unset, set}[row%2], i, 4).Offset(row/2*4)), pick, sum)
		}
		g.VMOVUPS(sum, deref(tables, 0))
		g.ADDQ(imm(g.size()), tables)
	})
}

func (g *gen) sumPicked() {
	tables, n := g.base("tables"), g.length("tables")
	g.eachColumns(func(words gpr, dst func(int) mem) {
		sums := repeat(4, g.zero)
		g.loop(n, 128, func(i gpr) {
			var bits []vec
			for way := range sums {
				bits = append(bits, g.load(deref(words, way*g.size())))
			}
			for group := range 32 / g.pickBits() {
				table := g.load(at(tables, i, 4).Offset(group * g.size()))
				for way, sum := range sums {
					if group > 0 {
						g.VPSRLD(imm8(g.pickBits()), bits[way], bits[way])
					}
					g.VADDPS(g.apply(g.VPERMPS, table, bits[way]), sum, sum)
				}
			}
			g.ADDQ(imm(256), words)
		})
		for way, sum := range sums {
			g.VMOVUPS(sum, dst(way))
		}
	})
}

func (g *gen) packWithin() {
	dst, lo, hi, x := g.base("dst"), g.param("lo"), g.param("hi"), g.base("x")
	g.sweep(g.length("x"), g.lanes, 4, func(c chunk) {
		v := c.load(x)
		g.storeMask(c.compare(lo, atMost, v, g.compare(v, atMost, hi)), deref(dst, 0))
		g.ADDQ(imm(g.lanes/8), dst)
	})
}

// byBit takes each lane from unset or set, as the next bits say, and moves bits on.
func (g *gen) byBit(bits gpr, unset, set vec) vec {
	v := g.vec()
	if g.wide() {
		mask := g.K()
		g.KMOVW(deref(bits, 0), mask)
		g.VBLENDMPS(set, unset, mask, v)
	} else {
		g.VPBROADCASTB(deref(bits, 0), v)
		g.VPSLLVD(g.table("toSignBit", 8, func(i int) uint32 { return uint32(31 - i) }), v, v)
		g.VBLENDVPS(v, set, unset, v)
	}
	g.ADDQ(imm(g.lanes/8), bits)
	return v
}

func (g *gen) addByBit() {
	dst, bits, unset, set := g.base("dst"), g.base("bits"), g.param("unset"), g.param("set")
	g.sweep(g.length("dst"), g.lanes, 4, func(c chunk) {
		c.store(g.apply(g.VADDPS, c.load(dst), g.byBit(bits, unset, set)), dst)
	})
}

func (g *gen) negateWhereUnset() {
	dst, x, bits, zero := g.base("dst"), g.base("x"), g.base("bits"), g.zero()
	g.sweep(g.length("dst"), g.lanes, 4, func(c chunk) {
		c.store(g.byBit(bits, g.apply(g.VSUBPS, c.load(x), zero), c.load(dst)), dst)
	})
}

func (g *gen) sumSigned() {
	x, bits, sums := g.base("x"), g.base("bits"), repeat(32/g.lanes, g.zero)
	minus, plus := g.splatFloat("minusOne", -1), g.splatFloat("plusOne", 1)
	g.loop(g.length("x"), 32, func(i gpr) {
		for way, sum := range sums {
			g.VFMADD231PS(at(x, i, 4).Offset(way*g.size()), g.byBit(bits, minus, plus), sum)
		}
	})
	g.result(0, g.fold(g.VADDPS, 4, sums...))
}

// storeMask stores a bit for each lane.
func (g *gen) storeMask(mask op, to mem) {
	if g.wide() {
		g.KMOVW(mask, to)
	} else {
		g.MOVB(g.bits(mask).As8(), to)
	}
}

// storeSigns stores the top bit of each lane.
func (g *gen) storeSigns(v vec, to mem) {
	var tops op = v
	if g.wide() {
		tops = g.K()
		g.VPMOVD2M(v, tops)
	}
	g.storeMask(tops, to)
}

// transposeBits reads off the top bit of every word, and then moves the next one up.
func (g *gen) transposeBits() {
	dst, src := g.base("dst"), g.base("src")
	for part := range 32 / g.lanes {
		v := g.load(deref(src, part*g.size()))
		for bit := 31; bit >= 0; bit-- {
			g.storeSigns(v, deref(dst, 4*bit+part*g.lanes/8))
			g.VPADDD(v, v, v)
		}
	}
}
