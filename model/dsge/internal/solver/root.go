package solver

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Tolerance is the largest residual that Dynare accepts in a steady state. Roots
// are found to rounding error; this much is allowed only where no step can reduce
// it, as when a file's rounded constants contradict each other slightly.
const Tolerance = 1e-5

// Equations are as many as their unknowns.
type Equations interface {
	// Residuals evaluates the equations at x, into a new slice.
	Residuals(x []float64) []float64
	// Jacobian returns their derivatives at the last point evaluated.
	Jacobian() *mat.Dense
}

// Largest returns the residual of greatest size and its place. NaN counts as infinite.
func Largest(residuals []float64) (size float64, at int) {
	for i, r := range residuals {
		if math.IsNaN(r) {
			return math.Inf(1), i
		}
		if math.Abs(r) > size {
			size, at = math.Abs(r), i
		}
	}
	return size, at
}

func finite(values []float64) bool {
	size, _ := Largest(values)
	return !math.IsInf(size, 0)
}

// linearised is a Jacobian whose rows and then columns have been multiplied by
// factors that make the largest slope in each 1.
type linearised struct {
	j             *mat.Dense
	rows, columns []float64
}

// size is what a change in an unknown is measured against.
func size(x float64) float64 { return max(math.Abs(x), 1) }

func linearise(eq Equations, x []float64) (l linearised, ok bool) {
	l = linearised{j: eq.Jacobian(), rows: make([]float64, len(x)), columns: make([]float64, len(x))}
	inverse := func(largest float64) float64 { return 1 / cmp.Or(largest, 1) }
	for i := range x {
		row := l.j.RawRowView(i)
		for k, slope := range row {
			l.rows[i] = max(l.rows[i], math.Abs(slope)*size(x[k]))
		}
		l.rows[i] = inverse(l.rows[i])
		for k, slope := range row {
			l.columns[k] = max(l.columns[k], math.Abs(slope)*l.rows[i])
		}
	}
	for k, largest := range l.columns {
		l.columns[k] = inverse(largest)
	}
	rescale(l.j, l.rows, l.columns)
	return l, finite(l.j.RawMatrix().Data)
}

// length is the largest relative change that a step makes.
func (l linearised) length(x, step []float64) (length float64) {
	for i, s := range step {
		length = max(length, math.Abs(s)*l.columns[i]/size(x[i]))
	}
	return length
}

func (l linearised) weighted(residuals []float64) []float64 {
	return floats.MulTo(make([]float64, len(residuals)), residuals, l.rows)
}

// step solves for Newton's step, or for the shortest one if it is not unique.
func (l linearised) step(residuals []float64) []float64 {
	var solution mat.VecDense
	right := mat.NewVecDense(len(residuals), l.weighted(residuals))
	var lu mat.LU
	if lu.Factorize(l.j); lu.Cond() < singular/10 && lu.SolveVecTo(&solution, false, right) == nil {
		return solution.RawVector().Data
	}
	var svd mat.SVD
	if !svd.Factorize(l.j, mat.SVDThin) || svd.Rank(1e-12) == 0 {
		return make([]float64, len(residuals))
	}
	svd.SolveVecTo(&solution, right, svd.Rank(1e-12))
	return solution.RawVector().Data
}

// moved returns x less a share of a step.
func (l linearised) moved(x, step []float64, share float64) []float64 {
	next := make([]float64, len(x))
	for i := range x {
		next[i] = x[i] - share*step[i]*l.columns[i]
	}
	return next
}

// Isolated reports whether no other root lies beside the root x.
func Isolated(eq Equations, x []float64) bool {
	eq.Residuals(x)
	l, ok := linearise(eq, x)
	return ok && mat.Cond(l.j, 1) < singular/10
}

// Newton looks for a root from x by damped Newton steps. It returns the last
// point reached. Small residuals alone do not make a root, since they may be
// fading towards infinity: the steps must vanish too.
func Newton(ctx context.Context, eq Equations, x []float64) (last []float64, found bool) {
	residuals := eq.Residuals(x)
	for range 100 {
		worst, _ := Largest(residuals)
		if worst == 0 || math.IsInf(worst, 0) || ctx.Err() != nil {
			return x, worst == 0
		}
		l, ok := linearise(eq, x)
		if !ok {
			return x, worst < 1e-12
		}
		step := l.step(residuals)
		length := l.length(x, step)
		scaled, _ := Largest(l.weighted(residuals))
		small := worst < Tolerance || scaled < 1e-12
		if length < 1e-11 {
			x = l.moved(x, step, 1)
			return x, small && finite(eq.Residuals(x))
		}
		next, nextResiduals := l.backtrack(eq, x, step, residuals)
		if next == nil {
			return x, small && length < 1e-6
		}
		x, residuals = next, nextResiduals
	}
	return x, false
}

// backtrack shortens a step until it reduces the residuals, or returns nil.
func (l linearised) backtrack(eq Equations, x, step, residuals []float64) (next, nextResiduals []float64) {
	before := floats.Norm(l.weighted(residuals), 2)
	for share := 1.0; share > 1e-8; share /= 2 {
		next = l.moved(x, step, share)
		nextResiduals = eq.Residuals(next)
		if finite(nextResiduals) && floats.Norm(l.weighted(nextResiduals), 2) < (1-1e-4*share)*before {
			return next, nextResiduals
		}
	}
	return nil, nil
}

// Search looks harder than [Newton], for a rough guess: it first descends the sum
// of squares by Levenberg and Marquardt's method, which singular Jacobians on the
// way do not throw off.
func Search(ctx context.Context, eq Equations, x []float64) (last []float64, found bool) {
	residuals := eq.Residuals(x)
	damping := 1.0
	for range 300 {
		j := eq.Jacobian()
		before := floats.Norm(residuals, 2)
		if !finite(residuals) || !finite(j.RawMatrix().Data) || before < 1e-9 || ctx.Err() != nil {
			break
		}
		var normal mat.SymDense
		var gradient mat.VecDense
		normal.SymOuterK(1, j.T())
		gradient.MulVec(j.T(), mat.NewVecDense(len(x), residuals))
		for ; damping < 1e15; damping *= 4 {
			if next := dampedStep(&normal, &gradient, x, damping); next != nil {
				if r := eq.Residuals(next); finite(r) && floats.Norm(r, 2) < before {
					x, residuals = next, r
					break
				}
			}
		}
		if damping /= 8; floats.Norm(residuals, 2) > (1-1e-7)*before {
			break
		}
	}
	if root, ok := Newton(ctx, eq, x); ok {
		return root, true
	}
	return x, false
}

func dampedStep(normal *mat.SymDense, gradient *mat.VecDense, x []float64, damping float64) []float64 {
	damped := mat.NewSymDense(len(x), nil)
	damped.CopySym(normal)
	for i, v := range x {
		damped.SetSym(i, i, normal.At(i, i)+damping/max(v*v, 1))
	}
	var cholesky mat.Cholesky
	var step mat.VecDense
	if !finite(damped.RawSymmetric().Data) || !cholesky.Factorize(damped) {
		return nil
	}
	_ = cholesky.SolveVecTo(&step, gradient) // an inaccurate step is judged by its residuals like any other
	return floats.SubTo(make([]float64, len(x)), x, step.RawVector().Data)
}
