package kernel

// A Stencil reads some of the columns of int8 rows, in which column j stands for
// Middle[j] + Steps[j] × its byte. Its arrays are as long as a row.
type Stencil struct {
	Query, Middle, Steps []float32
	// Starts lists the runs of Align columns that count. The others are not even fetched.
	Starts []uint32
}

// Moments sets squares[i] to the squared length of row which[i] of rows and, unless dots is nil,
// dots[i] to its dot product with Query.
func (s *Stencil) Moments(dots, squares []float32, rows []int8, which []uint32) {
	width := len(s.Query)
	for _, start := range s.Starts {
		require(int(start)+Align <= width)
	}
	gathering(which, len(rows), width, 1)
	run := func(dotsTo, squaresTo []float32, which []uint32) {
		n := len(which)
		ahead := min(Tile*(1+prefetchBytes/(Tile*Align*max(len(s.Starts), 1))), n)
		if dots == nil {
			secondMoments(squaresTo[:n], s.Middle[:width], s.Steps[:width], s.Starts, rows, which, ahead)
		} else {
			moments(dotsTo[:n], squaresTo[:n], s.Query, s.Middle[:width], s.Steps[:width], s.Starts, rows, which, ahead)
		}
	}
	n := len(which) &^ (Tile - 1)
	if run(dots, squares, which[:n]); n < len(which) {
		var last [Tile]uint32
		var lastDots, lastSquares [Tile]float32
		copy(last[:], which[n:])
		run(lastDots[:], lastSquares[:], last[:])
		if copy(squares[n:len(which)], lastSquares[:]); dots != nil {
			copy(dots[n:len(which)], lastDots[:])
		}
	}
}

func secondMomentsGo(squares, middle, steps []float32, starts []uint32, rows []int8, which []uint32, _ int) {
	var dot [1]float32
	for i := range which {
		momentsGo(dot[:], squares[i:], middle, middle, steps, starts, rows, which[i:i+1], 0)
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
