package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op  = operand.Op
	mem = operand.Mem
	gpr = reg.GPVirtual
	vec = reg.VecVirtual
)

// gen emits the kernels of one tier. Operands are in Go's order: sources first, then the result.
type gen struct {
	*build.Context
	lanes     int // float32 values in a register
	labels    int
	constants map[string]mem
}

func (g *gen) wide() bool { return g.lanes == 16 }

// size is the number of bytes in a register.
func (g *gen) size() int { return 4 * g.lanes }

func imm(n int) op  { return operand.I32(n) }
func imm8(n int) op { return operand.U8(n) }

// at addresses element i of the array at base, whose elements take size bytes.
func at(base, i reg.Register, size uint8) mem { return mem{Base: base, Index: i, Scale: size} }

func deref(base reg.Register, offset int) mem { return mem{Base: base, Disp: offset} }

func (g *gen) base(slice string) gpr {
	r := g.GP64()
	g.Load(g.Param(slice).Base(), r)
	return r
}

func (g *gen) length(slice string) gpr {
	r := g.GP64()
	g.Load(g.Param(slice).Len(), r)
	return r
}

func (g *gen) integer(param string) gpr {
	r := g.GP64()
	g.Load(g.Param(param), r)
	return r
}

func (g *gen) counter() gpr {
	r := g.GP64()
	g.XORQ(r, r)
	return r
}

func (g *gen) copyOf(from op) gpr {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

// addressOf returns a register that points at m.
func (g *gen) addressOf(m mem) gpr {
	r := g.GP64()
	g.LEAQ(m, r)
	return r
}

// word returns a register with the uint32 at m.
func (g *gen) word(m mem) gpr {
	r := g.GP64()
	g.MOVL(m, r.As32())
	return r
}

func (g *gen) label(name string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, g.labels))
}

func (g *gen) mark(label operand.LabelRef) { g.Label(string(label)) }

// while emits: for ; i < end; i += step { body() }
func (g *gen) while(i gpr, end, step op, body func()) {
	top, done := g.label("loop"), g.label("done")
	g.CMPQ(i, end)
	g.JGE(done)
	g.mark(top)
	body()
	g.ADDQ(step, i)
	g.CMPQ(i, end)
	g.JL(top)
	g.mark(done)
}

// loop emits: for i := 0; i < end; i += step { body(i) }
func (g *gen) loop(end op, step int, body func(i gpr)) {
	i := g.counter()
	g.while(i, end, imm(step), func() { body(i) })
}

// wholeSteps emits: for ; i+step <= end; i += step { body() }
func (g *gen) wholeSteps(i, end gpr, step int, body func()) {
	g.while(i, g.addressOf(deref(end, 1-step)), imm(step), body)
}

// sweep visits n elements, step at a time, for any n. With ways > 1, body is unrolled that many
// times and told which copy it is, so that it can keep separate sums.
func (g *gen) sweep(n gpr, step, ways int, body func(c chunk)) {
	i := g.counter()
	whole := func(ways int) {
		g.wholeSteps(i, n, step*ways, func() {
			for way := range ways {
				body(chunk{g: g, i: i, way: way, skip: way * step})
			}
		})
	}
	if ways > 1 {
		whole(ways)
	}
	whole(1)
	done := g.label("done")
	left := g.copyOf(n)
	g.SUBQ(i, left)
	g.JZ(done)
	body(chunk{g: g, i: i, mask: g.firstLanes(left)})
	g.mark(done)
}

// rowAt returns the address of the row whose number is at which.
func (g *gen) rowAt(rows gpr, which mem, stride gpr) gpr {
	row := g.word(which)
	g.IMULQ(stride, row)
	g.ADDQ(rows, row)
	return row
}

// prefetch asks for size bytes at line, and spoils that register.
func (g *gen) prefetch(line, size gpr) {
	end := g.addressOf(at(line, size, 1))
	g.ANDQ(imm(-64), line)
	g.while(line, end, imm(64), func() { g.PREFETCHT0(deref(line, 0)) })
}

// gather visits the rows that the parameter which lists, each of stride bytes from the parameter
// rows, and prefetches as many rows in front as the parameter ahead says.
func (g *gen) gather(stride gpr, body func(i, row gpr)) {
	which, n, rows := g.base("which"), g.length("which"), g.base("rows")
	address := func(i gpr) gpr { return g.rowAt(rows, at(which, i, 4), stride) }
	front, i := g.counter(), g.integer("ahead")
	g.NEGQ(i)
	g.while(i, n, imm(1), func() {
		fetched, next := g.label("fetched"), g.label("next")
		g.CMPQ(front, n)
		g.JGE(fetched)
		g.prefetch(address(front), stride)
		g.INCQ(front)
		g.mark(fetched)
		g.TESTQ(i, i)
		g.JS(next)
		body(i, address(i))
		g.mark(next)
	})
}

// stream is gather for a body that does its own prefetching, of the row at later, a line at a time
// as it works. Arithmetic then goes on while the memory is busy. Rows start on a cache line.
func (g *gen) stream(stride gpr, body func(i, row, later gpr)) {
	which, n, rows, front := g.base("which"), g.length("which"), g.base("rows"), g.integer("ahead")
	address := func(i gpr) gpr { return g.rowAt(rows, at(which, i, 4), stride) }
	g.loop(front, 1, func(i gpr) { g.prefetch(address(i), stride) })
	g.loop(n, 1, func(i gpr) {
		g.CMPQ(front, n)
		g.CMOVQGE(i, front)
		later := address(front)
		body(i, address(i), later)
		g.INCQ(front)
	})
}
