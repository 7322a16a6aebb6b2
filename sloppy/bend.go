package sloppy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// mostBend is the error that a step may leave in a slope, as a share of the steepest.
	mostBend    = 0.05
	maxHalvings = 6
	// A jump that this many halvings do not escape is at the point itself.
	halvingsToJump = 3
)

// bend is the size of the slope along an axis, and the error that the runs show
// the step to leave in it. Half steps measure that. The gap between the slopes on
// the two sides only hints at it, but stands clear of noise far sooner.
func (s *survey) bend(m metric, axis int) (size, err float64) {
	var slopes, excesses, gaps [][]float64
	for _, st := range s.stars {
		slope, excess, factor := s.slope(m, st, axis)
		if slope == nil {
			continue
		}
		if slopes = append(slopes, slope); excess != nil {
			floats.Scale(factor, excess)
			excesses = append(excesses, excess)
		}
		if below, above := s.ends(st, axis, false, 0); below.offset*above.offset != 0 {
			gap := m.change(st.centre, above.profiles, 2*above.offset)
			floats.Sub(gap, m.change(st.centre, below.profiles, 2*below.offset))
			gaps = append(gaps, gap)
		}
	}
	size = shown(slopes, 1)
	if s.space.Axes[axis].Discrete {
		return size, 0 // its step is no stand-in for a shorter one
	}
	if 2*len(gaps) < len(slopes) { // beside a jump, where a bend is to be expected
		return size, shown(excesses, 0.4)
	}
	// Near a loss of stability one side's runs scatter widely, so a gap that rivals a clear slope needs less proof.
	gap := shown(gaps, 0.01)
	if likely := shown(gaps, 0.1); likely > size/2 && shown(slopes, miss) > 0 {
		gap = likely
	}
	if gap > 0 {
		err = gap * min(gap/size, 1) // gap²/size near a pole, and two thirds of that for a power law
	}
	// The hint gives way to half steps that rule it out, unless shorter ones met a kink.
	if len(excesses) >= minSeeds && !s.steps[axis].givenUp {
		squared, se := squaredMean(excesses)
		err = min(err, 2*math.Sqrt(max(squared, 0)+se))
	}
	return size, max(err, shown(excesses, 0.01))
}

// bends gives the slopes and their errors by axis.
func (s *survey) bends(m metric) (sizes, errors []float64) {
	for axis := range s.byAxis {
		size, err := s.bend(m, axis)
		sizes, errors = append(sizes, size), append(errors, err)
	}
	return sizes, errors
}

// axisStep is what has become of the step along one axis.
type axisStep struct {
	halvings int
	residue  float64 // the error that the last halving should have left, which noise may hide
	untested float64 // the error to allow beside a jump, if the runs ran out before a shorter step
	hemmed   bool    // a longer step gave no slope
	givenUp  bool    // shorter steps were tried, and told less
}

// shorten halves the step along each axis that bends, until none does or the spare
// runs are spent. The half steps become its whole steps. An axis that has a slope
// and meets a jump is shortened too, since slopes change fast near one, and so is
// one with jumps on both sides, which would be left out.
func (s *survey) shorten(ctx context.Context, spare int) error {
	m, _ := s.metric()
	limit, order := s.runs+spare, make([]int, len(s.steps))
	for axis := range order {
		order[axis] = axis
	}
	for m.features != nil {
		jumps := s.jumps(m, s.scatter(m))
		sizes, errors := s.bends(m)
		steepest, runs, changed := slices.Max(sizes), s.runs, false
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(errors[b], errors[a]) }) // the worst first, while runs last
		for _, axis := range order {
			a, step := s.space.Axes[axis], &s.steps[axis]
			if a.Discrete || step.givenUp {
				continue
			}
			met := slices.DeleteFunc(slices.Clone(jumps), func(j Jump) bool { return j.Parameter != a.Name })
			bent, hemmed := errors[axis] > max(mostBend*steepest, roundingSlope), s.hemmedIn(axis)
			blocked := len(met) > 0 && (step.halvings > 0 || sizes[axis] > steepest/30)
			onJump := blocked && !bent && step.halvings == halvingsToJump && step.residue == 0 && !step.hemmed
			switch wanted := bent || hemmed || blocked && step.halvings < halvingsToJump; {
			case onJump, step.halvings > 0 && s.flat(m, axis): // or on one tread of a staircase: the long step tells more
				*step, changed = axisStep{givenUp: true}, true
			case wanted && step.halvings < maxHalvings && runs+2*len(s.stars) <= limit:
				*step = axisStep{halvings: step.halvings + 1, residue: errors[axis] / 4, hemmed: step.hemmed || hemmed}
				s.passed, runs, changed = append(s.passed, met...), runs+2*len(s.stars), true
			case wanted && blocked:
				step.untested = sizes[axis] / 2
			}
		}
		if !changed {
			break
		}
		s.layOut()
		if err := s.fill(ctx); err != nil {
			return err
		}
	}
	return nil
}

// hemmedIn reports whether most seeds jump or fail on both sides of an axis.
func (s *survey) hemmedIn(axis int) bool {
	lacking := 0
	for _, st := range s.stars {
		if below, above := s.ends(st, axis, false, 0); below.offset == above.offset {
			lacking++
		}
	}
	return 2*lacking > len(s.stars)
}

// flat reports whether the half steps along an axis change nothing at all, jumps apart.
func (s *survey) flat(m metric, axis int) bool {
	st := s.stars[0]
	below, above := s.ends(st, axis, true, 0)
	return below.offset != above.offset && floats.Norm(m.change(st.centre, below.profiles, 1), 1)+floats.Norm(m.change(st.centre, above.profiles, 1), 1) == 0
}

// withPassed adds to the jumps those that longer steps met, the nearest on each side.
func (s *survey) withPassed(jumps []Jump) []Jump {
	for _, far := range slices.Backward(s.passed) {
		sameSide := func(j Jump) bool { return j.Parameter == far.Parameter && (j.To > j.From) == (far.To > far.From) }
		if !slices.ContainsFunc(jumps, sameSide) {
			jumps = append(jumps, far)
		}
	}
	return jumps
}

// errorAlong is the error of the slope along v, given that along each axis.
func errorAlong(v, errors []float64) float64 {
	return floats.Norm(floats.MulTo(make([]float64, len(v)), v, errors), 2)
}

// bias is the error in each vⱼᵀHvₖ, given that of the slope along each direction.
func (s *Spectrum) bias(errors []float64) func(j, k int) float64 {
	return func(j, k int) float64 {
		return math.Sqrt(max(s.Eigenvalues[j], 0))*errors[k] + math.Sqrt(max(s.Eigenvalues[k], 0))*errors[j]
	}
}
