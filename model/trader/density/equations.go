package density

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/trader"
)

// Equations implements [model.WithEquations]. The news rates fix the steady
// density, so the state is just the two rates that imitation adds. Stability
// comes from the dynamics of the whole density.
func (Model) Equations(values []float64) (model.Equations, error) {
	if err := description.CheckRequest(model.Request{Values: values, Steps: 1}); err != nil {
		return model.Equations{}, err
	}
	m, level, err := resolve(parametersOf(values))
	if err != nil {
		return model.Equations{}, fmt.Errorf("%s: %w", description.Name, err)
	}
	steady := func(state, values []float64) (rho []float64, nu pair) {
		p := parametersOf(values)
		if p.shape() != m.shape() {
			m = newMarket(p, level)
		}
		m.parameters, nu = p, pair{p.nuEx + state[0], p.nuEx + state[1]}
		return m.steady(nu), nu
	}
	scale := m.tipping()
	return model.Equations{
		Starts: [][]float64{{0, 0}},
		Scale:  []float64{3 * scale[0], 3 * scale[1]},
		Field: func(dst, state, values []float64) {
			rho, nu := steady(state, values)
			for side, r := range m.trades(rho, nu) {
				dst[side] = m.g*r - state[side]
			}
		},
		Observe: func(state, values []float64) []float64 {
			rho, nu := steady(state, values)
			r := m.trades(rho, nu)
			return []float64{floats.Dot(m.mean, rho), r[0], r[1]}
		},
		Inside: func(state, values []float64) bool {
			p := parametersOf(values)
			return min(state[0]/scale[0], state[1]/scale[1]) > -1e-3 && trader.RanAway(values, p.nuEx+state[0], p.nuEx+state[1]) == ""
		},
		Exponents: func(state, values []float64) ([]complex128, error) {
			rho, nu := steady(state, values)
			return m.exponents(rho, nu)
		},
	}, nil
}

// exponents linearises about a steady state. A disturbance δρ, under news δν,
// changes as Aδρ + Bδν and makes trades Cδρ + Yδν.
func (m *market) exponents(rho []float64, nu pair) ([]complex128, error) {
	n := len(rho)
	steady := mat.NewVecDense(n, rho)
	a := m.generator(nu)
	// This makes a disturbance of total mass decay, and moves no other eigenvalue.
	a.RankOne(a, -100*m.pace(), steady, mat.NewVecDense(n, m.mass))
	b, c := mat.NewDense(n, 2, nil), mat.NewDense(2, n, nil)
	for side, o := range m.news {
		b.ColView(side).(*mat.VecDense).MulVec(o.matrix, steady)
		c.SetRow(side, m.outflow(side, nu))
	}
	yield := m.yield(rho)
	y := mat.NewDense(2, 2, []float64{yield[0][0], yield[0][1], yield[1][0], yield[1][1]})
	if m.exact {
		return continuation.MapExponents(m.windowMap(a, b, c, y), m.dt)
	}
	// Trades act at once, so (I/g − Y)δν = Cδρ.
	var loop, news, feedback mat.Dense
	loop.Scale(-m.g, y)
	loop.Add(&loop, mat.NewDiagDense(2, []float64{1, 1}))
	c.Scale(m.g, c)
	if err := news.Solve(&loop, c); err != nil {
		return nil, err
	}
	feedback.Mul(b, &news)
	a.Add(a, &feedback)
	return continuation.FlowExponents(a)
}

// windowMap takes (δρ, δν) through one window, during which δν is constant and
// the trades add up to the next δν.
func (m *market) windowMap(a, b, c, y *mat.Dense) mat.Matrix {
	n, _ := a.Dims()
	joint := mat.NewDense(n+4, n+4, nil) // of δρ, δν and the trades so far
	put := func(row, column int, scale float64, block *mat.Dense) {
		rows, columns := block.Dims()
		joint.Slice(row, row+rows, column, column+columns).(*mat.Dense).Scale(scale, block)
	}
	put(0, 0, m.dt, a)
	put(0, n, m.dt, b)
	put(n+2, 0, m.g, c)
	put(n+2, n, m.g, y)
	var window mat.Dense
	window.Exp(joint)
	for side := range 2 {
		window.SetRow(n+side, window.RawRowView(n+2+side))
	}
	return window.Slice(0, n+2, 0, n+2)
}
