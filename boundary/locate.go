package boundary

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

const (
	// detour is how much further than the nearest known run a simpler line may go.
	detour        = 1.5
	leastReach    = 0.1 // for values that lie on a boundary already
	eliminations  = 8
	profilePoints = 12
	roundPoints   = 4
	mostRounds    = 10
)

// chooseLine picks the line to follow, and returns a distance at which a run on it
// was in another regime.
func (s *search) chooseLine(ctx context.Context) (float64, error) {
	if s.Parameter != "" {
		return s.alongNamed(ctx)
	}
	nearest := floats.Norm(s.Nearest, 2)
	var single, direct []Line
	if len(s.Space.Axes) <= s.Budget/5 {
		for axis := range s.Space.Axes {
			single = append(single, alongParameter(s.Space, axis, 1), alongParameter(s.Space, axis, -1))
		}
	}
	if nearest > 0 {
		towards := floats.ScaleTo(make([]float64, len(s.Nearest)), 1/nearest, s.Nearest)
		direct = []Line{alongDirection(s.model, s.Space, Combination, towards)}
		if len(towards) == 1 {
			direct[0] = alongParameter(s.Space, 0, towards[0])
		}
	}
	reach := max(detour*nearest, leastReach)
	for _, try := range []struct {
		lines []Line
		reach float64
	}{{single, reach}, {s.stiffLines(), reach}, {direct, nearest}, {direct, 1.2 * nearest}, {direct, reach}} {
		if beyond, err := s.firstToCross(ctx, try.lines, try.reach); err != nil || beyond > 0 {
			return beyond, err
		}
	}
	return 0, fmt.Errorf("%w: fresh runs towards the nearest other regime all stayed in %s, so that regime comes with only some seeds", ErrNone, s.Home[0])
}

// stiffLines go both ways along the stiff direction, if it is known.
func (s *search) stiffLines() []Line {
	if s.Stiff == nil {
		return nil
	}
	opposite := floats.ScaleTo(make([]float64, len(s.Stiff)), -1, s.Stiff)
	return []Line{alongDirection(s.model, s.Space, StiffDirection, s.Stiff), alongDirection(s.model, s.Space, StiffDirection, opposite)}
}

// alongNamed goes both ways along one parameter, in strides, to the edges of the box.
func (s *search) alongNamed(ctx context.Context) (float64, error) {
	const strides = 6
	axis := slices.Index(s.Space.Names(), s.Parameter)
	if axis < 0 {
		return 0, fmt.Errorf("%q is not among the parameters that vary", s.Parameter)
	}
	lines := []Line{alongParameter(s.Space, axis, 1), alongParameter(s.Space, axis, -1)}
	for stride := 1.0; stride <= strides; stride++ {
		if beyond, err := s.firstToCross(ctx, lines, max(lines[0].reach(1), lines[1].reach(1))*stride/strides); err != nil || beyond > 0 {
			return beyond, err
		}
	}
	a := s.Space.Axes[axis]
	return 0, fmt.Errorf("%w: runs stayed in %s for %s from %.3g to %.3g; a wider range may reach one", ErrNone, s.Home[0], a.Name, a.Min, a.Max)
}

// firstToCross keeps the line that leaves the home regime soonest, by halving the
// distance and dropping those that no longer leave. It returns 0 if none leaves within reach.
func (s *search) firstToCross(ctx context.Context, lines []Line, reach float64) (float64, error) {
	lines, err := s.crossing(ctx, lines, reach)
	if len(lines) == 0 {
		return 0, err
	}
	safe := 0.0
	for round := 0; round < eliminations && len(lines) > 1 && s.asked+len(lines) <= s.Budget/2; round++ {
		middle := (safe + reach) / 2
		sooner, err := s.crossing(ctx, lines, middle)
		if err != nil {
			return 0, err
		}
		if len(sooner) > 0 {
			lines, reach = sooner, middle
		} else {
			safe = middle
		}
	}
	s.line = lines[0]
	if s.line.Along == Parameter {
		reach = min(reach, s.line.reach(1))
	}
	return reach, nil
}

// crossing keeps the lines on which a run at the given distance is in another regime.
func (s *search) crossing(ctx context.Context, lines []Line, distance float64) ([]Line, error) {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return slices.Equal(l.Values(distance), s.setup.Values) })
	reqs := make([]model.Request, len(lines))
	for i, l := range lines {
		reqs[i] = s.request(l, distance)
	}
	stayed, err := runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) bool { return s.atHome(s.observe(reqs[i], run, distance, Fresh)) })
	var crossed []Line
	for i := range stayed {
		if !stayed[i] {
			crossed = append(crossed, lines[i])
		}
	}
	return crossed, err
}

// zone is where runs from the model's own start change regime, as distances.
type zone struct{ first, at, last float64 }

// locate narrows the boundary down. Each round spreads runs over the stretch in
// doubt and a little beyond, so that noise widens it and a sharp boundary narrows it.
func (s *search) locate(ctx context.Context, beyond float64) (zone, error) {
	distances := floats.Span(make([]float64, min(profilePoints, s.Budget/8)), 0, beyond)
	for _, further := range []float64{1.15, 1.3, 1.5} {
		distances = append(distances, min(further*beyond, max(beyond, s.line.reach(1))))
	}
	for round := 0; ; round++ {
		if _, err := s.probe(ctx, distances...); err != nil {
			return zone{}, err
		}
		z, found := s.zone()
		if !found {
			return zone{}, fmt.Errorf("%w: one run left %s and those about it did not, so the other regime comes with only some seeds", ErrNone, s.Home[0])
		}
		width := z.last - z.first
		if round == mostRounds || width < 1e-3*z.at || s.left()-roundPoints < s.Budget/2 && round >= 2 {
			return z, nil
		}
		distances = distances[:0]
		for i := range roundPoints {
			share := (float64(i) + math.Mod(0.5+0.618*float64(round), 1)) / roundPoints
			distances = append(distances, max(z.first+(1.3*share-0.15)*width, 0))
		}
	}
}

// zone reads the boundary from the samples. Runs that are home again after three in
// a row were not belong to another part of the regime, and are passed over.
func (s *search) zone() (z zone, found bool) {
	samples, away := s.samples, 0
	firstAway := slices.IndexFunc(samples, func(p sample) bool { return !s.atHome(p) })
	if firstAway < 0 {
		return zone{}, false
	}
	lastHome, balance, best, cut := -1, 0, 0, 0
	for i, p := range samples {
		if !s.atHome(p) {
			away, balance = away+1, balance-1
			continue
		}
		if away >= 3 && p.distance > 1.1*samples[i-1].distance {
			break
		}
		away, lastHome = 0, i
		if balance++; balance > best {
			best, cut = balance, i+1
		}
	}
	at := func(i int) float64 { return samples[min(max(i, 0), len(samples)-1)].distance }
	return zone{at(firstAway - 1), (at(cut-1) + at(cut)) / 2, at(lastHome + 1)}, true
}
