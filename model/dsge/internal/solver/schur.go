package solver

import (
	"math"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

// schur is a real Schur decomposition Z·form·Zᵀ.
type schur struct {
	form, z     *mat.Dense
	eigenvalues []complex128 // in the order of the form's diagonal, before any reordering
}

// newSchur decomposes the square matrix m, which it overwrites.
func newSchur(m *mat.Dense) (s schur, ok bool) {
	if size := mat.Norm(m, 1); math.IsNaN(size) || size > 1e100 {
		return s, false
	}
	var impl gonum.Implementation
	n, _ := m.Dims()
	h := m.RawMatrix()
	tau, re, im := make([]float64, n-1), make([]float64, n), make([]float64, n)
	work := make([]float64, 64*n+8192)
	impl.Dgehrd(n, 0, n-1, h.Data, h.Stride, tau, work, len(work))
	s = schur{form: m, z: mat.DenseCopyOf(m)}
	z := s.z.RawMatrix()
	impl.Dorghr(n, 0, n-1, z.Data, z.Stride, tau, work, len(work))
	for i := 2; i < n; i++ {
		clear(m.RawRowView(i)[:i-1])
	}
	unconverged := impl.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, h.Data, h.Stride, re, im, z.Data, z.Stride, work, len(work))
	for i := range re {
		s.eigenvalues = append(s.eigenvalues, complex(re[i], im[i]))
	}
	return s, unconverged == 0
}

// lead reorders the decomposition so that the first columns of z span the
// invariant subspace of the chosen eigenvalues.
func (s schur) lead(chosen func(complex128) bool) (ok bool) {
	t, z := s.form.RawMatrix(), s.z.RawMatrix()
	work := make([]float64, t.Rows)
	for k, front := 0, 0; k < t.Rows; {
		width := 1
		if imag(s.eigenvalues[k]) != 0 {
			width = 2
		}
		if chosen(s.eigenvalues[k]) {
			if _, _, ok := (gonum.Implementation{}).Dtrexc(lapack.UpdateSchur, t.Rows, t.Data, t.Stride, z.Data, z.Stride, k, front, work); !ok {
				return false
			}
			front += width
		}
		k += width
	}
	return true
}

func (s schur) count(chosen func(complex128) bool) (n int) {
	for _, v := range s.eigenvalues {
		if chosen(v) {
			n++
		}
	}
	return n
}
