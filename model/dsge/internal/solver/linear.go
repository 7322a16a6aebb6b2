package solver

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The ways in which a system has no unique stable solution.
var (
	ErrIndeterminate = errors.New("too many stable roots")
	ErrExplosive     = errors.New("too few stable roots")
	ErrRank          = errors.New("the count of stable roots is right, but the rank condition fails")
	ErrSingular      = errors.New("the linearised equations do not determine every variable; one may repeat others")
	ErrInaccurate    = errors.New("the linearised equations are too ill conditioned to solve accurately")
)

const (
	// unitMargin is how near to 1 the modulus of a unit root is. Such roots count
	// as stable, as in Dynare.
	unitMargin = 1e-6
	// leastUnit lies just clear of 0.999999, which files use to mean "almost 1".
	leastUnit = 1 - 1.01*unitMargin
	// A matrix whose condition number is above illConditioned is avoided if there
	// is a choice, and one above singular has no usable inverse.
	illConditioned, singular = 1e9, 1e14
)

// shifts are points at which models seldom have a root. A chain of k leads or lags
// magnifies rounding by about |h|ᵏ or its inverse, so the first is near −1.
var shifts = []float64{-1.043, -1.37, -0.83, 1.93, -2.61}

// Solution is the rule x(t) = T·s(t−1) + R·e(t), where s is x at States.
type Solution struct {
	T, R   *mat.Dense
	States []int
	// Roots are those of the system, which has a unique stable solution when as
	// many are stable as there are States. Infinite ones appear as very large.
	Roots             []complex128
	Stable, UnitRoots int
	// Units holds a natural size for each variable, against which to judge rounding.
	Units []float64

	system *system
	w      mat.LU // of A·T + B, scaled
}

// Solve finds the unique stable solution, given a coefficient for each use. With
// an error, the solution holds only what is known of the roots.
//
// Shifting by h and inverting turns the quadratic eigenproblem into an ordinary
// one, whose eigenvalue m stands for the root h + 1/m. So it needs no generalised
// Schur form, and infinite roots become harmless zeros.
func (l *Layout) Solve(coefficients []float64) (*Solution, error) {
	s := &system{Layout: l, entries: slices.Concat(l.uses, l.links)}
	for i, c := range coefficients {
		s.entries[i].value = c
	}
	s.balance()
	sol := &Solution{States: s.lagged, Units: s.units, system: s}
	expectations, err := s.expectations(sol)
	if err != nil {
		return sol, err
	}
	w := zeros(s.size, s.size)
	sol.T, sol.R = zeros(s.size, len(s.lagged)), zeros(s.size, s.shocks)
	for _, e := range s.entries {
		switch e.block {
		case blockA:
			for j, v := range s.lagged {
				addTo(w, e.row, v, e.value*expectations.At(e.column, j))
			}
		case blockB:
			addTo(w, e.row, e.column, e.value)
		case blockC:
			addTo(sol.T, e.row, e.column, -e.value)
		case blockD:
			addTo(sol.R, e.row, e.column, -e.value)
		}
	}
	if sol.w.Factorize(w); sol.w.SolveTo(sol.T, false, sol.T) != nil || sol.w.SolveTo(sol.R, false, sol.R) != nil {
		return sol, ErrRank
	}
	// The rule must reproduce the expectations that it was derived from.
	size, mismatch := 1+mat.Norm(sol.T, math.Inf(1)), pick(sol.T, s.led)
	mismatch.Sub(mismatch, expectations)
	doubt := mat.Norm(mismatch, math.Inf(1))
	if !(doubt < 1e-6*size) {
		return sol, ErrInaccurate
	}
	if sol.unscale(); doubt > 1e-13 {
		sol.refine()
	}
	return sol, nil
}

// balance scales equations and variables by powers of two, which is exact, until
// the largest coefficient of each is near 1.
func (s *system) balance() {
	s.rows, s.units = slices.Repeat([]float64{1}, s.size), slices.Repeat([]float64{1}, s.size)
	rows, columns := make([]float64, s.size), make([]float64, s.size)
	for range 30 {
		clear(rows)
		clear(columns)
		for _, e := range s.entries {
			if v, ok := s.variable(e); ok {
				rows[e.row], columns[v] = max(rows[e.row], math.Abs(e.value)), max(columns[v], math.Abs(e.value))
			}
		}
		settled := true
		for i := range s.size {
			rows[i], columns[i] = halfwayToOne(rows[i]), halfwayToOne(columns[i])
			s.rows[i] *= rows[i]
			s.units[i] *= columns[i]
			settled = settled && rows[i] == 1 && columns[i] == 1
		}
		if settled {
			break
		}
		for i, e := range s.entries {
			s.entries[i].value *= rows[e.row]
			if v, ok := s.variable(e); ok {
				s.entries[i].value *= columns[v]
			}
		}
	}
}

// halfwayToOne is a power of two near 1/√size.
func halfwayToOne(size float64) float64 {
	_, exponent := math.Frexp(size)
	return math.Ldexp(1, -exponent/2)
}

// rescale multiplies each row and column of m by its factor.
func rescale(m *mat.Dense, rows, columns []float64) {
	for i, factor := range rows {
		floats.Scale(factor, m.RawRowView(i))
		floats.Mul(m.RawRowView(i)[:len(columns)], columns)
	}
}

func reciprocals(of []float64, at []int) []float64 {
	r := make([]float64, len(at))
	for j, i := range at {
		r[j] = 1 / of[i]
	}
	return r
}

// expectations counts the roots into sol, and returns the matrix that takes the
// states to next period's expected values of the led variables.
func (s *system) expectations(sol *Solution) (*mat.Dense, error) {
	ns, nf := len(s.lagged), len(s.led)
	m, h, err := s.shifted()
	if err != nil || ns+nf == 0 {
		return zeros(0, 0), err
	}
	form, ok := newSchur(m)
	if !ok {
		return nil, ErrInaccurate
	}
	within := func(radius float64) func(complex128) bool {
		return func(m complex128) bool { return cmplx.Abs(1+complex(h, 0)*m) < radius*cmplx.Abs(m) }
	}
	for _, m := range form.eigenvalues {
		sol.Roots = append(sol.Roots, complex(h, 0)+1/m)
	}
	sol.Stable = form.count(within(1 + unitMargin))
	sol.UnitRoots = sol.Stable - form.count(within(leastUnit))
	switch {
	case sol.Stable > ns:
		return nil, ErrIndeterminate
	case sol.Stable < ns:
		return nil, ErrExplosive
	case ns == 0 || nf == 0:
		return zeros(nf, ns), nil
	case !form.lead(within(1 + unitMargin)):
		return nil, ErrInaccurate
	}
	var lu mat.LU
	var transposed mat.Dense
	lu.Factorize(form.z.Slice(0, ns, 0, ns))
	// The Schur vectors have length 1, so a large answer also means a singular block.
	if lu.SolveTo(&transposed, true, form.z.Slice(ns, ns+nf, 0, ns).T()) != nil || lu.Cond() > singular || mat.Norm(&transposed, 1) > 1e12 {
		return nil, ErrRank
	}
	return mat.DenseCopyOf(transposed.T()), nil
}

// shifted returns the matrix of the ordinary eigenproblem, and its shift.
func (s *system) shifted() (m *mat.Dense, h float64, err error) {
	var best *mat.LU
	for _, shift := range shifts {
		pencil := zeros(s.size, s.size)
		weights := [...]float64{blockA: shift, blockB: 1, blockC: 1 / shift}
		for _, e := range s.entries {
			if v, ok := s.variable(e); ok {
				addTo(pencil, e.row, v, e.value*weights[e.block])
			}
		}
		lu := new(mat.LU)
		if lu.Factorize(pencil); best == nil || lu.Cond() < best.Cond() {
			best, h = lu, shift
		}
		if best.Cond() < illConditioned {
			break
		}
	}
	ns, nf := len(s.lagged), len(s.led)
	x := zeros(s.size, ns+nf)
	for _, e := range s.entries {
		switch e.block {
		case blockC:
			addTo(x, e.row, e.column, e.value/h)
		case blockA:
			addTo(x, e.row, ns+e.column, -e.value)
		}
	}
	if !(best.Cond() < singular) || best.SolveTo(x, false, x) != nil {
		return nil, 0, ErrSingular
	}
	m = pick(x, append(s.lagged[:ns:ns], s.led...))
	for i := range ns {
		addTo(m, i, i, -1)
		floats.Scale(1/h, m.RawRowView(i))
	}
	return m, h, nil
}

// Responses returns, for each of the first periods, the response of every
// variable (row) to a unit impulse in each shock (column).
func (s *Solution) Responses(periods int) []*mat.Dense {
	responses := []*mat.Dense{s.R}
	for len(responses) < periods {
		responses = append(responses, product(s.T, pick(responses[len(responses)-1], s.States)))
	}
	return responses
}
