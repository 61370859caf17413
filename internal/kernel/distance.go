package kernel

// prefetchBytes is how far a kernel that gathers rows reads in front of its work: about what one
// core can have on its way from memory.
const prefetchBytes = 8 << 10

// gathering checks that which lists rows of stride elements in an array of the given length, and
// returns how many of them to prefetch.
func gathering(which []uint32, length, stride, elementSize int) (ahead int) {
	var last uint32
	for _, row := range which {
		last = max(last, row)
	}
	require(stride > 0 && (len(which) == 0 || (int(last)+1)*stride <= length))
	return min(len(which), 1+prefetchBytes/(stride*elementSize))
}

// Distances sets out[i] to the squared distance between query and row which[i] of rows, whose
// rows have dim values. known is 1 in the columns that count; in the others, and from dim to
// Pad(dim), both known and query are 0. In float64 no sum of float32 products overflows.
func Distances(out, query, known []float64, rows []float32, dim int, which []uint32) {
	distances(out[:len(which)], query[:Pad(dim)], known[:Pad(dim)], rows, dim, which, gathering(which, len(rows), dim, 4))
}

func distancesGo(out, query, known []float64, rows []float32, dim int, which []uint32, _ int) {
	for i, row := range which {
		var sum float64
		for j, v := range rows[int(row)*dim:][:dim] {
			gap := query[j] - known[j]*float64(v)
			sum += gap * gap
		}
		out[i] = sum
	}
}

// Products is like Distances, but sets dots[i] to the row's dot product with query and squares[i]
// to its squared length, both over the known columns.
func Products(dots, squares, query, known []float64, rows []float32, dim int, which []uint32) {
	n := len(which)
	products(dots[:n], squares[:n], query[:Pad(dim)], known[:Pad(dim)], rows, dim, which, gathering(which, len(rows), dim, 4))
}

func productsGo(dots, squares, query, known []float64, rows []float32, dim int, which []uint32, _ int) {
	for i, row := range which {
		var dot, square float64
		for j, v := range rows[int(row)*dim:][:dim] {
			x := known[j] * float64(v)
			dot += query[j] * x
			square += x * x
		}
		dots[i], squares[i] = dot, square
	}
}

// ByteDistances sets out[i] to the squared distance between query and row which[i] of rows, with
// column j of the row multiplied by steps[j]. Rows are as long as query, a multiple of Align.
func ByteDistances(out, query, steps []float32, rows []int8, which []uint32) {
	require(len(query)%Align == 0)
	byteDistances(out[:len(which)], query, steps[:len(query)], rows, which, gathering(which, len(rows), len(query), 1))
}

func byteDistancesGo(out, query, steps []float32, rows []int8, which []uint32, _ int) {
	for i, row := range which {
		var sum float32
		for j, v := range rows[int(row)*len(query):][:len(query)] {
			gap := query[j] - steps[j]*float32(v)
			sum += gap * gap
		}
		out[i] = sum
	}
}

// ByteDots sets out[i] to the dot product of query and row which[i] of rows.
// Rows are as long as query, a multiple of Align.
func ByteDots(out, query []float32, rows []int8, which []uint32) {
	require(len(query)%Align == 0)
	byteDots(out[:len(which)], query, rows, which, gathering(which, len(rows), len(query), 1))
}

func byteDotsGo(out, query []float32, rows []int8, which []uint32, _ int) {
	for i, row := range which {
		var sum float32
		for j, v := range rows[int(row)*len(query):][:len(query)] {
			sum += query[j] * float32(v)
		}
		out[i] = sum
	}
}
