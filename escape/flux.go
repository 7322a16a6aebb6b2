package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/words"
)

// The estimate pools independent repeats, whose scatter gives the interval. Each
// is large enough to be only mildly skewed.
const (
	minRepeats     = 20
	minTrials      = 16
	repeatVariance = 0.25 // relative, from the trials of one repeat
	// ladderMargin is the factor by which the first pass may be wrong, for a few levels.
	ladderMargin = 10
	// Repeats whose relative variance is above wildVariance are so skewed that their
	// scatter understates the error, until that is below tameError of the mean.
	wildVariance, tameError = 3, 0.15
)

// tally is one repeat on one side.
type tally struct {
	arrival
	// reached is how many of the repeat's excursions reach each level, in expectation.
	reached []float64
	// duration is the steps that those excursions take in all, from basin to basin or exit.
	duration float64
	path     []float64
}

// forwardFlux follows excursions from the basin through a ladder of levels. The mean
// wait is the mean duration of an excursion over its chance of escaping, which
// counts the time on the way out, plus the time from the start to the basin.
//
// It makes runs at rest unless it is given some, and also reports whether they were
// too restless for the method.
func (s *study) forwardFlux(ctx context.Context, resting []leg) (e Escape, restless bool, err error) {
	s.Structure = s.sharedStructure()
	e = Escape{Method: ForwardFlux, CutOffTime: float64(s.trialSteps())}
	if resting == nil {
		if resting, err = s.legs(ctx, drawSeeds(s.stream(forSurvey, 0), surveyRuns), s.pilotSteps, surveyRuns); err != nil {
			return e, false, err
		}
	}
	e.Low = s.seenBound(resting)
	sides, err := s.survey(resting)
	var kept []*side
	if err == nil {
		kept, err = s.buildLadders(ctx, sides)
		e.Low = max(e.Low, roughBound(sides))
	}
	if err == nil {
		err = s.repeat(ctx, kept, &e)
	}
	if t, ok := errors.AsType[*trouble](err); ok {
		e.Exits, e.Quantiles, e.Paths = nil, nil, nil
		e.unresolved("%s", t.why)
		if t.cutOff {
			e.CutOff = 1
		}
		return e, t.restless, nil
	}
	return e, false, err
}

// seenBound is a lower bound on the wait from the share of the survey's runs that lasted.
func (s *study) seenBound(legs []leg) float64 {
	lasted := slices.DeleteFunc(slices.Clone(legs), func(l leg) bool { return !l.cutOff() })
	share, _ := binomialInterval(len(lasted), len(legs))
	return share * float64(s.pilotSteps)
}

// roughBound is a lower bound on the wait from the first pass's rate. That pass has
// few trials, and its error in the logarithm grows with the number of levels.
func roughBound(sides []*side) float64 {
	rate := 0.0
	for _, sd := range sides {
		rate += sd.ceiling
	}
	if !(rate > 0 && rate < 1) {
		return 0
	}
	return math.Pow(rate, -0.75) / ladderMargin
}

// each runs tasks in parallel. Trouble in one does not stop the others, and that
// of the first is returned, so that the result does not depend on their timing.
func (s *study) each(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	troubles := make([]*trouble, n)
	err := s.runner.Parallel(ctx, n, func(ctx context.Context, i int) error {
		err := task(ctx, i)
		if t, ok := errors.AsType[*trouble](err); ok {
			troubles[i] = t
			return nil
		}
		return err
	})
	if i := slices.IndexFunc(troubles, func(t *trouble) bool { return t != nil }); err == nil && i >= 0 {
		return troubles[i]
	}
	return err
}

// repeat makes rounds of repeats until the precision or the budget is reached.
func (s *study) repeat(ctx context.Context, sides []*side, e *Escape) error {
	var repeats [][]tally // by repeat, then side
	before, runsBefore := s.left(), s.runner.Done()
	wanted := max(int(math.Ceil(usualVariance/(s.precision*s.precision))), minRepeats)
	if s.setup.Seeds > 0 {
		wanted = max(s.setup.Seeds, 2)
	}
	room := semaphore.NewWeighted(repeatsAtOnce(sides))
	for _, sd := range sides {
		sd.room = room
	}
	for count := 2; count > 0; { // two repeats show what one costs
		round := make([][]tally, count)
		err := s.each(ctx, count, func(ctx context.Context, i int) error {
			n := len(repeats) + i
			rng := s.stream(forRepeats, n)
			for _, sd := range sides {
				t, err := sd.sample(ctx, point{}, rng)
				if err != nil {
					return err
				}
				if n >= s.paths {
					t.path = nil
				}
				round[i] = append(round[i], t)
			}
			return nil
		})
		if err != nil {
			return err
		}
		repeats = append(repeats, round...)
		e.Runs = len(repeats)
		done := float64(len(repeats))
		count = wanted - len(repeats)
		if s.setup.Seeds == 0 {
			cost := (before - s.left()) / done
			if len(repeats) < minRepeats && cost*(minRepeats-done) > s.left() {
				needed := (s.budget - before + cost*float64(wanted)) / s.budget * float64(s.budgetRuns)
				return &trouble{why: fmt.Sprintf("the budget is too small for escapes this rare; try --budget %.0f", math.Ceil(needed/100)*100)}
			}
			if pooled := s.pool(sides, repeats); count <= 0 && !(pooled.SE <= 1.1*s.precision*pooled.Mean) {
				count = len(repeats)
				if short := pooled.SE / pooled.Mean / s.precision; short < 2 {
					count = int(done * (short*short - 1))
				}
			}
			count = int(min(float64(count), s.left()/cost))
		}
		s.runner.Expect(max(count, 0) * (s.runner.Done() - runsBefore) / len(repeats))
	}
	pooled := s.pool(sides, repeats)
	if relative := pooled.SE / pooled.Mean; !(relative < 0.5) || relative > tameError && relative*relative*float64(len(repeats)) > wildVariance {
		return &trouble{why: fmt.Sprintf("%s of forward flux disagree too much, as when an output leaps over the levels; raise --budget or --seeds, use --method brute, or put the threshold on a slower output", words.Count(len(repeats), "repeat"))}
	}
	differ, err := sides[0].startsDiffer(ctx, repeats, pooled.SE/pooled.Mean)
	if *e = pooled; differ {
		// The mean of 1/rate is at least 1 over the mean rate, so the lower bound holds.
		return &trouble{why: "each seed draws a system of its own at the start, and their rates of escape differ, so forward flux finds too short a wait; " +
			"draw what stays fixed from the structure seed to time one system, or use --method brute"}
	}
	return err
}

// trials is the number that one repeat makes for each level after the first: the
// fewest in all whose binomial variances add up to repeatVariance.
func (s *side) trials() []int {
	total := 0.0
	for _, p := range s.chances {
		total += math.Sqrt((1 - p) / p)
	}
	trials := make([]int, len(s.chances))
	for k, p := range s.chances {
		trials[k] = max(int(math.Sqrt((1-p)/p)*total/repeatVariance), minTrials)
	}
	return trials
}

// departures is the number of states that one repeat saves at the first level. It holds about as many at each.
func (s *side) departures() int { return max(minTrials, 4*len(s.chances)) }

// repeatsAtOnce is how many repeats have room for their states, and at least one.
func repeatsAtOnce(sides []*side) int64 {
	bytes := 1
	for _, sd := range sides {
		bytes = max(bytes, 3*sd.departures()*sd.stateBytes/2)
	}
	return max(memory.Limit()/2/int64(bytes), 1)
}

// sample makes one repeat.
func (s *side) sample(ctx context.Context, from point, rng *rand.Rand) (tally, error) {
	if err := s.room.Acquire(ctx, 1); err != nil {
		return tally{}, err
	}
	defer s.room.Release(1)
	trials := s.trials()
	p, first, err := s.settle(ctx, from, rng)
	if err != nil {
		return tally{}, err
	}
	points, steps, err := s.depart(ctx, p, s.departures(), rng)
	t := tally{arrival: first, reached: make([]float64, len(s.levels)), duration: float64(steps)}
	t.reached[0] = float64(len(points))
	for k := 1; k < len(s.levels) && len(points) > 0 && err == nil; k++ {
		offset := rng.IntN(len(points))
		seeds, ends := drawSeeds(rng, trials[k-1]), make([]point, trials[k-1])
		weight := t.reached[k-1] / float64(len(seeds))
		// Points take the trials in turn. Those of one point are made together, so that its state can then go.
		for j := range points {
			from := &points[(offset+j)%len(points)]
			for i := j; i < len(seeds) && err == nil; i += len(points) {
				var l leg
				p, l, err = s.until(ctx, *from, seeds[i], true, s.atLeast(s.levels[k]), s.home())
				if t.duration += weight * float64(l.steps); p.height < s.levels[k] {
					p = point{height: math.Inf(-1)}
				}
				ends[i] = p
			}
			from.state = nil
		}
		points = slices.DeleteFunc(ends, func(p point) bool { return p.height < s.levels[k] })
		t.reached[k] = weight * float64(len(points))
	}
	if len(points) > 0 {
		t.path = points[0].trail.all()
	}
	return t, err
}
