package density

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// operator is one cause of change at unit rate, discretised by the discontinuous
// Galerkin method. Exactly the mass that it sends past a threshold returns at 0.
type operator struct {
	matrix *mat.Dense
	out    [2][]float64 // weights that give the flow past 1, then past −1
}

func newOperator(m mesh) operator {
	n := m.size()
	return operator{mat.NewDense(n, n, nil), [2][]float64{make([]float64, n), make([]float64, n)}}
}

// addOuter adds weight·test·trialᵀ to the matrix.
func (o operator) addOuter(weight float64, test, trial []float64) {
	for i, v := range test {
		if v != 0 {
			floats.AddScaled(o.matrix.RawRowView(i), weight*v, trial)
		}
	}
}

// addBlock does the same for the polynomials of two cells.
func (o operator) addBlock(weight float64, testCell int, test [order]float64, trialCell int, trial [order]float64) {
	for i, v := range test {
		floats.AddScaled(o.matrix.RawRowView(order*testCell + i)[order*trialCell:][:order], weight*v, trial[:])
	}
}

func (o operator) reinject(m mesh) operator {
	for _, out := range o.out {
		o.addOuter(1, m.origin(), out)
	}
	return o
}

// transport is −∂J/∂x with J = velocity·ρ − diffusion·∂ρ/∂x, and ρ = 0 beyond the
// thresholds. Advection is upwind; diffusion has a symmetric interior penalty.
func transport(m mesh, velocity func(x float64) float64, diffusion float64) operator {
	o := newOperator(m)
	m.integrate(-1, 1, nil, func(cell int, x, weight float64) {
		value, slope := m.basis(cell, x)
		o.addBlock(weight*velocity(x), cell, slope, cell, value)
		o.addBlock(-weight*diffusion, cell, slope, cell, slope)
	})
	for edge, x := range m {
		left, slope := m.trace(edge-1, edge)
		right, rightSlope := m.trace(edge, edge)
		floats.Add(slope, rightSlope)
		width := math.Inf(1)
		if edge > 0 {
			width = x - m[edge-1]
		}
		if edge < len(m)-1 {
			width = min(width, m[edge+1]-x)
		}
		if math.Abs(x) < 1 {
			floats.Scale(0.5, slope)
		}
		drop := floats.SubTo(make([]float64, len(left)), left, right)
		flux := floats.ScaleTo(make([]float64, len(left)), -diffusion, slope)
		floats.AddScaled(flux, diffusion*2*order*order/width, drop)
		floats.AddScaled(flux, max(velocity(x), 0), left)
		floats.AddScaled(flux, min(velocity(x), 0), right)
		o.addOuter(-1, drop, flux)
		o.addOuter(diffusion, slope, drop)
		switch x {
		case 1:
			o.out[0] = flux
		case -1:
			floats.ScaleTo(o.out[1], -1, flux)
		}
	}
	return o.reinject(m)
}

// jump is ρ(x − size) − ρ(x). The size need not fit the mesh.
func jump(m mesh, size float64) operator {
	o := newOperator(m)
	cuts := make([]float64, len(m))
	for i, x := range m {
		cuts[i] = x - size
	}
	m.integrate(max(-1, -1-size), min(1, 1-size), cuts, func(cell int, x, weight float64) {
		target := m.cell(x + size)
		from, _ := m.basis(cell, x)
		to, _ := m.basis(target, x+size)
		o.addBlock(weight, target, to, cell, from)
	})
	for i := range m.size() {
		o.matrix.Set(i, i, o.matrix.At(i, i)-1)
	}
	if size > 0 {
		o.out[0] = m.project(1-size, 1, nil, one)
	} else {
		o.out[1] = m.project(-1, -1-size, nil, one)
	}
	return o.reinject(m)
}

// news is the effect of one item of news: a jump, or its expansion to second order.
func news(m mesh, size float64, exact bool) operator {
	if exact {
		return jump(m, size)
	}
	return transport(m, func(float64) float64 { return size }, size*size/2)
}
