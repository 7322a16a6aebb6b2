package continuation

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNoSteadyState means that no steady state was found from the given start.
var ErrNoSteadyState = errors.New("no steady state was found")

// tolerance is the scaled correction at which Newton's method stops.
const tolerance = 1e-10

// correct finds the steady state on the plane through guess that is normal to
// direction. It renews the Jacobian only when convergence slows; near is one
// from a point close by, or nil.
func (s *system) correct(guess, direction []float64, near *mat.Dense) (y []float64, ok bool) {
	const renewals = 6
	y = slices.Clone(guess)
	rhs := make([]float64, len(y)) // its last entry stays zero, so y stays on the plane
	var lu mat.LU
	for range renewals {
		if near == nil {
			near = s.jacobian(y)
		}
		s.border(&lu, near, direction)
		near = nil
		for previous := math.Inf(1); ; {
			s.residual(rhs, y)
			if floats.Norm(rhs, 1) == 0 {
				return y, true
			}
			change, ok := solve(&lu, rhs)
			if !ok {
				return nil, false
			}
			size := s.norm(change)
			if size > previous/2 {
				break
			}
			floats.Sub(y, change)
			if size < tolerance*s.size(y) {
				return y, true
			}
			previous = size
		}
	}
	return nil, false
}

// border factorises a Jacobian with direction as its last row.
func (s *system) border(lu *mat.LU, jac *mat.Dense, direction []float64) {
	jac.SetRow(len(s.free), s.dual(direction))
	lu.Factorize(jac)
}

// solve accepts ill-conditioned matrices, which are normal near a branch point.
func solve(lu *mat.LU, rhs []float64) (x []float64, ok bool) {
	x = make([]float64, len(rhs))
	err := lu.SolveVecTo(mat.NewVecDense(len(x), x), false, mat.NewVecDense(len(rhs), rhs))
	var condition mat.Condition
	if errors.As(err, &condition) && math.IsInf(float64(condition), 0) {
		return nil, false
	}
	size := floats.Norm(x, 1)
	return x, size > 0 && !math.IsInf(size, 0)
}

// tangent returns the unit tangent of the branch that points the way of previous.
func (s *system) tangent(jac *mat.Dense, previous []float64) ([]float64, bool) {
	var lu mat.LU
	s.border(&lu, jac, previous)
	t, ok := solve(&lu, s.alongParameter())
	if ok {
		floats.Scale(1/s.norm(t), t)
	}
	return t, ok
}

// Settle finds a steady state at p, usually the one that the dynamics reach from
// start. It takes implicit time steps that lengthen until they are Newton steps,
// and so needs no close guess. If they lead nowhere, it tries Newton's method.
func Settle(prob Problem, start []float64, p float64) ([]float64, error) {
	s, err := newSystem(prob, start, max(math.Abs(p), 1), p)
	if err != nil {
		return nil, err
	}
	y := s.pack(start, p)
	for _, guess := range [][]float64{s.relax(y), y} {
		if steady, ok := s.correct(guess, s.alongParameter(), nil); ok && s.inside(steady) {
			u, _ := s.unpack(steady)
			return u, nil
		}
	}
	return nil, ErrNoSteadyState
}

// relax follows the flow from y by linearly implicit Euler steps, and returns
// where it comes to rest or gives up.
func (s *system) relax(y []float64) []float64 {
	const (
		maxSteps  = 200
		maxChange = 0.2 // of the state's size in a step, so as not to leap between basins
	)
	n := len(s.free)
	rate, after := make([]float64, n+1), make([]float64, n+1)
	s.residual(rate, y)
	jac := s.jacobian(y)
	dt := 0.1 * maxChange / s.norm(rate)
	var lu mat.LU
	var shifted mat.Dense
	for range maxSteps {
		shifted.Scale(-1, jac)
		for i := range n {
			shifted.Set(i, i, shifted.At(i, i)+1/dt)
		}
		s.border(&lu, &shifted, s.alongParameter())
		change, ok := solve(&lu, rate)
		if !ok {
			break
		}
		next := floats.AddTo(make([]float64, n+1), y, change)
		s.residual(after, next)
		moved := s.norm(change) / s.size(y)
		// A negative determinant means a step so long that it reverses a growing mode.
		if _, sign := lu.LogDet(); sign < 0 || moved > maxChange || floats.HasNaN(after) || !s.inside(next) {
			dt /= 4
			continue
		}
		y, rate, after = next, after, rate
		if moved < tolerance || s.size(y) > unbounded {
			break
		}
		jac = s.jacobian(y)
		dt *= min(3, 0.8*maxChange/moved)
	}
	return y
}
