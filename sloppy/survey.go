package sloppy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// nudge is the relative change of the parameters that stands in for a new seed
// in a deterministic model. It reshuffles chaos and leaves smooth responses be.
const nudge = 1e-9

// stoppedEarly is the cause for a run that ended well but within its burn-in.
const stoppedEarly = "stopped within the burn-in"

// reading is what is kept of a run.
type reading struct {
	profiles []behaviour.Profile // nil if the run gave no statistics
	ending   model.Run           // without its series
}

// cause is why the run gave no statistics.
func (r reading) cause() string {
	if r.ending.Outcome == model.OK {
		return stoppedEarly
	}
	return string(r.ending.Outcome)
}

// observer describes the behaviour of runs near one point.
type observer struct {
	runner *runner.Runner
	setup  model.Setup
	space  space.Space
	runs   int
}

func (o *observer) request(values []float64, replicate int) model.Request {
	d := o.runner.Describe()
	if d.Deterministic && replicate > 0 {
		values = slices.Clone(values)
		for _, a := range o.space.Axes {
			if v := values[a.Index]; !a.Discrete && v != a.Max && v != a.Min {
				values[a.Index] = max(a.Min, min(a.Max, v*(1-nudge*float64(replicate))))
			}
		}
	}
	req := d.Request(o.setup, values, replicate)
	req.KeepSeries = true
	return req
}

func (o *observer) read(ctx context.Context, reqs []model.Request) ([]reading, error) {
	o.runs += len(reqs)
	return runner.Map(ctx, o.runner, reqs, func(i int, run model.Run) reading {
		return reading{o.profiles(reqs[i], run), model.Run{Outcome: run.Outcome, Detail: run.Detail, Steps: run.Steps}}
	})
}

// profiles describes a run. Where a cycle is cut off at the two ends depends on
// its phase, which would pass for an effect of the parameters. So one period is
// left out, shared between the ends in a way that differs from seed to seed.
func (o *observer) profiles(req model.Request, run model.Run) []behaviour.Profile {
	const fewestCycles = 5
	profiles := behaviour.OfRun(req, run, len(o.setup.Outputs))
	for k, p := range profiles {
		if period := int(math.Round(p.Period)); period > 0 && fewestCycles*period <= p.Steps {
			start := req.BurnIn + int(float64(period)*float64(req.Seed)/(model.MaxSeed+1))
			profiles[k] = behaviour.Of(run.Series[k][start : start+p.Steps-period])
		}
	}
	return profiles
}

// star is one seed's runs: at the centre, then at each probe that it was given.
type star struct {
	centre []behaviour.Profile
	arms   []reading
	beyond []bool // by probe: an abrupt change lies on its side of the centre
}

// survey holds the runs behind a behaviour Hessian.
type survey struct {
	observer
	probes []probe // whole steps, then half steps
	whole  int     // how many are whole steps
	byAxis [][]int // places in probes, by rising offset

	asked int     // seeds so far
	stars []star  // of those whose run at the centre gave statistics
	lost  reading // an example of the others
}

func newSurvey(r *runner.Runner, setup model.Setup, sp space.Space, step float64) *survey {
	s := &survey{observer: observer{runner: r, setup: setup, space: sp}, probes: stencil(sp, setup.Values, step), byAxis: make([][]int, len(sp.Axes))}
	s.whole = len(s.probes)
	for _, p := range s.probes[:s.whole] {
		a := sp.Axes[p.axis]
		centre, half := setup.Values[a.Index], probe{axis: p.axis, values: slices.Clone(p.values)}
		v := a.Value(a.Coordinate(centre) + p.offset/2)
		if v != centre && v != p.values[a.Index] { // a whole number may have none between
			half.values[a.Index], half.offset = v, a.Coordinate(v)-a.Coordinate(centre)
			s.probes = append(s.probes, half)
		}
	}
	for i, p := range s.probes {
		s.byAxis[p.axis] = append(s.byAxis[p.axis], i)
	}
	for _, places := range s.byAxis {
		slices.SortFunc(places, func(a, b int) int { return cmp.Compare(s.probes[a].offset, s.probes[b].offset) })
	}
	return s
}

// cost is the most runs that the given number of seeds take.
func (s *survey) cost(seeds int) int {
	return seeds*(1+s.whole) + min(seeds, halfStepSeeds)*(len(s.probes)-s.whole)
}

// extend brings the number of seeds up to the one given. Centres go first, so
// that no runs are spent around one that failed.
func (s *survey) extend(ctx context.Context, seeds int) error {
	s.runner.Expect(s.cost(seeds) - s.cost(s.asked))
	var reqs []model.Request
	for replicate := s.asked; replicate < seeds; replicate++ {
		reqs = append(reqs, s.request(s.setup.Values, replicate))
	}
	centres, err := s.read(ctx, reqs)
	if err != nil {
		return err
	}
	known := len(s.stars)
	reqs = nil
	for i, centre := range centres {
		if centre.profiles == nil {
			s.lost = centre
			continue
		}
		probes := s.probes
		if len(s.stars) >= halfStepSeeds {
			probes = probes[:s.whole]
		}
		s.stars = append(s.stars, star{centre.profiles, make([]reading, len(probes)), make([]bool, len(s.probes))})
		for _, p := range probes {
			reqs = append(reqs, s.request(p.values, s.asked+i))
		}
	}
	s.asked = seeds
	arms, err := s.read(ctx, reqs)
	if err != nil {
		return err
	}
	for _, st := range s.stars[known:] {
		arms = arms[copy(st.arms, arms):]
	}
	return nil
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
