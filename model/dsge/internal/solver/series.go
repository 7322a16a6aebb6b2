package solver

import (
	"math"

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
		a, b = product(a, a), product(b, b)
	}
	return false
}

// sum overwrites e with the solution, and returns it.
func (s *series) sum(e *mat.Dense) *mat.Dense {
	var half, term mat.Dense
	for k := range s.left {
		half.Mul(s.left[k], e)
		term.Mul(&half, s.right[k])
		e.Add(e, &term)
	}
	return e
}

// transposed is the series of Aᵀ and Bᵀ when B is Aᵀ.
func (s *series) transposed() *series { return &series{s.right, s.left} }
