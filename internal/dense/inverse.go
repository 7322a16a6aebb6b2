package dense

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// panel is the size of the diagonal blocks that are left to LAPACK.
const panel = 2 * Block

// Invert replaces a symmetric positive definite matrix by its inverse, and returns
// the logarithm of its determinant. Only the upper triangle is read. It reports
// false if the matrix is not positive definite. work is scratch of the same shape.
//
// One sweep down the rows gives both the Cholesky factor, a = UᵀU, and W = U⁻ᵀ; the
// inverse is then WᵀW. Nearly all of the n³ operations are in [MulAdd].
func Invert(a, work Matrix[float64]) (logDet float64, ok bool) {
	n, w := a.Rows, work
	clear(w.Data)
	strip, minus, pivot := New[float64](panel, n), New[float64](n, panel), New[float64](panel, panel)
	for k := 0; k < n; k += panel {
		m := min(panel, n-k)
		// Subtract the rows above from this block of rows, of U and of W.
		above := minus.Part(0, 0, k, m)
		above.Copy(-1, a.Part(0, k, k, m))
		MulAdd(a.Part(k, k, m, n-k), above.T(), a.Part(0, k, k, n-k))
		for j := 0; j < k; j += 4 * panel {
			MulAdd(w.Part(k, j, m, min(4*panel, k-j)), above.Part(j, 0, k-j, m).T(), w.Part(j, j, k-j, min(4*panel, k-j)))
		}
		inverse := pivot.Part(0, 0, m, m)
		inverse.Copy(1, a.Part(k, k, m, m))
		u, positive := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: m, Stride: inverse.Down, Data: inverse.Data})
		if !positive {
			return 0, false
		}
		for i := range m {
			logDet += 2 * math.Log(inverse.At(i, i))
			clear(inverse.Row(i)[:i])
			w.Row(k + i)[k+i] = 1
		}
		lapack64.Trtri(u)
		for _, rows := range []Matrix[float64]{a.Part(k, k, m, n-k), w.Part(k, 0, m, k+m)} {
			before := strip.Part(0, 0, m, rows.Cols)
			for i := range m {
				copy(before.Row(i), rows.Row(i))
				clear(strip.Data[i*strip.Down:][rows.Cols:Padded(rows.Cols)])
				clear(rows.Row(i))
			}
			MulAdd(rows, inverse.T(), before)
		}
	}
	clear(a.Data)
	for k := 0; k < n; k += 3 * panel {
		m := min(3*panel, n-k)
		MulAdd(a.Part(k, 0, m, k+m), w.Part(k, k, n-k, m).T(), w.Part(k, 0, n-k, k+m))
		a.Part(0, k, k, m).Copy(1, a.Part(k, 0, m, k).T())
	}
	return logDet, true
}
