package continuation

import (
	"cmp"
	"math"
)

// Kind names a bifurcation.
type Kind string

// The bifurcations that are detected.
const (
	Fold        Kind = "fold"         // the branch turns back
	Hopf        Kind = "hopf"         // an oscillation starts to grow; Neimark–Sacker for a map
	Flip        Kind = "flip"         // a map's period doubles
	BranchPoint Kind = "branch point" // another branch crosses, and is not followed
)

// bifurcation locates what lies between the neighbours a and b, if anything.
// It reports whether one bifurcation explains the change; if not, a shorter step
// should separate them.
func (s *system) bifurcation(a, b node, set Settings) (found []Point, single bool) {
	turns := (last(a.tangent) > 0) != (last(b.tangent) > 0) && max(math.Abs(last(a.tangent)), math.Abs(last(b.tangent))) > 1e-8
	crossing := min(a.growing(), b.growing()) // the first exponent that changes sign
	crossings := max(a.growing(), b.growing()) - crossing
	if !turns && crossings == 0 {
		return nil, true
	}
	at := s.locate(a, b, func(n *node) float64 {
		if turns {
			return last(n.tangent)
		}
		if !s.withExponents(n) {
			return math.NaN()
		}
		return real(n.Exponents[crossing])
	})
	if !s.withExponents(&at) || at.Parameter < set.Min || at.Parameter > set.Max {
		return nil, false
	}
	expected := 1
	switch {
	case turns && crossings == 0: // the tip of a pitchfork
		at.Kind, expected = BranchPoint, 0
	case turns:
		at.Kind = Fold
	case imag(at.Exponents[crossing]) == 0:
		at.Kind = BranchPoint
	case s.Map && math.Abs(imag(at.Exponents[crossing]))*cmp.Or(s.TimeStep, 1) > math.Pi-1e-9:
		at.Kind = Flip
	default:
		at.Kind, expected = Hopf, 2
	}
	return []Point{at.Point}, crossings == expected
}

func (s *system) withExponents(n *node) bool {
	if n.Exponents != nil {
		return true
	}
	var err error
	n.Exponents, err = s.exponents(n.y, n.jacobian)
	return err == nil
}

// locate finds where test changes sign between a and b, by the Illinois method.
// The corrector is singular at a branch point, so it returns the best node reached.
func (s *system) locate(a, b node, test func(*node) float64) node {
	x0, x1 := 0.0, s.dot(chord(a, b), a.tangent)
	f0, f1 := test(&a), test(&b)
	best, least := a, math.Abs(f0)
	if math.Abs(f1) < least {
		best, least = b, math.Abs(f1)
	}
	enough := 1e-9 * math.Abs(f1-f0)
	for i := 0; i < 40 && least > enough && math.Abs(x1-x0) > tolerance; i++ {
		x := (x0*f1 - x1*f0) / (f1 - f0)
		n, ok := s.step(a, x)
		if !ok {
			x += 1e-4 * (x0 - x)
			if n, ok = s.step(a, x); !ok {
				break
			}
		}
		f := test(&n)
		if math.IsNaN(f) {
			break
		}
		if math.Abs(f) < least {
			best, least = n, math.Abs(f)
		}
		if f*f1 < 0 {
			x0, f0 = x1, f1
		} else {
			f0 /= 2
		}
		x1, f1 = x, f
	}
	return best
}
