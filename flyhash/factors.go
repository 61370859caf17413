package flyhash

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// factors apply the pseudo-inverse of a Gram matrix G. With its rows and columns
// reordered, G = UᵀU, where U is upper triangular but has only rank rows.
type factors struct {
	order []int
	u     blas64.General
	// inner is the Cholesky factor of UUᵀ, for G⁺ = Uᵀ(UUᵀ)⁻²U. At full rank, and
	// at none, it is not needed.
	inner []float64
}

// factorise overwrites gram, the upper triangle of a matrix of n rows.
func factorise(gram []float64, n int) (f factors, ok bool) {
	var largest float64
	for i := range n {
		largest = max(largest, gram[i*n+i])
	}
	// Rounding leaves pivots of about n·2⁻⁵² of the largest where there should be none.
	tolerance := largest * max(1e-11, float64(n)*0x1p-46)
	f.order = make([]int, n)
	_, rank, _ := lapack64.Pstrf(upper(gram, n), f.order, tolerance, make([]float64, 2*n))
	f.u = blas64.General{Rows: rank, Cols: n, Stride: n, Data: gram[:rank*n]}
	if rank == 0 || rank == n {
		return f, true
	}
	f.inner = make([]float64, rank*rank)
	blas64.Syrk(blas.NoTrans, 1, f.u, 0, upper(f.inner, rank))
	_, ok = lapack64.Potrf(upper(f.inner, rank))
	return f, ok
}

// solve replaces b by G⁺b.
func (f *factors) solve(b []float64) {
	if f.u.Rows == 0 {
		clear(b)
		return
	}
	x := make([]float64, len(b))
	for i, from := range f.order {
		x[i] = b[from]
	}
	if f.inner == nil {
		solveCholesky(f.u.Data, x)
	} else {
		short := make([]float64, f.u.Rows)
		blas64.Gemv(blas.NoTrans, 1, f.u, vector(x), 0, vector(short))
		solveCholesky(f.inner, short)
		solveCholesky(f.inner, short)
		blas64.Gemv(blas.Trans, 1, f.u, vector(short), 0, vector(x))
	}
	for i, to := range f.order {
		b[to] = x[i]
	}
}

// rough is U in float32, laid out for whole registers. Row i is zero up to and at the diagonal, starts
// at the last multiple of kernel.Lanes before that, and runs to a padded end.
type rough struct {
	rows     [][]float32
	inverses []float32 // of the diagonal
}

// rounded returns U as a rough, or nil below full rank.
func (f *factors) rounded() *rough {
	n := f.u.Cols
	if f.u.Rows < n {
		return nil
	}
	r := new(rough)
	for i := range n {
		exact, first := f.u.Data[i*n:][:n], i-i%kernel.Lanes
		row := raw.Make[float32](kernel.Pad(n) - first)
		for j := i + 1; j < n; j++ {
			row[j-first] = float32(exact[j])
		}
		r.rows, r.inverses = append(r.rows, row), append(r.inverses, float32(1/exact[i]))
	}
	return r
}

// solveRoughly is solve in float32. It suits a step whose error the next one corrects. x is scratch
// space of b's padded length, and starts as zeros.
func (f *factors) solveRoughly(u *rough, b []float64, x []float32) {
	for i, from := range f.order {
		x[i] = float32(b[from])
	}
	for i, row := range u.rows {
		known := x[i] * u.inverses[i]
		kernel.AddMultiple(x[len(x)-len(row):], row, -known)
		x[i] = known
	}
	for i, row := range slices.Backward(u.rows) {
		x[i] = (x[i] - kernel.Inner(x[len(x)-len(row):], row)) * u.inverses[i]
	}
	for i, to := range f.order {
		b[to] = float64(x[i])
	}
}

// solveCholesky replaces x by (UᵀU)⁻¹x. Unlike gonum's Trsv, it runs on vector instructions.
func solveCholesky(u, x []float64) {
	n := len(x)
	for i := range n {
		x[i] /= u[i*n+i]
		floats.AddScaled(x[i+1:], -x[i], u[i*n+i+1:(i+1)*n])
	}
	for i := n - 1; i >= 0; i-- {
		x[i] = (x[i] - floats.Dot(x[i+1:], u[i*n+i+1:(i+1)*n])) / u[i*n+i]
	}
}
