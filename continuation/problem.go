// Package continuation follows the steady states of a flow or a map as one
// parameter changes, by the pseudo-arclength method.
//
// [Trace] follows one branch of a [Problem] round its folds, and finds where its
// stability changes. [OfModel] draws the whole [Diagram] of a model that offers
// its equations. Linear algebra is dense, which suits up to a few hundred unknowns.
package continuation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/stats"
)

// MaxUnknowns is the largest state accepted. Each point costs its cube.
const MaxUnknowns = 2000

// Problem is a flow du/dt = F(u, p) or a map u ← F(u, p). Only F is required.
type Problem struct {
	F   func(dst, u []float64, p float64)
	Map bool
	// TimeStep is the time that one step of a map takes. Zero means one unit.
	TimeStep float64

	// Scale is a typical size of each component, in which steps are measured.
	// Nil means the root mean square of the start, or 1 if that is nearly zero.
	Scale []float64
	// Conserved lists weights c for which c·u never changes. Each is held at its
	// value in the start, and its neutral direction does not count in stability.
	Conserved [][]float64
	// Inside reports whether F holds at a point. Branches end where it does not.
	Inside func(u []float64, p float64) bool
	// Exponents replaces the growth rates that follow from F's Jacobian.
	Exponents func(u []float64, p float64) ([]complex128, error)
}

// system is a Problem in the coordinates that the solvers use: y holds the free
// components over their scales, then the parameter over its scale. Each conserved
// quantity removes one component.
type system struct {
	Problem
	free   []int
	bound  []constraint
	scale  []float64 // of each entry of y
	weight float64   // of a state entry in lengths, so that refining a grid leaves them alone
	pMax   float64   // differences in the parameter stay at or below this
	u, f   []float64 // scratch
}

// constraint says that u[index] = total − weights·u, where only free components have weight.
type constraint struct {
	index   int
	weights []float64
	total   float64
}

func newSystem(prob Problem, start []float64, pScale, pMax float64) (*system, error) {
	n := len(start)
	switch {
	case prob.F == nil:
		return nil, errors.New("the problem has no equations")
	case n <= len(prob.Conserved) || n > MaxUnknowns:
		return nil, fmt.Errorf("the state has %d components; it must have from %d to %d", n, len(prob.Conserved)+1, MaxUnknowns)
	case prob.Scale != nil && (len(prob.Scale) != n || !(floats.Min(prob.Scale) > 0)):
		return nil, fmt.Errorf("the scale must be %d positive numbers, one for each component", n)
	}
	bound, err := eliminate(prob.Conserved, start)
	if err != nil {
		return nil, err
	}
	s := &system{Problem: prob, bound: bound, pMax: pMax, u: make([]float64, n), f: make([]float64, n)}
	typical := floats.Norm(start, 2) / math.Sqrt(float64(n))
	if typical < 1e-12 {
		typical = 1
	}
	for i := range n {
		if slices.ContainsFunc(bound, func(c constraint) bool { return c.index == i }) {
			continue
		}
		if prob.Scale != nil {
			typical = prob.Scale[i]
		}
		s.free, s.scale = append(s.free, i), append(s.scale, typical)
	}
	s.scale = append(s.scale, pScale)
	s.weight = 1 / float64(len(s.free))
	return s, nil
}

// eliminate solves each conservation law for one component, by Gauss–Jordan.
func eliminate(conserved [][]float64, start []float64) ([]constraint, error) {
	var bound []constraint
	for k, law := range conserved {
		if len(law) != len(start) {
			return nil, fmt.Errorf("conserved quantity %d has %d weights for %d components", k+1, len(law), len(start))
		}
		row := slices.Clone(law)
		for _, c := range bound {
			floats.AddScaled(row, -row[c.index], c.weights)
		}
		largest := floats.Norm(row, math.Inf(1))
		if !(largest > 1e-12*floats.Norm(law, math.Inf(1))) {
			return nil, fmt.Errorf("conserved quantity %d follows from the others; leave it out", k+1)
		}
		pivot := slices.IndexFunc(row, func(w float64) bool { return math.Abs(w) == largest })
		floats.Scale(1/row[pivot], row)
		for _, c := range bound {
			floats.AddScaled(c.weights, -c.weights[pivot], row)
		}
		bound = append(bound, constraint{index: pivot, weights: row})
	}
	for k, c := range bound {
		bound[k].total = floats.Dot(c.weights, start)
		c.weights[c.index] = 0
	}
	return bound, nil
}

func (s *system) pack(u []float64, p float64) []float64 {
	y := make([]float64, 0, len(s.scale))
	for _, i := range s.free {
		y = append(y, u[i])
	}
	y = append(y, p)
	floats.Div(y, s.scale)
	return y
}

// unpack returns the state, which is valid until the next call, and the parameter.
func (s *system) unpack(y []float64) (u []float64, p float64) {
	clear(s.u)
	for k, i := range s.free {
		s.u[i] = y[k] * s.scale[k]
	}
	for _, c := range s.bound {
		s.u[c.index] = c.total - floats.Dot(c.weights, s.u)
	}
	return s.u, last(y) * last(s.scale)
}

func (s *system) inside(y []float64) bool { return s.Inside == nil || s.Inside(s.unpack(y)) }

// residual writes what must vanish at a steady state, one entry per free component.
func (s *system) residual(dst, y []float64) {
	u, p := s.unpack(y)
	s.F(s.f, u, p)
	if s.Map {
		floats.Sub(s.f, u)
	}
	for k, i := range s.free {
		dst[k] = s.f[i] / s.scale[k]
	}
}

// jacobian returns a square matrix that holds the residual's derivatives in y,
// by central differences. Its last row is left for a constraint.
func (s *system) jacobian(y []float64) *mat.Dense {
	const step = 5e-6 // near the cube root of the rounding error
	n := len(s.free)
	jac := mat.NewDense(n+1, n+1, nil)
	above, below, moved := make([]float64, n), make([]float64, n), slices.Clone(y)
	for j, v := range y {
		h := step * max(1, math.Abs(v))
		high := v + h
		if j == n { // the range may be narrow, and the model need not hold far beyond it
			h = max(step, 1e-9*math.Abs(v))
			high = min(v+h, max(v, s.pMax/last(s.scale)))
		}
		moved[j] = high
		s.residual(above, moved)
		low := v - h
		moved[j] = low
		s.residual(below, moved)
		if j == n && floats.HasNaN(below) {
			low, moved[j] = v, v
			s.residual(below, moved)
		}
		moved[j] = v
		for i := range n {
			jac.Set(i, j, (above[i]-below[i])/(high-low))
		}
	}
	return jac
}

// exponents returns the growth rates at y, the fastest growing first.
func (s *system) exponents(y []float64, jac *mat.Dense) (rates []complex128, err error) {
	n := len(s.free)
	switch {
	case s.Exponents != nil:
		rates, err = s.Exponents(s.unpack(y))
	case s.Map:
		step := mat.DenseCopyOf(jac.Slice(0, n, 0, n))
		for i := range n {
			step.Set(i, i, step.At(i, i)+1)
		}
		rates, err = MapExponents(step, cmp.Or(s.TimeStep, 1))
	default:
		rates, err = FlowExponents(jac.Slice(0, n, 0, n))
	}
	slices.SortFunc(rates, func(a, b complex128) int {
		return cmp.Or(cmp.Compare(real(b), real(a)), cmp.Compare(imag(b), imag(a)))
	})
	return rates, err
}

// MapExponents returns the growth rates, per unit of time, under a linear map
// that takes timeStep: the logarithms of its eigenvalues over timeStep.
func MapExponents(step mat.Matrix, timeStep float64) ([]complex128, error) {
	rates, err := FlowExponents(step)
	for i, m := range rates {
		// A direction that vanishes in one step still gets a finite rate.
		rates[i] = complex(math.Log(max(cmplx.Abs(m), 1e-300))/timeStep, cmplx.Phase(m)/timeStep)
	}
	return rates, err
}

// FlowExponents returns the growth rates under a linear flow: its eigenvalues.
func FlowExponents(a mat.Matrix) ([]complex128, error) {
	var eigen mat.Eigen
	if sum := mat.Sum(a); !stats.Finite(sum) || !eigen.Factorize(a, mat.EigenNone) {
		return nil, errors.New("the eigenvalues of the Jacobian could not be computed")
	}
	return eigen.Values(nil), nil
}

// dual returns the row whose product with x is the inner product of t and x.
func (s *system) dual(t []float64) []float64 {
	row := slices.Clone(t)
	floats.Scale(s.weight, row[:len(s.free)])
	return row
}

func (s *system) dot(a, b []float64) float64 { return floats.Dot(s.dual(a), b) }

func (s *system) norm(a []float64) float64 { return math.Sqrt(s.dot(a, a)) }

// size is the length of the state in y, or 1 if that is more.
func (s *system) size(y []float64) float64 {
	return max(1, floats.Norm(y[:len(s.free)], 2)*math.Sqrt(s.weight))
}

// alongParameter is the unit vector of the parameter.
func (s *system) alongParameter() []float64 {
	e := make([]float64, len(s.scale))
	e[len(e)-1] = 1
	return e
}

func last[T any](list []T) T { return list[len(list)-1] }
