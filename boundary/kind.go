package boundary

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
)

const (
	sideSeeds = 3
	// A jump has this share, at least, of the change over a stretch three times as
	// wide as the gap between the two sides, or wider.
	jumpShare = 0.5
	// Cycles start where the swings grow this many times, and become regular.
	cycleGrowth = 3
	someRhythm  = 0.5
	// Blurred cycles are judged over a stretch this many times as wide.
	farOff = 4
)

// classify compares runs close to the boundary on either side, and runs further off.
func (s *search) classify(ctx context.Context, z zone, res *Result) error {
	margin := max((z.last-z.first)/2, z.at/100)
	near, far := max(z.first-margin, 0), z.last+margin
	spread := max(z.at/2, 1.5*(far-near))
	made, err := s.probe(ctx, slices.Concat(slices.Repeat([]float64{near}, sideSeeds), slices.Repeat([]float64{far}, sideSeeds), []float64{max(z.at-spread, 0), z.at + spread})...)
	if err != nil {
		return err
	}
	beyond, wellBefore, wellAfter := made[sideSeeds:2*sideSeeds], made[2*sideSeeds], made[2*sideSeeds+1]
	passing := func(p sample) bool {
		return !s.atHome(p) && (p.Regime != beyond[0].Regime || s.inPassage(p, wellAfter))
	}
	if slices.ContainsFunc(beyond, passing) {
		beyond = slices.Concat(beyond, []sample{wellAfter}) // they were caught in passage, and it has arrived
	}
	before, after := s.typical(made[:sideSeeds], true), s.typical(beyond, false)
	if wellBefore.Profiles == nil {
		wellBefore = before
	}
	if wellAfter.Profiles == nil {
		wellAfter = after
	}
	k := mostChanged(wellBefore, wellAfter, before, after)
	res.To, res.Output, res.Before, res.After = after.Regime, s.setup.Outputs[k], s.side(before, k), s.side(after, k)
	switch {
	case before.Profiles == nil || after.Profiles == nil:
		res.Kind, res.Sharpness = Jump, 1
		if neverRan(before) || neverRan(after) {
			res.Kind = Edge
		}
	default:
		res.Sharpness = sharpness(wellBefore.Profiles[k], before.Profiles[k], after.Profiles[k], wellAfter.Profiles[k])
		res.Kind = kindOf(wellBefore.Profiles[k], before.Profiles[k], after.Profiles[k], wellAfter.Profiles[k])
		if res.Kind == Crossover {
			if res.Kind, err = s.blurredCycles(ctx, z.at, spread, k, wellBefore.Profiles[k], wellAfter.Profiles[k]); err != nil {
				return err
			}
		}
		if res.Kind == CyclesStart && res.After.Period == 0 {
			res.After.Period = s.side(wellAfter, k).Period
		}
	}
	return nil
}

// blurredCycles looks further off where the swings are regular on their larger side, and
// change more than the level does. Noise excites cycles well before they start, so they
// may grow slowly across the boundary itself.
func (s *search) blurredCycles(ctx context.Context, at, spread float64, output int, before, after behaviour.Profile) (Kind, error) {
	kind, larger := CyclesStart, after
	if before.SD > after.SD {
		kind, larger = CyclesEnd, before
	}
	if larger.Rhythm <= someRhythm || math.Abs(after.SD-before.SD) <= math.Abs(after.Mean-before.Mean) {
		return Crossover, nil
	}
	ends, err := s.probe(ctx, max(at-farOff*spread, 0), max(min(at+farOff*spread, s.line.reach(1)), at+spread))
	if err != nil || ends[0].Profiles == nil || ends[1].Profiles == nil {
		return Crossover, err
	}
	if kind == CyclesEnd {
		slices.Reverse(ends)
	}
	if !cyclesGrow(ends[0].Profiles[output], ends[1].Profiles[output]) {
		return Crossover, nil
	}
	return kind, nil
}

func cyclesGrow(from, to behaviour.Profile) bool {
	return to.Rhythm > someRhythm && to.SD > cycleGrowth*from.SD
}

// neverRan tells a model that has no answer, or broke, from a system that ended.
func neverRan(p sample) bool {
	return p.Outcome != model.OK && (p.Steps == 0 || p.Outcome.Failed())
}

// typical picks, among runs on the wanted side, the first whose regime covers most
// of the line. If none is on that side, it takes the nearest earlier run that is.
func (s *search) typical(made []sample, home bool) sample {
	wrongSide := func(p sample) bool { return s.atHome(p) != home }
	fitting := slices.DeleteFunc(slices.Clone(made), wrongSide)
	if len(fitting) == 0 {
		gap := func(p sample) float64 { return math.Abs(p.distance - made[0].distance) }
		if others := slices.DeleteFunc(slices.Clone(s.samples), wrongSide); len(others) > 0 {
			return slices.MinFunc(others, func(a, b sample) int { return cmp.Compare(gap(a), gap(b)) })
		}
		return made[0]
	}
	covers := map[string]float64{}
	for i, p := range s.samples[1:] {
		covers[p.Regime] += p.distance - s.samples[i].distance
	}
	return slices.MaxFunc(fitting, func(a, b sample) int { return cmp.Compare(covers[a.Regime], covers[b.Regime]) })
}

// mostChanged is the output that changes most for its size: across the boundary, or
// on the way to it if runs end there. The first output is the user's main one, and
// gives way only to a change three times as large.
func mostChanged(wellBefore, wellAfter, before, after sample) int {
	a, b := wellBefore, wellAfter
	if after.Profiles == nil {
		b = before
	}
	best, largest := 0, 0.0
	for k := range min(len(a.Profiles), len(b.Profiles)) {
		p, q := a.Profiles[k], b.Profiles[k]
		change := (math.Abs(p.Mean-q.Mean) + math.Abs(p.SD-q.SD)) / (math.Abs(p.Mean) + math.Abs(q.Mean) + p.SD + q.SD)
		if k == 0 {
			change *= 3
		}
		if change > largest {
			best, largest = k, change
		}
	}
	return best
}

func (s *search) side(p sample, output int) Side {
	side := Side{At: s.line.Reading(p.distance), Mean: math.NaN(), SD: math.NaN()}
	if output < len(p.series) {
		side.Series = p.series[output]
	}
	if p.Profiles != nil {
		profile := p.Profiles[output]
		if side.Mean, side.SD = profile.Mean, profile.SD; profile.Rhythm > someRhythm {
			side.Period = profile.Period * s.model.StepLength(s.setup.Values)
		}
	}
	return side
}

func sharpness(wellBefore, before, after, wellAfter behaviour.Profile) float64 {
	change := func(a, b behaviour.Profile) float64 { return math.Abs(a.Mean-b.Mean) + math.Abs(a.SD-b.SD) }
	if near := change(before, after); near > 0 {
		return min(near/change(wellBefore, wellAfter), 1)
	}
	return 0
}

// kindOf reads the kind of a boundary from four runs across it, in order.
func kindOf(wellBefore, before, after, wellAfter behaviour.Profile) Kind {
	step := math.Abs(after.Mean - before.Mean)
	switch {
	case step > max(before.SD, after.SD) && step > jumpShare*math.Abs(wellAfter.Mean-wellBefore.Mean):
		return Jump
	case cyclesGrow(wellBefore, wellAfter) || cyclesGrow(before, after):
		return CyclesStart
	case cyclesGrow(wellAfter, wellBefore) || cyclesGrow(after, before):
		return CyclesEnd
	case max(before.SD, after.SD) > cycleGrowth*min(before.SD, after.SD) && math.Abs(after.SD-before.SD) > jumpShare*math.Abs(wellAfter.SD-wellBefore.SD):
		return Jump // in the size of irregular swings
	}
	return Crossover
}
