package solver

import (
	"math"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// A series solves X = E + A·X·B for any E, as the sum of Aᵏ·E·Bᵏ over k ≥ 0. It
// holds the powers 1, 2, 4, ... of A and B, so that each pass doubles the terms.
type series struct{ left, right []*mat.Dense }

// prepare reports whether the terms vanish. A and B should be in natural units.
func (s *series) prepare(a, b *mat.Dense) bool {
	for range 40 {
		size := mat.Norm(a, math.Inf(1)) * mat.Norm(b, math.Inf(1))
		if size < 1e-20 || math.IsNaN(size) {
			return size < 1e-20
		}
		s.left, s.right = append(s.left, a), append(s.right, b)
		a, b = square(a), square(b)
	}
	return false
}

// sum overwrites e with the solution, and returns it.
func (s *series) sum(e *mat.Dense) *mat.Dense {
	for k := range s.left {
		e.Add(e, product(product(s.left[k], e), s.right[k]))
	}
	return e
}

// root returns F such that F·Fᵀ is the solution for E = e·eᵀ, when B is Aᵀ.
func (s *series) root(e *mat.Dense) *mat.Dense {
	for _, power := range s.left {
		var wider mat.Dense
		wider.Augment(e, product(power, e))
		e = &wider
		if rows, columns := e.Dims(); columns > rows {
			// An orthogonal change of the columns keeps F·Fᵀ and leaves a triangle.
			work := make([]float64, 64*rows)
			lapack64.Gelqf(e.RawMatrix(), make([]float64, rows), work, len(work))
			e = mat.DenseCopyOf(e.Slice(0, rows, 0, rows))
			for i := range rows {
				clear(e.RawRowView(i)[i+1:])
			}
		}
	}
	return e
}

// transposed is the series of Aᵀ and Bᵀ when B is Aᵀ.
func (s *series) transposed() *series { return &series{s.right, s.left} }

// square drops entries too small to matter, before they become subnormal numbers,
// on which arithmetic is many times slower.
func square(m *mat.Dense) *mat.Dense {
	m = product(m, m)
	entries := m.RawMatrix().Data
	for i, v := range entries {
		if math.Abs(v) < 1e-60 {
			entries[i] = 0
		}
	}
	return m
}
