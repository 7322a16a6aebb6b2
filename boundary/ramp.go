package boundary

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/model"
)

const (
	legsToBoundary = 6   // from the user's values
	legGrowth      = 1.3 // of each leg past twice that distance, so that few reach the edge of the box
	mostLegs       = 24
	mostWaits      = 3 // runs
)

// ramp leads a system slowly out across the boundary, and another back, each run
// starting where the last ended. Both are done twice, since near a boundary two
// ramps may part by chance.
func (s *search) ramp(ctx context.Context, z zone, res *Result) error {
	res.Hysteresis, res.Leaves, res.Returns = Untested, math.NaN(), math.NaN()
	legs := min(mostLegs, s.left()/4)
	if !s.model.Restarts || !s.line.Continuous() || res.Kind == Edge || legs < legsToBoundary {
		return nil
	}
	outwards, back := s.places(z, legs)
	routes := [][]float64{outwards, outwards, back, back}
	if math.IsNaN(res.After.Mean) {
		routes = routes[:2] // a system that has ended cannot be led back
	}
	reqs := make([][]model.Request, len(routes))
	for i, places := range routes {
		for _, distance := range places {
			reqs[i] = append(reqs[i], s.request(s.line, distance))
		}
	}
	ramps := make([][]sample, len(routes))
	err := s.runner.Parallel(ctx, len(routes), func(ctx context.Context, i int) (err error) {
		ramps[i], err = s.follow(ctx, routes[i], reqs[i], []Start{Outwards, Back}[i/2])
		return err
	})
	if err != nil {
		return err
	}
	s.samples = append(s.samples, slices.Concat(ramps...)...)
	// The later of the two crossings outwards bounds the search for a tipping point.
	leaves := max(s.crossed(ramps[0], false), s.crossed(ramps[1], false))
	if !math.IsNaN(leaves) {
		res.Leaves = s.line.Reading(leaves)
	}
	if len(ramps) == 2 {
		return nil
	}
	if returns := min(s.crossed(ramps[2], true), s.crossed(ramps[3], true)); !math.IsNaN(returns) {
		res.Returns = s.line.Reading(returns)
	}
	res.Hysteresis = NotSeen
	if k := slices.Index(s.setup.Outputs, res.Output); slices.ContainsFunc(outwards, func(at float64) bool { return s.bistable(ramps, at, k) }) {
		if res.Hysteresis = Present; res.Kind == Crossover {
			res.Kind = Jump
		}
	}
	return nil
}

// places lays the two ramps on one set of distances, within the box.
func (s *search) places(z zone, legs int) (outwards, back []float64) {
	stride := max(z.at, leastReach/2) / float64(min(legsToBoundary, legs/2))
	end := max(s.line.reach(1), z.last)
	for at, leg := 0.0, stride; len(outwards) < legs; at += leg {
		if outwards = append(outwards, min(at, end)); at >= end {
			break
		}
		if at > 2*z.at {
			leg *= legGrowth
		}
	}
	for _, at := range outwards {
		if back = append(back, at); at > z.last+stride/2 {
			break
		}
	}
	slices.Reverse(back)
	for leg := stride; len(back) < legs && back[len(back)-1]-leg >= -s.line.reach(-1); leg *= legGrowth {
		back = append(back, back[len(back)-1]-leg)
	}
	return outwards, back
}

// follow makes a ramp's runs until one is on the other side, or leaves no state. One
// back may have to wait at its first place for noise to tip it.
func (s *search) follow(ctx context.Context, places []float64, reqs []model.Request, start Start) ([]sample, error) {
	var ramp []sample
	var state []byte
	for i, waited := 0, 0; i < len(reqs); i++ {
		req := reqs[i]
		req.Start, req.KeepState, req.Structure = state, true, s.setup.Seed+1
		run, err := s.runner.Run(ctx, req)
		if err != nil {
			return nil, err
		}
		p := s.observe(req, run, places[i], start)
		state, p.state, p.series = p.state, nil, nil
		if start == Back && i == 0 && p.Profiles != nil && s.atHome(p) && waited < mostWaits {
			reqs[0].Seed, i, waited = model.ReplicateSeed(req.Seed, 1), -1, waited+1
			continue
		}
		if ramp = append(ramp, p); p.Profiles == nil || s.atHome(p) == (start == Back) {
			break
		}
	}
	return ramp, nil
}

// crossed is the distance at which a ramp ended on the other side, or NaN.
func (s *search) crossed(ramp []sample, home bool) float64 {
	if end := ramp[len(ramp)-1]; s.atHome(end) == home {
		return end.distance
	}
	return math.NaN()
}

// bistable reports whether, at one place, both ramps outwards are at home and the
// ramps back are in a state that differs from theirs by more than a name. One of
// those may have come to an end on the way, and so cannot return either.
func (s *search) bistable(ramps [][]sample, distance float64, output int) bool {
	at := func(ramp []sample) (sample, bool) {
		j := slices.IndexFunc(ramp, func(p sample) bool { return p.distance == distance })
		return ramp[max(j, 0)], j >= 0 && ramp[j].Profiles != nil
	}
	compared := false
	for i, ramp := range ramps[2:] {
		out, reached := at(ramps[i])
		if !reached || !s.atHome(out) {
			return false
		}
		if end := ramp[len(ramp)-1]; end.Outcome.EndsSystem() && end.distance >= distance {
			continue
		}
		back, reached := at(ramp)
		if !reached || s.atHome(back) {
			return false
		}
		a, b := out.Profiles[output], back.Profiles[output]
		if compared = true; math.Abs(a.Mean-b.Mean) <= a.SD+b.SD && max(a.SD, b.SD) <= cycleGrowth*min(a.SD, b.SD) {
			return false
		}
	}
	return compared
}
