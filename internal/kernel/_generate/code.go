package main

func init() {
	kernels = append(kernels, []kernel{
		{"signs", "code []byte, y, centre []float32", "(squares, sizes, along float32)", (*gen).signs},
		{"tables", "dst []byte, query []float32", "float32", (*gen).tables},
		{
			"scan",
			"keys []float32, slots []uint32, tables, rows []byte, which []uint32, bases, shifts []float32, step, limit float32, ahead int",
			"int", (*gen).scan,
		},
	}...)
}

func (g *gen) signs() {
	code, y, centre := g.base("code"), g.base("y"), g.base("centre")
	abs, squares, sizes, along := g.absMask(), g.zero(), g.zero(), g.zero()
	g.loop(g.length("y"), g.lanes, func(i gpr) {
		c := g.load(at(centre, i, 4))
		r := g.apply(g.VSUBPS, c, g.load(at(y, i, 4)))
		g.storeSigns(r, deref(code, 0))
		g.ADDQ(imm(g.lanes/8), code)
		g.VFMADD231PS(r, r, squares)
		g.VADDPS(g.apply(g.VANDPS, r, abs), sizes, sizes)
		g.VADDPS(g.apply(g.VXORPS, g.apply(g.VANDNPS, r, abs), c), along, along)
	})
	g.totals(squares, sizes, along)
}

func (g *gen) tables() {
	dst, query, n := g.base("dst"), g.base("query"), g.length("query")
	abs, largest := g.absMask(), g.splatFloat("tableFloor", 1e-30)
	g.loop(n, g.lanes, func(i gpr) {
		v := g.apply(g.VANDPS, at(query, i, 4), abs)
		for bit := range 2 {
			g.VADDPS(g.partners(v, bit), v, v)
		}
		g.VMAXPS(v, largest, largest)
	})
	largest = g.broadcast(g.fold(g.VMAXPS, 4, largest).AsX())
	most := g.splatFloat("tableMost", 63)
	g.result(0, g.apply(g.VDIVPS, most, largest))
	factor, excess := g.apply(g.VDIVPS, largest, most), g.splat("dword64", 64)
	var signs [][]vec // for each register of a table, the scaled signs of its four inputs
	for part := range 16 / g.lanes {
		signs = append(signs, nil)
		for bit := range 4 {
			signs[part] = append(signs[part], g.apply(g.VMULPS, g.laneSigns(bit).Offset(part*g.size()), factor))
		}
	}
	g.loop(n, 32, func(i gpr) {
		for nibble := range 8 {
			for part := range signs {
				sum := g.zero()
				for bit, sign := range signs[part] {
					g.VFMADD231PS(g.broadcast(at(query, i, 4).Offset(16*nibble+4*bit)), sign, sum)
				}
				g.VCVTPS2DQ(sum, sum)
				g.VPADDD(excess, sum, sum)
				g.storeBytes(sum, at(dst, i, 4).Offset(nibble%2*64+nibble/2*16+part*g.lanes))
			}
		}
	})
}

func (g *gen) scan() {
	tables, codeSize, stride, count := g.base("tables"), g.length("tables"), g.GP64(), g.counter()
	g.SHRQ(imm8(1), codeSize)
	g.LEAQ(deref(codeSize, 64), stride)
	lookUp := g.lookUpAVX2
	if g.wide() {
		lookUp = g.lookUpVBMI
	}
	sum := lookUp(tables, codeSize)
	g.stream(stride, func(i, block, later gpr) {
		g.PREFETCHT0(at(later, codeSize, 1))
		for part, v := range sum(block, later) {
			g.VCVTDQ2PS(v, v)
			g.VFMADD213PS(g.broadcast(at(g.base("shifts"), i, 4)), g.param("step"), v)
			offsets := g.load(at(block, codeSize, 1).Offset(part * g.size()))
			g.VFMADD213PS(offsets, g.apply(g.VPSLLD, imm8(16), offsets), v)
			g.VADDPS(g.broadcast(at(g.base("bases"), i, 4)), v, v)
			slots := g.apply(g.VPSLLD, imm8(4), g.broadcast(at(g.base("which"), i, 4)))
			g.VPADDD(g.laneNumbers().Offset(part*g.size()), slots, slots)
			g.appendLanes(g.compare(v, atMost, g.param("limit")), v, slots, g.base("keys"), g.base("slots"), count)
		}
	})
	g.Store(count, g.ReturnIndex(0))
}

// entries returns, for each byte of a register of code, the sum of the two entries that it picks.
func (g *gen) entries(code, tables mem, nibbles vec) vec {
	low := g.load(code)
	found := []vec{low, g.apply(g.VPSRLW, imm8(4), low)}
	for half, v := range found {
		g.VANDPS(nibbles, v, v)
		g.VPSHUFB(v, g.load(tables.Offset(64*half)), v)
	}
	return g.apply(g.VPADDB, found[0], found[1])
}

// lookUpVBMI returns an emitter of a block's 16 table sums. It transposes the entries of 64 bytes
// of code so that a row fills a 32-bit lane, and adds those four bytes in one step.
func (g *gen) lookUpVBMI(tables, codeSize gpr) func(block, later gpr) []vec {
	transpose := g.load(g.table("transpose", 16, func(row int) uint32 { return 0x30201000 + 0x01010101*uint32(row) }))
	nibbles, ones := g.splat("nibbles", 0x0f0f0f0f), g.splat("byteOnes", 0x01010101)
	return func(block, later gpr) []vec {
		sums := repeat(2, g.zero)
		g.loop(codeSize, 128, func(j gpr) {
			for way, sum := range sums {
				g.PREFETCHT0(at(later, j, 1).Offset(64 * way))
				v := g.entries(at(block, j, 1).Offset(64*way), at(tables, j, 2).Offset(128*way), nibbles)
				g.VPDPBUSD(ones, g.apply(g.VPERMB, v, transpose), sum)
			}
		})
		return []vec{g.apply(g.VPADDD, sums[0], sums[1])}
	}
}

// lookUpAVX2 returns an emitter of a block's 16 table sums. It adds looked-up bytes as 16-bit pairs
// of an even and an odd row, and the odd rows on their own; the difference leaves the even rows.
func (g *gen) lookUpAVX2(tables, codeSize gpr) func(block, later gpr) []vec {
	const run = 2048 // bytes of code whose sums fit in 16 bits
	nibbles := g.splat("nibbles", 0x0f0f0f0f)
	return func(block, later gpr) []vec {
		sums, j := repeat(2, g.zero), g.counter()
		g.while(j, codeSize, imm(0), func() {
			pairs, odd, end := g.zero(), g.zero(), g.addressOf(deref(j, run))
			g.CMPQ(end, codeSize)
			g.CMOVQGT(codeSize, end)
			g.while(j, end, imm(128), func() {
				for way := range 2 {
					g.PREFETCHT0(at(later, j, 1).Offset(64 * way))
					var found, high []vec
					for part := range 2 {
						v := g.entries(at(block, j, 1).Offset(64*way+32*part), at(tables, j, 2).Offset(128*way+32*part), nibbles)
						found, high = append(found, v), append(high, g.apply(g.VPSRLW, imm8(8), v))
					}
					g.VPADDW(g.apply(g.VPADDW, found[0], found[1]), pairs, pairs)
					g.VPADDW(g.apply(g.VPADDW, high[0], high[1]), odd, odd)
				}
			})
			g.VPSUBW(g.apply(g.VPSLLW, imm8(8), odd), pairs, pairs)
			for _, v := range []vec{pairs, odd} {
				upper := g.XMM()
				g.VEXTRACTI128(imm8(1), v, upper)
				g.VPADDW(upper, v.AsX(), v.AsX())
			}
			for part, interleave := range []func(...op){g.VPUNPCKLWD, g.VPUNPCKHWD} {
				v := g.vec()
				interleave(odd.AsX(), pairs.AsX(), v.AsX())
				g.VPMOVZXWD(v.AsX(), v)
				g.VPADDD(v, sums[part], sums[part])
			}
		})
		return sums
	}
}
