package density

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
)

// order is the number of coefficients in a cell: the polynomials' degree plus one.
const order = 6

// gauss integrates a product of two such polynomials exactly on (−1, 1).
var gauss = func() (rule struct{ x, w [order]float64 }) {
	quad.Legendre{}.FixedLocations(rule.x[:], rule.w[:], -1, 1)
	return rule
}()

// mesh lists the edges of cells from −1 to 1. A density on it is a polynomial in
// each cell, given by its coefficients in an orthonormal Legendre basis.
type mesh []float64

// newMesh puts edges where the solution is not smooth, whatever the jump sizes:
// at 0, and a few jumps from a threshold or from 0. Cells widen away from the
// thresholds, up to about the width of the density. Each level refines both.
func newMesh(p parameters, level int) mesh {
	m := mesh{-1, 0, 1}
	small := min(p.epsPlus, -p.epsMinus)
	fineness := math.Pow(0.6, float64(level))
	if p.exact {
		m.addJumps([]float64{1, -1}, -p.epsPlus, -p.epsMinus, 3+level, small/8*fineness*fineness)
		m.addJumps([]float64{0}, p.epsPlus, p.epsMinus, level, small/8*fineness*fineness)
	} else {
		m.addJumps([]float64{1, -1}, -p.epsPlus, -p.epsMinus, 2, small/8)
	}
	spread := 1.0
	if p.gamma > 0 {
		spread = math.Sqrt(p.diffusion() / p.gamma)
	}
	widest := min(max(1.5*spread, 0.15), 0.5) * fineness
	for i := 0; i+1 < len(m); {
		near := 1 - max(math.Abs(m[i]), math.Abs(m[i+1])) // to a threshold
		if m[i+1]-m[i] > min(widest, max(small, 5*fineness*near)*1.001) && (near > 0 || m[i+1]-m[i] > widest) {
			m = slices.Insert(m, i+1, (m[i]+m[i+1])/2)
		} else {
			i++
		}
	}
	return m
}

// addJumps adds the points that up to depth steps of a or b reach from the
// seeds, unless an edge is already within gap.
func (m *mesh) addJumps(seeds []float64, a, b float64, depth int, gap float64) {
	for range depth {
		var reached []float64
		for _, seed := range seeds {
			for _, x := range []float64{seed + a, seed + b} {
				if math.Abs(x) >= 1 {
					continue
				}
				reached = append(reached, x)
				if i := m.cell(x); x-(*m)[i] > gap && (*m)[i+1]-x > gap {
					*m = slices.Insert(*m, i+1, x)
				}
			}
		}
		seeds = reached
	}
}

func (m mesh) size() int { return order * (len(m) - 1) }

func (m mesh) cell(x float64) int { return min(max(sort.SearchFloat64s(m, x)-1, 0), len(m)-2) }

// basis returns the values and slopes at x of one cell's polynomials.
func (m mesh) basis(cell int, x float64) (value, slope [order]float64) {
	width := m[cell+1] - m[cell]
	xi := 2*(x-m[cell])/width - 1
	value[0], value[1], slope[1] = 1, xi, 1
	for k := 1; k+1 < order; k++ {
		n := float64(k)
		value[k+1] = ((2*n+1)*xi*value[k] - n*value[k-1]) / (n + 1)
		slope[k+1] = slope[k-1] + (2*n+1)*value[k]
	}
	for k := range order {
		norm := math.Sqrt(float64(2*k+1) / width)
		value[k], slope[k] = norm*value[k], norm*slope[k]*2/width
	}
	return value, slope
}

// integrate calls add at quadrature points from lo to hi. The rule is exact for
// products of polynomials on the mesh with others that break only at the cuts.
func (m mesh) integrate(lo, hi float64, cuts []float64, add func(cell int, x, weight float64)) {
	edges := slices.Concat(m, cuts, []float64{lo, hi})
	slices.Sort(edges)
	for i := 1; i < len(edges); i++ {
		a, b := edges[i-1], edges[i]
		if a < lo || b > hi || b-a < 1e-14 {
			continue
		}
		for k, x := range gauss.x {
			add(m.cell((a+b)/2), (a+b+x*(b-a))/2, gauss.w[k]*(b-a)/2)
		}
	}
}

// project returns the coefficients of f from lo to hi, and of zero elsewhere.
// Their product with a density is the integral of f times that density.
func (m mesh) project(lo, hi float64, cuts []float64, f func(x float64) float64) []float64 {
	c := make([]float64, m.size())
	m.integrate(lo, hi, cuts, func(cell int, x, weight float64) {
		value, _ := m.basis(cell, x)
		floats.AddScaled(c[order*cell:][:order], weight*f(x), value[:])
	})
	return c
}

func one(float64) float64 { return 1 }

// at evaluates the density with coefficients c.
func (m mesh) at(c []float64, x float64) float64 {
	cell := m.cell(x)
	value, _ := m.basis(cell, x)
	return floats.Dot(c[order*cell:][:order], value[:])
}

// trace returns the weights that give a density's value and slope at an edge,
// as seen from the given cell. They are zero if there is no such cell.
func (m mesh) trace(cell, edge int) (value, slope []float64) {
	value, slope = make([]float64, m.size()), make([]float64, m.size())
	if cell >= 0 && cell < len(m)-1 {
		v, s := m.basis(cell, m[edge])
		copy(value[order*cell:], v[:])
		copy(slope[order*cell:], s[:])
	}
	return value, slope
}

// origin returns the coefficients of a unit mass at 0.
func (m mesh) origin() []float64 {
	edge := slices.Index(m, 0)
	left, _ := m.trace(edge-1, edge)
	right, _ := m.trace(edge, edge)
	floats.Add(left, right)
	floats.Scale(0.5, left)
	return left
}
