package boundary

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

const (
	scanStrides = 8
	// A step is worth a closer look if it is this many times a step beside it
	// and the output's swings.
	standsOut = 3
	// Five halvings leave 1/32 of a slope. They leave most of a jump, but less where
	// runs are caught in passage.
	halvings  = 5
	keptShare = 0.2
)

// cliff is a step in an output's mean between two places on a line.
type cliff struct {
	line          Line
	output        int
	near, far     float64 // distances
	before, after float64 // means there
}

func (c cliff) beyond(mean float64) bool {
	return math.Abs(mean-c.after) < math.Abs(mean-c.before)
}

func (s *search) farSide() string { return s.Home[0] + "′" }

// homeBeyond reports whether a run has the home regime's name, though it is past a cliff.
func (s *search) homeBeyond(c cliff, p sample) bool {
	return p.Profiles != nil && s.atHome(p) && c.beyond(p.Profiles[c.output].Mean)
}

// partHome renames the runs past a jump that count as home again, and reports whether
// there were any. The other regime may then be only runs that were caught in passage.
func (s *search) partHome(res *Result) bool {
	c := cliff{line: s.line, output: slices.Index(s.setup.Outputs, res.Output), before: res.Before.Mean, after: res.After.Mean}
	landed := slices.IndexFunc(s.samples, func(p sample) bool {
		return s.homeBeyond(c, p) && math.Abs(p.Profiles[c.output].Mean-c.before) > standsOut*(res.Before.SD+p.Profiles[c.output].SD)
	})
	if s.cliff != nil || res.Kind != Jump || landed < 0 || s.samples[landed].distance <= s.line.Distance(res.Before.At) {
		return false
	}
	c.after, s.cliff = s.samples[landed].Profiles[c.output].Mean, &c
	for i, p := range s.samples {
		if s.homeBeyond(c, p) {
			s.samples[i].Regime = s.farSide()
		}
	}
	return true
}

// inPassage reports whether p was on its way to where a run further past the cliff came to rest.
func (s *search) inPassage(p, further sample) bool {
	return s.cliff != nil && further.Regime == s.farSide() && p.Profiles != nil && p.Profiles[s.cliff.output].SD > standsOut*further.Profiles[s.cliff.output].SD
}

// FindWithin looks for a jump between two states that count as one regime. That
// happens about a cusp, where a smooth way round joins the two sides of a fold. The
// far side gets the home regime's name with a prime.
func FindWithin(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings) (*Result, error) {
	s, err := newSearch(r, setup, settings)
	if err != nil {
		return nil, err
	}
	var cliffs []cliff
	var origin []sample // which every line starts from
	for _, l := range s.linesToScan() {
		if origin == nil {
			if origin, err = s.withOneSeed(ctx, l, 0); err != nil {
				return nil, err
			}
		}
		c, found, err := s.scan(ctx, l, origin[0])
		if err != nil {
			return nil, err
		}
		if found {
			cliffs = append(cliffs, c)
		}
	}
	slices.SortStableFunc(cliffs, func(a, b cliff) int { return cmp.Compare(a.far, b.far) })
	for _, c := range cliffs {
		if s.asked+halvings > s.Budget/2 {
			break
		}
		sheer, err := s.isSheer(ctx, c)
		if err != nil {
			return nil, err
		}
		if sheer {
			s.line, s.cliff = c.line, &c
			return s.describe(ctx, c.far)
		}
	}
	return nil, fmt.Errorf("%w: there is no jump within %s", ErrNone, s.Home[0])
}

// linesToScan goes both ways along the named parameter, or else along each if the
// budget allows, or else along the stiff direction.
func (s *search) linesToScan() (lines []Line) {
	affordable := func() bool { return len(lines)*scanStrides < s.Budget/2-halvings }
	for axis, a := range s.Space.Axes {
		if !a.Discrete && (s.Parameter == "" || s.Parameter == a.Name) {
			lines = append(lines, alongParameter(s.Space, axis, 1), alongParameter(s.Space, axis, -1))
		}
	}
	if !affordable() && s.Parameter == "" {
		lines = slices.DeleteFunc(s.stiffLines(), func(l Line) bool { return !l.Continuous() })
	}
	if !affordable() {
		return nil
	}
	return lines
}

// scan strides along a line to the edge of the box, and returns the first step from
// the home regime that stands out and parts the runs before it from those after.
func (s *search) scan(ctx context.Context, l Line, origin sample) (c cliff, found bool, err error) {
	if !(l.reach(1) > 0) {
		return c, false, nil
	}
	made, err := s.withOneSeed(ctx, l, floats.Span(make([]float64, scanStrides+1), 0, l.reach(1))[1:]...)
	if err != nil {
		return c, false, err
	}
	made = slices.Insert(made, 0, origin)
	if end := slices.IndexFunc(made, func(p sample) bool { return p.Profiles == nil }); end >= 0 {
		made = made[:end]
	}
	for i := 0; i+1 < len(made) && s.atHome(made[i]); i++ {
		for k := range s.setup.Outputs {
			a, b := made[i].Profiles[k], made[i+1].Profiles[k]
			c := cliff{l, k, made[i].distance, made[i+1].distance, a.Mean, b.Mean}
			misplaced := func(p sample) bool { return c.beyond(p.Profiles[k].Mean) != (p.distance > c.near) }
			if math.Abs(b.Mean-a.Mean) > standsOut*max(stepBeside(made, i, k), min(a.SD, b.SD)) && !slices.ContainsFunc(made[:min(i+3, len(made))], misplaced) {
				return c, true, nil
			}
		}
	}
	return c, false, nil
}

// stepBeside is the smaller of the steps before and after the one from made[i].
func stepBeside(made []sample, i, output int) float64 {
	least := math.Inf(1)
	for _, j := range []int{i - 1, i + 1} {
		if 0 <= j && j+1 < len(made) {
			least = min(least, math.Abs(made[j+1].Profiles[output].Mean-made[j].Profiles[output].Mean))
		}
	}
	return least
}

// withOneSeed makes runs that share a seed, so that a difference between random
// systems, such as graphs, does not pass for a step.
func (s *search) withOneSeed(ctx context.Context, l Line, distances ...float64) ([]sample, error) {
	reqs := make([]model.Request, len(distances))
	for i, distance := range distances {
		reqs[i] = s.model.Request(s.setup, l.Values(distance), 0)
		reqs[i].KeepSeries = true
	}
	s.asked += len(reqs)
	return runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) sample {
		p := s.observe(reqs[i], run, distances[i], Fresh)
		p.series = nil
		return p
	})
}

// isSheer tells a jump from a slope, by halving the stretch.
func (s *search) isSheer(ctx context.Context, c cliff) (bool, error) {
	height := math.Abs(c.after - c.before)
	for range halvings {
		middle := (c.near + c.far) / 2
		made, err := s.withOneSeed(ctx, c.line, middle)
		if err != nil || made[0].Profiles == nil {
			return false, err
		}
		if mean := made[0].Profiles[c.output].Mean; c.beyond(mean) {
			c.far, c.after = middle, mean
		} else {
			c.near, c.before = middle, mean
		}
	}
	return math.Abs(c.after-c.before) > keptShare*height, nil
}
