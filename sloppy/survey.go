package sloppy

import (
	"cmp"
	"context"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/wander"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// centre is one seed's run at the point.
type centre struct {
	reading
	trace wander.Run
}

// star is one seed's runs: at the centre, then at each probe that it was given.
type star struct {
	replicate int
	centre    []behaviour.Profile
	arms      []reading
	beyond    []bool // by probe: an abrupt change lies on its side of the centre
}

// arm names a run beside the point.
type arm struct {
	replicate, axis int
	value           float64
}

// survey holds the runs behind a behaviour Hessian.
type survey struct {
	observer
	budget int // of runs

	longest []probe // at the step asked for
	steps   []axisStep

	probes []probe // whole steps, then half steps
	whole  int     // how many are whole steps
	byAxis [][]int // places in probes, by rising offset

	centres []centre // by replicate
	start   Move     // the first few of them, in full
	made    map[arm]reading
	asked   int    // seeds so far
	stars   []star // of those whose run at the centre gave statistics

	wandering []string // outputs without a steady state
	passed    []Jump   // that shorter steps no longer reach
}

func newSurvey(r *runner.Runner, setup model.Setup, sp space.Space, step float64) *survey {
	s := &survey{
		observer: observer{runner: r, setup: setup, space: sp},
		longest:  stencil(sp, setup.Values, step), steps: make([]axisStep, len(sp.Axes)), made: map[arm]reading{},
	}
	s.layOut()
	return s
}

// layOut places the probes at each axis's present step.
func (s *survey) layOut() {
	var whole, half []probe
	for _, p := range s.longest {
		n := s.steps[p.axis].halvings
		shortened, _ := p.halved(s.space, s.setup.Values, n)
		whole = append(whole, shortened)
		if p, ok := p.halved(s.space, s.setup.Values, n+1); ok {
			half = append(half, p)
		}
	}
	s.probes, s.whole, s.byAxis = append(whole, half...), len(whole), make([][]int, len(s.space.Axes))
	for i, p := range s.probes {
		s.byAxis[p.axis] = append(s.byAxis[p.axis], i)
	}
	for _, places := range s.byAxis {
		slices.SortFunc(places, func(a, b int) int { return cmp.Compare(s.probes[a].offset, s.probes[b].offset) })
	}
}

// cost is the most runs that the given number of seeds take at one set of steps.
func (s *survey) cost(seeds int) int {
	return seeds*(1+s.whole) + min(seeds, halfStepSeeds)*(len(s.probes)-s.whole)
}

// spare is what the budget leaves once there are so many seeds.
func (s *survey) spare(seeds int) int { return s.budget - s.runs - (s.cost(seeds) - s.cost(s.asked)) }

// runCentres brings the number of runs at the point up to the one given.
func (s *survey) runCentres(ctx context.Context, seeds int) error {
	var reqs []model.Request
	for replicate := len(s.centres); replicate < seeds; replicate++ {
		reqs = append(reqs, s.request(s.setup.Values, replicate))
	}
	s.runs += len(reqs)
	first := make([]model.Run, min(max(moveSeeds-len(s.centres), 0), len(reqs)))
	made, err := runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) centre {
		if i < len(first) {
			first[i] = run
		}
		c := centre{reading: s.reading(reqs[i], run)}
		if c.profiles != nil {
			c.trace = wander.Of(run.Series, s.setup.BurnIn)
		}
		return c
	})
	for i, run := range first {
		s.start.add(s.runner.Describe(), reqs[i], run)
	}
	s.centres = append(s.centres, made...)
	return err
}

// extend brings the number of seeds up to the one given. Centres go first, so
// that no runs are spent around one that failed.
func (s *survey) extend(ctx context.Context, seeds int) error {
	s.runner.Expect(s.cost(seeds) - s.cost(s.asked))
	if err := s.runCentres(ctx, seeds); err != nil {
		return err
	}
	for ; s.asked < seeds; s.asked++ {
		arms := len(s.probes)
		if len(s.stars) >= halfStepSeeds {
			arms = s.whole
		}
		if c := s.centres[s.asked].profiles; c != nil {
			s.stars = append(s.stars, star{s.asked, c, make([]reading, arms), make([]bool, len(s.probes))})
		}
	}
	if len(s.stars) == 0 {
		return noBaseline(s.centres[seeds-1].ending)
	}
	return s.fill(ctx)
}

// fill gives each star its runs at the present probes, and makes those that are new.
func (s *survey) fill(ctx context.Context) error {
	name := func(st star, i int) arm { return arm{st.replicate, s.probes[i].axis, s.value(s.probes[i].axis, i)} }
	var names []arm
	var reqs []model.Request
	for _, st := range s.stars {
		for i := range st.arms {
			if _, known := s.made[name(st, i)]; !known {
				names, reqs = append(names, name(st, i)), append(reqs, s.request(s.probes[i].values, st.replicate))
			}
		}
	}
	readings, err := s.read(ctx, reqs)
	for i, r := range readings {
		s.made[names[i]] = r
	}
	for _, st := range s.stars {
		for i := range st.arms {
			st.arms[i] = s.made[name(st, i)]
		}
	}
	return err
}

// point is a run on one axis of a star.
type point struct {
	offset   float64
	profiles []behaviour.Profile
}

// ends returns the runs of a star that span an axis, at whole steps or at half
// steps. The centre stands in for a side that failed, jumped or is barred: the
// side below it if barred is negative, above it if positive.
func (s *survey) ends(st star, axis int, half bool, barred float64) (below, above point) {
	below, above = point{0, st.centre}, point{0, st.centre}
	for _, i := range s.byAxis[axis] {
		offset := s.probes[i].offset
		switch {
		case half != (i >= s.whole) || i >= len(st.arms) || st.arms[i].profiles == nil || st.beyond[i] || offset*barred > 0:
		case offset < 0:
			below = point{offset, st.arms[i].profiles}
		default:
			above = point{offset, st.arms[i].profiles}
		}
	}
	return below, above
}

// slope is a star's derivative of the weighted features along an axis, or nil.
// Where half steps were run, excess is the slope less that over half steps, and
// factor turns it into the slope's own error (Richardson's rule).
func (s *survey) slope(m metric, st star, axis int) (slope, excess []float64, factor float64) {
	below, above := s.ends(st, axis, false, 0)
	if below.offset == above.offset {
		return nil, nil, 0
	}
	slope, factor = m.change(below.profiles, above.profiles, above.offset-below.offset), 4.0/3
	barred := 0.0
	if below.offset*above.offset == 0 {
		barred, factor = -(below.offset + above.offset), 2
	}
	if below, above = s.ends(st, axis, true, barred); below.offset != above.offset {
		excess = m.change(below.profiles, above.profiles, above.offset-below.offset)
		for f := range excess {
			excess[f] = slope[f] - excess[f]
		}
	}
	return slope, excess, factor
}
