package continuation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxPoints is the most steps in each direction.
const maxPoints = 2000

// maxStep is the longest, where the parameter's range and the state's scale both count as 1.
const maxStep = 0.05

// Settings bound a branch. Min and Max are required.
type Settings struct {
	Min, Max float64 // of the parameter
}

// Point is a steady state.
type Point struct {
	State     []float64
	Parameter float64
	// Exponents are the growth rates of small disturbances per unit of time,
	// the fastest growing first. For a map they are logarithms of multipliers.
	Exponents []complex128
	Kind      Kind // empty, unless the point is a bifurcation
}

// Stable reports whether every small disturbance dies away.
func (p Point) Stable() bool { return p.Kind == "" && p.growing() == 0 }

func (p Point) growing() int {
	n := 0
	for n < len(p.Exponents) && real(p.Exponents[n]) >= 0 {
		n++
	}
	return n
}

// End is why a branch goes no further.
type End string

// The ends of a branch.
const (
	EndOfRange    End = "end of the range"
	EndOfValidity End = "edge of the model's validity"
	Closed        End = "closed loop"
	Unbounded     End = "the state grows without bound"
	Stalled       End = "no convergence"
	TooLong       End = "too many points"
)

// Branch is a curve of steady states, with its bifurcations in their places.
type Branch struct {
	Points []Point
	Ends   [2]End // beyond the first point and the last
}

// Bifurcations returns the points of the given kind, in order along the branch.
func (b Branch) Bifurcations(kind Kind) []Point {
	return slices.DeleteFunc(slices.Clone(b.Points), func(p Point) bool { return p.Kind != kind })
}

const (
	minStep   = 1e-7
	maxTurn   = 0.2 // radians between successive tangents
	unbounded = 1e6 // times the state's scale
)

// node is a point with what is needed to step from it.
type node struct {
	Point
	y, tangent []float64
	jacobian   *mat.Dense
}

// Trace follows the branch through the steady state near start at p, both ways,
// until it leaves the range or ends. [Settle] finds a start from a poor guess.
func Trace(ctx context.Context, prob Problem, start []float64, p float64, set Settings) (Branch, error) {
	if width := set.Max - set.Min; !(width > 0 && p >= set.Min && p <= set.Max) || math.IsInf(width, 0) {
		return Branch{}, fmt.Errorf("the start, %v, must lie in a finite range of some width, not %v to %v", p, set.Min, set.Max)
	}
	s, err := newSystem(prob, start, set.Max-set.Min, set.Max)
	if err != nil {
		return Branch{}, err
	}
	first, ok := s.nodeNear(s.pack(start, p), s.alongParameter(), nil)
	if !ok || !s.inside(first.y) {
		return Branch{}, fmt.Errorf("%w near the start at %v", ErrNoSteadyState, p)
	}
	first.Parameter = p
	if first.Exponents, err = s.exponents(first.y, first.jacobian); err != nil {
		return Branch{}, err
	}
	ahead, lastEnd, err := s.follow(ctx, first, set)
	if err != nil || lastEnd == Closed {
		return Branch{Points: append([]Point{first.Point}, ahead...), Ends: [2]End{Closed, Closed}}, err
	}
	floats.Scale(-1, first.tangent)
	behind, firstEnd, err := s.follow(ctx, first, set)
	slices.Reverse(behind)
	return Branch{Points: slices.Concat(behind, []Point{first.Point}, ahead), Ends: [2]End{firstEnd, lastEnd}}, err
}

// nodeNear corrects guess within the plane normal to direction. It leaves the exponents out.
func (s *system) nodeNear(guess, direction []float64, near *mat.Dense) (node, bool) {
	y, ok := s.correct(guess, direction, near)
	if !ok {
		return node{}, false
	}
	u, p := s.unpack(y)
	n := node{Point: Point{State: slices.Clone(u), Parameter: p}, y: y}
	n.jacobian = s.jacobian(y)
	n.tangent, ok = s.tangent(n.jacobian, direction)
	return n, ok
}

// step returns the node a distance ds along the tangent of from.
func (s *system) step(from node, ds float64) (node, bool) {
	guess := floats.AddScaledTo(make([]float64, len(from.y)), from.y, ds, from.tangent)
	return s.nodeNear(guess, from.tangent, from.jacobian)
}

// follow returns the points after first, the way its tangent points.
func (s *system) follow(ctx context.Context, first node, set Settings) (points []Point, end End, err error) {
	at, ds := first, maxStep/4
	for len(points) < maxPoints {
		if err := ctx.Err(); err != nil {
			return nil, "", err
		}
		if heading := last(at.tangent); at.Parameter >= set.Max && heading > 0 || at.Parameter <= set.Min && heading < 0 {
			return points, EndOfRange, nil
		}
		next, end := s.advance(at, ds, set)
		closes := end == "" && len(points) > 2 && s.passes(at, next, first)
		if closes {
			next = first
		}
		var found []Point
		if end == "" {
			if next.Exponents, err = s.exponents(next.y, next.jacobian); err != nil {
				return nil, "", fmt.Errorf("at %v: %w", next.Parameter, err)
			}
			var single bool
			if found, single = s.bifurcation(at, next, set); !single && ds > 1e3*minStep {
				end = Stalled
			}
		}
		if end != "" {
			if ds /= 2; ds < minStep {
				return points, end, nil
			}
			continue
		}
		points = append(append(points, found...), next.Point)
		switch {
		case closes:
			return points, Closed, nil
		case s.size(next.y) > unbounded:
			return points, Unbounded, nil
		}
		ds = min(ds*min(2, 0.7*maxTurn/s.turn(at, next)), maxStep*s.size(next.y))
		at = next
	}
	return points, TooLong, nil
}

// advance tries one step, cut short at the end of the range. If the step must be
// shortened, it returns how the branch ends should that not help.
func (s *system) advance(at node, ds float64, set Settings) (node, End) {
	next, ok := s.step(at, ds)
	reached := next.Parameter
	if !ok { // perhaps because the equations fail beyond the range
		reached = at.Parameter + ds*last(at.tangent)*last(s.scale)
	}
	if edge := min(max(reached, set.Min), set.Max); edge != reached && edge != at.Parameter {
		guess := floats.AddScaledTo(make([]float64, len(at.y)), at.y, ds*(edge-at.Parameter)/(reached-at.Parameter), at.tangent)
		guess[len(s.free)] = edge / last(s.scale)
		direction := s.alongParameter()
		floats.Scale(math.Copysign(1, edge-at.Parameter), direction)
		next, ok = s.nodeNear(guess, direction, at.jacobian)
		next.Parameter = edge
	} else if edge != reached {
		return node{}, EndOfRange
	}
	switch {
	case !ok || !s.smooth(at, next):
		return node{}, Stalled
	case !s.inside(next.y):
		return node{}, EndOfValidity
	}
	return next, ""
}

func (s *system) turn(a, b node) float64 { return math.Acos(min(1, s.dot(a.tangent, b.tangent))) }

func chord(a, b node) []float64 { return floats.SubTo(make([]float64, len(a.y)), b.y, a.y) }

// smooth reports whether a step stayed on its branch and hid no pair of folds.
func (s *system) smooth(a, b node) bool {
	across := chord(a, b)
	length := s.norm(across)
	if length < 1e3*minStep {
		return s.turn(a, b) < math.Pi/2 // a corner, as in equations with abs or max
	}
	if s.turn(a, b) > maxTurn || s.dot(across, a.tangent) < length*math.Cos(maxTurn) {
		return false
	}
	// The cubic through both ends gives the parameter's slope in between.
	start, end, mean := last(a.tangent), last(b.tangent), last(across)/length
	for x := 0.125; x < 1 && start*end > 0; x += 0.125 {
		slope := start*(1-x)*(1-3*x) + end*x*(3*x-2) + 6*mean*x*(1-x)
		if slope/start < 0.25*min(1, end/start) && math.Abs(start) > 1e-7 {
			return false
		}
	}
	return true
}

// passes reports whether the step from a to b runs through first.
func (s *system) passes(a, b, first node) bool {
	detour := s.norm(chord(a, first)) + s.norm(chord(first, b))
	return s.turn(a, first) <= maxTurn && detour < 1.01*s.norm(chord(a, b)) &&
		s.dot(chord(a, first), a.tangent) > 0 && s.dot(chord(first, b), a.tangent) >= 0
}
