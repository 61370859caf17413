package kernel

// AddProduct adds AB to dst. All three lie row after row, and the rows of dst and B have width
// values, a multiple of Lanes. Unlike a Multiplier it copies nothing, which suits small matrices.
func AddProduct(dst, a, b []float32, width int) {
	rows, depth := len(dst)/width, len(b)/width
	require(width%Lanes == 0 && len(a) == rows*depth)
	addProduct(dst, a, b, rows, depth, width, depth, 1)
}

// AddMoments is AddProduct for XᵀX, or for as many of its first rows as dst has.
func AddMoments(dst, x []float32, width int) {
	require(width%Lanes == 0 && len(dst) <= width*width)
	addProduct(dst, x, x, len(dst)/width, len(x)/width, width, 1, width)
}

// addProductGo calls another kernel, so that it is fast too on a tier that has only that one.
func addProductGo(dst, a, b []float32, rows, depth, width, rowStep, depthStep int) {
	for i := range rows {
		for k := range depth {
			addMultiple(dst[i*width:][:width], b[k*width:][:width], a[i*rowStep+k*depthStep])
		}
	}
}

// AddSquaredGaps adds (x[i] − centre)² to dst[i].
func AddSquaredGaps(dst, x []float32, centre float32) { addSquaredGaps(dst[:len(x)], x, centre) }

func addSquaredGapsGo(dst, x []float32, centre float32) {
	for i, v := range x {
		dst[i] += (v - centre) * (v - centre)
	}
}
