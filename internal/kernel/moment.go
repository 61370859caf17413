package kernel

// A Stencil reads some of the columns of int8 rows, in which column j stands for
// Middle[j] + Steps[j] × its byte. Its arrays are as long as a row.
type Stencil struct {
	Query, Middle, Steps []float32
	// Starts lists the runs of Align columns that count. The others are not even fetched.
	Starts []uint32
}

// Moments sets dots[i] to the dot product of Query and row which[i] of rows, and squares[i] to the
// row's squared length.
func (s *Stencil) Moments(dots, squares []float32, rows []int8, which []uint32) {
	width := len(s.Query)
	for _, start := range s.Starts {
		require(int(start)+Align <= width)
	}
	gathering(which, len(rows), width, 1)
	ahead := Tile * (1 + prefetchBytes/(Tile*Align*max(len(s.Starts), 1)))
	n := len(which) &^ (Tile - 1)
	moments(dots[:n], squares[:n], s.Query, s.Middle[:width], s.Steps[:width], s.Starts, rows, which[:n], min(ahead, n))
	if n < len(which) {
		var last [Tile]uint32
		var lastDots, lastSquares [Tile]float32
		copy(last[:], which[n:])
		moments(lastDots[:], lastSquares[:], s.Query, s.Middle, s.Steps, s.Starts, rows, last[:], Tile)
		copy(dots[n:len(which)], lastDots[:])
		copy(squares[n:len(which)], lastSquares[:])
	}
}

func momentsGo(dots, squares, query, middle, steps []float32, starts []uint32, rows []int8, which []uint32, _ int) {
	for i, row := range which {
		var dot, square float64 // one long float32 sum would round far more than the other tiers' many short ones
		for _, start := range starts {
			var runDot, runSquare float32
			for j := int(start); j < int(start)+Align; j++ {
				x := middle[j] + steps[j]*float32(rows[int(row)*len(query)+j])
				runDot += query[j] * x
				runSquare += x * x
			}
			dot, square = dot+float64(runDot), square+float64(runSquare)
		}
		dots[i], squares[i] = float32(dot), float32(square)
	}
}
