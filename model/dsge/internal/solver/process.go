package solver

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/stats"
)

// Negligible is the size, beside the largest and in natural units, at which a
// response is taken for rounding error.
const Negligible = 1e-11

// Process is the stable system x(t) = T·s(t−1) + R·u(t), driven by independent
// unit shocks. It equals a solution in every variable that does not wander.
type Process struct {
	T, R    *mat.Dense
	Wanders []bool // the variable loads on a unit root

	states []int
	units  []float64

	solution *Solution
	factor   *mat.Dense
	basis    mat.Matrix // of the unit roots' subspace, in natural units; nil without any
}

// Process removes the unit roots from s. The shocks are factor·u.
//
// It projects the states off the unit roots' subspace. That is invariant, so the
// rest of the states move on their own.
func (s *Solution) Process(factor *mat.Dense) (*Process, error) {
	units := s.Units
	p := &Process{T: s.T, R: product(s.R, factor), Wanders: make([]bool, len(units)), states: s.States, units: units, solution: s, factor: factor}
	if s.UnitRoots == 0 {
		return p, nil
	}
	p.T = s.natural(s.T)
	isUnit := func(root complex128) bool { return cmplx.Abs(root) >= leastUnit }
	form, ok := newSchur(pick(p.T, s.States))
	if !ok || form.count(isUnit) != s.UnitRoots || !form.lead(isUnit) {
		return nil, ErrInaccurate
	}
	p.basis = form.z.Slice(0, len(s.States), 0, s.UnitRoots)
	loadings := product(p.T, p.basis)
	for i := range units {
		p.Wanders[i] = floats.Norm(loadings.RawRowView(i), 2) > 1e-10*(1+floats.Norm(p.T.RawRowView(i), 2))
	}
	p.T.Sub(p.T, product(loadings, p.basis.T()))
	rescale(p.T, units, reciprocals(units, s.States))
	return p, nil
}

// natural returns a copy of a matrix shaped like T, in natural units.
func (s *Solution) natural(t *mat.Dense) *mat.Dense {
	perUnit := make([]float64, len(s.Units))
	for i, u := range s.Units {
		perUnit[i] = 1 / u
	}
	scaled := mat.DenseCopyOf(t)
	rescale(scaled, perUnit, reciprocals(perUnit, s.States))
	return scaled
}

// Moments are the second moments of a process.
type Moments struct {
	*Process
	// SD is NaN for a variable that wanders, and 0 for one that only rounding moves.
	SD []float64

	lyapunov series     // of the states' own transition and its transpose
	p        *mat.Dense // the states' covariance
}

// Moments solves for the unconditional moments.
func (p *Process) Moments() (*Moments, error) {
	m := &Moments{Process: p}
	if !m.prepare() {
		return nil, ErrInaccurate
	}
	impact := pick(p.R, p.states)
	m.p = m.lyapunov.sum(product(impact, impact.T()))
	spread := product(p.T, m.p)
	largest := 0.0
	root := sync.OnceValue(func() *mat.Dense { return product(p.T, m.lyapunov.root(impact)) })
	for i, unit := range p.units {
		variance := floats.Dot(spread.RawRowView(i), p.T.RawRowView(i)) + floats.Dot(p.R.RawRowView(i), p.R.RawRowView(i))
		terms := 0.0 // the standard deviation if nothing cancelled
		for j, t := range p.T.RawRowView(i) {
			terms += math.Abs(t) * math.Sqrt(math.Abs(m.p.At(j, j)))
		}
		if variance < 1e-4*terms*terms { // in squares, cancellation loses twice the digits
			variance = floats.Dot(root().RawRowView(i), root().RawRowView(i)) + floats.Dot(p.R.RawRowView(i), p.R.RawRowView(i))
		}
		if math.Sqrt(variance) < Negligible*terms {
			variance = 0
		}
		if !stats.Finite(variance) {
			return nil, ErrInaccurate
		}
		m.SD = append(m.SD, math.Sqrt(variance))
		largest = max(largest, m.SD[i]/unit)
	}
	fragility := m.fragility()
	for i, unit := range p.units {
		if p.Wanders[i] {
			m.SD[i] = math.NaN()
		} else if m.SD[i] < Negligible*max(largest*unit, fragility[i]) {
			m.SD[i] = 0
		}
	}
	return m, nil
}

// fragility is how much each variable would move in one period if every coefficient
// changed at random by about its own size. A variable that is zero because terms
// cancel, such as a risk premium at first order, is tiny beside it.
func (m *Moments) fragility() []float64 {
	sizes := make([]float64, len(m.units))
	tangent, err := m.Tangent()
	if err != nil {
		return sizes
	}
	s, rng := m.solution.system, rand.New(rand.NewPCG(1, 1))
	change := make([]float64, len(s.uses))
	for i, e := range s.entries[:len(change)] {
		change[i] = rng.NormFloat64() * e.value / s.factor(e)
	}
	d := tangent.Along(change, make([]float64, len(m.factor.RawMatrix().Data)))
	spread := product(d.T, m.p)
	for i := range sizes {
		sizes[i] = math.Sqrt(d.variance(spread, i))
	}
	return sizes
}

// prepare squares the states' transition in natural units, where it is plain when
// the powers have vanished, and then changes them back.
func (m *Moments) prepare() bool {
	transition := pick(m.solution.natural(m.T), m.states)
	if !m.lyapunov.prepare(transition, mat.DenseCopyOf(transition.T())) {
		return false
	}
	perUnit := reciprocals(m.units, m.states)
	units := make([]float64, len(perUnit))
	for j, state := range m.states {
		units[j] = m.units[state]
	}
	for k := range m.lyapunov.left {
		rescale(m.lyapunov.left[k], units, perUnit)
		rescale(m.lyapunov.right[k], perUnit, units)
	}
	return true
}

// Correlations returns those among the first n variables, and each one's
// correlation with itself a period earlier. They are NaN without a variance.
func (m *Moments) Correlations(n int) (among [][]float64, auto []float64) {
	covariance := product(product(m.T, m.p), m.T.T())
	covariance.Add(covariance, product(m.R, m.R.T()))
	normalised := func(c float64, i, j int) float64 {
		if !(m.SD[i] > 0 && m.SD[j] > 0) {
			return math.NaN()
		}
		return max(-1, min(1, c/(m.SD[i]*m.SD[j])))
	}
	for i := range n {
		row, lagged := make([]float64, n), 0.0
		for j := range row {
			row[j] = normalised(covariance.At(i, j), i, j)
		}
		for j, state := range m.states {
			lagged += m.T.At(i, j) * covariance.At(state, i)
		}
		among, auto = append(among, row), append(auto, normalised(lagged, i, i))
	}
	return among, auto
}

// Factor returns the lower triangle L with L·Lᵀ = c, for a correlation matrix
// that may be singular, or false if there is none.
func Factor(c *mat.Dense) (*mat.Dense, bool) {
	const rounding = 1e-12
	n, _ := c.Dims()
	l := zeros(n, n)
	for i := range n {
		// A row of L begins with as many zeros as that of c; most shocks are independent.
		row, first := l.RawRowView(i), 0
		for first < i && c.At(i, first) == 0 {
			first++
		}
		for j := first; j <= i; j++ {
			rest := c.At(i, j) - floats.Dot(row[first:j], l.RawRowView(j)[first:j])
			switch pivot := l.At(j, j); {
			case i == j && rest > rounding:
				row[j] = math.Sqrt(rest)
			case pivot > 0:
				row[j] = rest / pivot
			case !(math.Abs(rest) <= math.Sqrt(rounding)):
				return nil, false
			}
		}
	}
	return l, true
}
