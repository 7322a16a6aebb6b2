package density

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// state is the density's coefficients and the rates of trade in the last window.
type state struct {
	rho    []float64
	trades pair
}

// stage is the weight of both stages of Alexander's L-stable method of order two.
const stage = 1 - math.Sqrt2/2

// window advances s by one reporting window. It returns false, leaving s unusable,
// if the rates blow up within it.
func (m *market) window(s *state) bool {
	nu := pair{m.nuEx + m.g*s.trades[0], m.nuEx + m.g*s.trades[1]}
	var ok bool
	if !m.exact {
		if nu, ok = m.closure(s.rho); !ok {
			return false
		}
	}
	drift := math.Abs(nu[0]*m.epsPlus + nu[1]*m.epsMinus)
	steps := min(math.Ceil(24*m.dt*(m.pace()+2*drift)), 1000)
	h := m.dt / steps
	var lu mat.LU
	m.factorise(&lu, nu, stage*h)
	first := make([]float64, len(s.rho))
	s.trades = pair{}
	for range int(steps) {
		if !m.exact { // the rates at the middle of the step keep it of second order
			copy(first, s.rho)
			solveInPlace(&lu, first)
			middle := slices.Clone(s.rho)
			floats.AddScaled(middle, 0.5/stage, floats.SubTo(first, first, s.rho))
			if nu, ok = m.closure(middle); !ok {
				return false
			}
			m.factorise(&lu, nu, stage*h)
		}
		copy(first, s.rho)
		solveInPlace(&lu, first)
		floats.Scale(1-(1-stage)/stage, s.rho)
		floats.AddScaled(s.rho, (1-stage)/stage, first)
		solveInPlace(&lu, s.rho)
		early, late := m.trades(first, nu), m.trades(s.rho, nu)
		for side := range s.trades {
			s.trades[side] += ((1-stage)*early[side] + stage*late[side]) / steps
		}
	}
	s.trades = pair{max(s.trades[0], 0), max(s.trades[1], 0)} // rounding, where nobody trades
	return true
}

// factorise prepares to solve with I − hA.
func (m *market) factorise(lu *mat.LU, nu pair, h float64) {
	a := m.generator(nu)
	a.Scale(-h, a)
	for i := range m.mass {
		a.Set(i, i, a.At(i, i)+1)
	}
	lu.Factorize(a)
}

// closure solves ν = ν_ex + gYν, for trades that feed back at once. There is no
// solution when each item of news causes one more.
func (m *market) closure(rho []float64) (nu pair, ok bool) {
	y := m.yield(rho)
	a, b, c, d := 1-m.g*y[0][0], -m.g*y[0][1], -m.g*y[1][0], 1-m.g*y[1][1]
	det := a*d - b*c
	return pair{max(m.nuEx*(d-b)/det, 0), max(m.nuEx*(a-c)/det, 0)}, det > 0 && a+d > 0
}
