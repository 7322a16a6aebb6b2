package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Change is the derivative of a [Process].
type Change struct {
	T, R *mat.Dense
	// RootShift is the rate at which the unit roots move, and Loadings that at
	// which each variable takes them on. Unless they are 0, the effect of the change
	// grows without bound, and T and R do not describe it.
	RootShift float64
	Loadings  []float64
}

// Dot is the sum of the products of two changes' entries.
func (c Change) Dot(d Change) float64 {
	return floats.Dot(c.T.RawMatrix().Data, d.T.RawMatrix().Data) + floats.Dot(c.R.RawMatrix().Data, d.R.RawMatrix().Data)
}

// Tangent gives the derivative of a process from that of its equations.
type Tangent struct {
	*implicit
	process     *Process
	turn        series     // sums the equation for the unit roots' subspace
	off, unwind *mat.Dense // the projection off that subspace, and the inverse of T_s on it
}

// Tangent prepares for derivatives.
func (p *Process) Tangent() (*Tangent, error) {
	g, s := &Tangent{implicit: p.solution.implicit(), process: p}, p.solution.system
	if g.implicit == nil {
		return nil, ErrInaccurate
	}
	ts := pick(g.t, s.lagged)
	if p.basis == nil {
		return g, nil
	}
	g.off, g.unwind = product(p.basis, p.basis.T()), new(mat.Dense)
	g.off.Scale(-1, g.off)
	for i := range s.lagged {
		addTo(g.off, i, i, 1)
	}
	if g.unwind.Inverse(product(p.basis.T(), product(ts, p.basis))) != nil || !g.turn.prepare(product(g.off, product(ts, g.off)), g.unwind) {
		return nil, ErrInaccurate
	}
	return g, nil
}

// Weights returns for each use the factor that brings its coefficient to at most
// about 1, in natural units.
func (s *Solution) Weights() []float64 {
	weights := make([]float64, len(s.system.uses))
	for i, e := range s.system.entries[:len(weights)] {
		weights[i] = s.system.factor(e) / max(math.Abs(e.value), 1)
	}
	return weights
}

// Along takes the derivatives of the coefficients and of the factor's entries.
func (g *Tangent) Along(coefficients, factor []float64) Change {
	p, s := g.process, g.process.solution.system
	_, states := g.t.Dims()
	_, columns := g.k.Dims()
	entries := slices.Clone(s.uses)
	for i, e := range entries {
		entries[i].value = coefficients[i] * s.factor(e)
	}
	dK := g.respond(entries)
	c := Change{T: mat.DenseCopyOf(dK.Slice(0, s.size, 0, states)), R: product(dK.Slice(0, s.size, states, columns), p.factor), Loadings: make([]float64, s.size)}
	if p.basis != nil {
		g.project(&c)
	}
	rescale(c.T, s.units, reciprocals(s.units, s.lagged))
	rescale(c.R, s.units, nil)
	c.R.Add(c.R, product(p.solution.R, mat.NewDense(columns-states, columns-states, factor)))
	return c
}

// project takes the change of the solution's T to that of the process's. The basis
// U of the unit roots' subspace turns by Z, which keeps it invariant, and the
// process's T is the solution's times I − (U + Z)·Uᵀ.
func (g *Tangent) project(c *Change) {
	p := g.process
	loadings := product(c.T, p.basis)
	z := g.turn.sum(product(product(g.off, pick(loadings, p.states)), g.unwind))
	loadings.Add(loadings, product(g.t, z))
	c.RootShift = math.Abs(mat.Trace(product(g.unwind, product(p.basis.T(), pick(loadings, p.states)))))
	for i := range c.Loadings {
		c.Loadings[i] = floats.Norm(loadings.RawRowView(i), 2) / (1 + floats.Norm(g.t.RawRowView(i), 2))
	}
	c.T.Sub(c.T, product(loadings, p.basis.T()))
}
