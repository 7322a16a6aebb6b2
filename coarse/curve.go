package coarse

import (
	"maps"
	"slices"

	"github.com/brink/brink/continuation"
)

// The ends that only equation-free branches have.
const (
	Jumps       continuation.End = "the state jumps"
	Merges      continuation.End = "meets another branch"
	Flat        continuation.End = "the parameter stops changing"
	Remote      continuation.End = "far from every stable state"
	NotFollowed continuation.End = "bursts could not follow it further"
)

func (a *analysis) named(values []float64) map[string]float64 {
	named := map[string]float64{}
	for k, name := range a.setup.Outputs {
		named[name] = values[k]
	}
	return named
}

func (a *analysis) steady(s *stage) continuation.Steady {
	return continuation.Steady{Parameter: s.p, Outputs: a.named(s.mean), Stable: !a.oscillates(s)}
}

// curveOf returns the part of a sheet that the survey itself measures well.
func (a *analysis) curveOf(sh *sheet) continuation.Curve {
	var curve continuation.Curve
	var cycling, switching []float64
	for _, s := range sh.trusted() {
		curve.Points = append(curve.Points, a.steady(s))
		if !last(curve.Points).Stable {
			cycling = append(cycling, s.p)
		} else if a.flickers(sh, s) {
			switching = append(switching, s.p)
		}
	}
	if cycling != nil {
		a.note("The outputs oscillate from %s = %.4g to %.4g. Their averages there are drawn as unstable.", a.Parameter, cycling[0], last(cycling))
	}
	if switching != nil {
		a.doubt("Near %s = %.4g the state switches between two levels so often that its average hides any folds. Less noise (a larger system) would show them.", a.Parameter, switching[len(switching)/2])
	}
	for side, s := range []*stage{sh.stages[0], last(sh.stages)} {
		switch {
		case sh.edges[side] != nil:
			curve.Ends[side] = Jumps
		case s.p == a.grid(side*intervals):
			curve.Ends[side] = continuation.EndOfRange
		default:
			curve.Ends[side] = Merges
		}
	}
	return curve
}

// join links the pieces that share an end point into whole branches.
func join(pieces []continuation.Curve) []continuation.Curve {
	pieces = slices.DeleteFunc(pieces, func(c continuation.Curve) bool { return len(c.Points) == 0 })
	for i := 0; i < len(pieces); i++ {
		for j := i + 1; j < len(pieces); j++ {
			if link(&pieces[i], &pieces[j]) {
				pieces, j = slices.Delete(pieces, j, j+1), i
			}
		}
	}
	return pieces
}

// link adds other to c, which keeps its direction, if they share an end point.
func link(c, other *continuation.Curve) bool {
	same := func(a, b continuation.Steady) bool {
		return a.Parameter == b.Parameter && maps.Equal(a.Outputs, b.Outputs)
	}
	for range 2 {
		switch {
		case same(last(c.Points), other.Points[0]) && c.Ends[1] != continuation.EndOfRange:
			c.Points, c.Ends[1] = append(c.Points, other.Points[1:]...), other.Ends[1]
			return true
		case same(c.Points[0], last(other.Points)) && c.Ends[0] != continuation.EndOfRange:
			c.Points, c.Ends[0] = append(other.Points, c.Points[1:]...), other.Ends[0]
			return true
		}
		slices.Reverse(other.Points)
		slices.Reverse(other.Ends[:])
	}
	return false
}
