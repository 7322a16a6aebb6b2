package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Sensitivity gives E[dxᵢᵀ·W·dxⱼ] in closed form, where W is diagonal and dxᵢ is
// the derivative of a process along parameter i, for fixed shocks.
//
// The derivative follows dx(t) = T·ds(t−1) + v(t), with v = dT·s(t−1) + dR·u(t).
// Summing over horizons leaves
//
//	E[vᵢᵀ·Q·vⱼ] + E[vᵢᵀ·K·dsⱼ(t−1)] + the same with i and j swapped,
//
// where Q adds to W the weight of every later period, and K = Q·T. That takes one
// Lyapunov equation for Q and one for each parameter, whatever the persistence.
type Sensitivity struct {
	moments *Moments
	weights []float64
	later   *mat.Dense // the part of Q that acts through the states
	k       *mat.Dense
}

// Sensitivity prepares for the given diagonal of W.
func (m *Moments) Sensitivity(weights []float64) *Sensitivity {
	weighted := mat.DenseCopyOf(m.T)
	rescale(weighted, weights, nil)
	s := &Sensitivity{moments: m, weights: weights, later: m.lyapunov.transposed().sum(product(m.T.T(), weighted))}
	s.k = s.weigh(m.T)
	return s
}

// weigh returns Q·x.
func (s *Sensitivity) weigh(x *mat.Dense) *mat.Dense {
	q := mat.DenseCopyOf(x)
	rescale(q, s.weights, nil)
	later := product(s.later, pick(x, s.moments.states))
	for j, state := range s.moments.states {
		floats.Add(q.RawRowView(state), later.RawRowView(j))
	}
	return q
}

// Dual takes the change dⱼ along a parameter and returns gⱼ, such that entry i, j
// of the result is (dᵢ·gⱼ + dⱼ·gᵢ)/2. It also returns the size of the terms that
// make up entry j, j, which sets that entry's rounding error.
func (s *Sensitivity) Dual(d Change) (dual Change, terms float64) {
	m, dT, dR := s.moments, d.T, d.R
	spread := product(dT, m.p)

	cross := product(pick(spread, m.states), pick(m.T, m.states).T())
	cross.Add(cross, product(pick(dR, m.states), pick(m.R, m.states).T()))
	cross = m.lyapunov.sum(cross) // E[ds·sᵀ]
	cross.Scale(2, cross)
	byT := s.weigh(spread)
	byT.Add(byT, product(s.k, cross))

	for i, w := range s.weights {
		terms += w * d.variance(spread, i)
	}
	for j, state := range m.states {
		terms += math.Abs(s.later.At(j, j)) * d.variance(spread, state)
	}
	return Change{T: byT, R: s.weigh(dR)}, terms
}

// variance is that of v for one variable, given dT times the states' covariance.
func (c Change) variance(spread *mat.Dense, i int) float64 {
	return math.Abs(floats.Dot(spread.RawRowView(i), c.T.RawRowView(i))) + floats.Dot(c.R.RawRowView(i), c.R.RawRowView(i))
}
