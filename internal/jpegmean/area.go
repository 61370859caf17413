package jpegmean

import "math"

// A component is one of a picture's planes: Y, Cb or Cr.
type component struct {
	id, steps      byte
	h, v           int       // blocks in a unit of an interleaved scan
	columns, lines [][]share // of each column and line of blocks
	across         int
	means          []float32
	scanned        bool
}

// A share is what a block gives to an area, along one axis.
type share struct {
	area    int
	whole   bool       // the block lies within the area, so only the first weight is not 0
	weights [8]float32 // of each frequency
}

// cosines[x][u] is the value that frequency u gives sample x.
var cosines = func() (c [8][8]float64) {
	for x := range c {
		c[x][0] = math.Sqrt(0.125)
		for u := 1; u < 8; u++ {
			c[x][u] = math.Cos(float64((2*x+1)*u)*math.Pi/16) / 2
		}
	}
	return c
}()

// shares divides an axis of length samples, which need not be a whole number, into equal areas.
func shares(length float64, areas int) [][]share {
	blocks, side := make([][]share, int(math.Ceil(length/8))), length/float64(areas)
	all := make([]share, 0, len(blocks)+areas)
	for area := range areas {
		from, to := float64(area)*side, min(float64(area+1)*side, length)
		for block := int(from / 8); float64(8*block) < to; block++ {
			start := float64(8 * block)
			s := share{area: area, whole: from <= start && start+8 <= to}
			for x := range 8 {
				covered := max(min(to, start+float64(x+1))-max(from, start+float64(x)), 0)
				for u := 0; u < 8 && (u == 0 || !s.whole); u++ {
					s.weights[u] += float32(covered * cosines[x][u] / side)
				}
			}
			all = append(all, s)
			blocks[block] = all[len(all)-1-len(blocks[block]):]
		}
	}
	return blocks
}

// addFlat counts a block of which only the first coefficient is known or matters.
func (c *component) addFlat(columns, lines []share, first float32) {
	for i := range lines {
		means, value := c.means[lines[i].area*c.across:], first*lines[i].weights[0]
		for j := range columns {
			means[columns[j].area] += value * columns[j].weights[0]
		}
	}
}

// add counts a block, whose coefficients are 0 from line used on.
func (c *component) add(columns, lines []share, block *[64]float32, used int) {
	for i := range lines {
		line, used := &lines[i], used
		if line.whole {
			used = 1
		}
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		for v, w := range line.weights[:used] {
			b := (*[8]float32)(block[8*(v&7):])
			s0, s1, s2, s3 = s0+w*b[0], s1+w*b[1], s2+w*b[2], s3+w*b[3]
			s4, s5, s6, s7 = s4+w*b[4], s5+w*b[5], s6+w*b[6], s7+w*b[7]
		}
		means := c.means[line.area*c.across:]
		for j := range columns {
			w := &columns[j].weights
			means[columns[j].area] += (s0*w[0] + s1*w[1]) + (s2*w[2] + s3*w[3]) + ((s4*w[4] + s5*w[5]) + (s6*w[6] + s7*w[7]))
		}
	}
}
