package density

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// pair holds a rate for each side: good news or buying, then bad news or selling.
type pair [2]float64

// market is the discretised equation. At given news rates it is linear.
type market struct {
	parameters
	mesh       mesh
	decay      operator
	news       [2]operator
	mass, mean []float64 // weights that give ∫ρ and ∫xρ
}

func newMarket(p parameters, level int) *market {
	m := newMesh(p, level)
	position := func(x float64) float64 { return x }
	return &market{
		parameters: p, mesh: m,
		decay: transport(m, func(x float64) float64 { return -x }, 0),
		news:  [2]operator{news(m, p.epsPlus, p.exact), news(m, p.epsMinus, p.exact)},
		mass:  m.project(-1, 1, nil, one), mean: m.project(-1, 1, nil, position),
	}
}

// resolve returns the coarsest market, and its level, whose steady rates of trade
// agree with those of the next finer one when news leans either way.
func resolve(p parameters) (*market, int, error) {
	const (
		finest     = 3
		wanted     = 1e-5 // relative error
		acceptable = 1e-3
	)
	m := newMarket(p, 0)
	rates := m.probe()
	for level := 0; ; level++ {
		finer := newMarket(p, level+1)
		better := finer.probe()
		change := floats.Distance(rates, better, math.Inf(1)) / (floats.Max(better) + 1e-4*p.pace())
		switch {
		case change <= wanted:
			return m, level, nil
		case level+1 < finest:
			m, rates = finer, better
		case change <= acceptable:
			return finer, finest, nil
		default:
			return nil, 0, fmt.Errorf("the density is too rough to solve for at these values (rates are uncertain by %.1g of their size); simulate the agents with the model \"trader\"", change)
		}
	}
}

// probe returns steady rates of trade with extra news of each sign in turn.
func (m *market) probe() (rates []float64) {
	for side, extra := range m.tipping() {
		nu := pair{m.nuEx, m.nuEx}
		nu[side] += extra
		r := m.trades(m.steady(nu), nu)
		rates = append(rates, r[:]...)
	}
	return rates
}

// generator is the matrix A of dρ/dt = Aρ.
func (m *market) generator(nu pair) *mat.Dense {
	a := mat.DenseCopyOf(m.decay.matrix)
	data := a.RawMatrix().Data
	floats.Scale(m.gamma, data)
	for side, o := range m.news {
		floats.AddScaled(data, nu[side], o.matrix.RawMatrix().Data)
	}
	return a
}

// outflow returns the weights that give the rate of trade on one side. Decay adds none.
func (m *market) outflow(side int, nu pair) []float64 {
	w := floats.ScaleTo(make([]float64, len(m.mass)), nu[0], m.news[0].out[side])
	floats.AddScaled(w, nu[1], m.news[1].out[side])
	return w
}

// yield holds the trades on each side (rows) for an item of each kind of news (columns).
func (m *market) yield(rho []float64) (y [2]pair) {
	for side := range y {
		for kind, o := range m.news {
			y[side][kind] = floats.Dot(o.out[side], rho)
		}
	}
	return y
}

func (m *market) trades(rho []float64, nu pair) pair {
	y := m.yield(rho)
	return pair{y[0][0]*nu[0] + y[0][1]*nu[1], y[1][0]*nu[0] + y[1][1]*nu[1]}
}

// steady returns the density that fixed news rates lead to, or NaNs if there is none.
func (m *market) steady(nu pair) []float64 {
	a := m.generator(nu)
	a.SetRow(0, m.mass) // conservation makes that equation redundant
	rho := make([]float64, len(m.mass))
	rho[0] = 1
	var lu mat.LU
	lu.Factorize(a)
	solveInPlace(&lu, rho)
	return rho
}

func solveInPlace(lu *mat.LU, x []float64) {
	v := mat.NewVecDense(len(x), x)
	var condition mat.Condition // is large whenever cells differ much in size
	if err := lu.SolveVecTo(v, false, v); errors.As(err, &condition) && math.IsInf(float64(condition), 0) {
		floats.AddConst(math.NaN(), x)
	}
}

// histogram gives the density's mean over equal cells. Taken from a cumulative
// mass that never falls, it is free of the ripples beside a point mass.
func (m *market) histogram(rho []float64, cells int) []float64 {
	edges := floats.Span(make([]float64, cells+1), -1, 1)
	masses := make([]float64, cells)
	m.mesh.integrate(-1, 1, edges, func(_ int, x, weight float64) {
		masses[min(int((x+1)/2*float64(cells)), cells-1)] += weight * m.mesh.at(rho, x)
	})
	below := floats.CumSum(masses, masses)
	rising, falling := slices.Clone(below), slices.Clone(below)
	for i := 1; i < cells; i++ {
		rising[i] = max(rising[i], rising[i-1])
		falling[cells-1-i] = min(falling[cells-1-i], falling[cells-i])
	}
	density, before := make([]float64, cells), 0.0
	for i := range density {
		upTo := min(max((rising[i]+falling[i])/2, 0), 1)
		if i == cells-1 {
			upTo = 1
		}
		density[i], before = (upTo-before)*float64(cells)/2, upTo
	}
	return density
}
