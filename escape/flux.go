package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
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
// It also reports whether the runs were too restless for the method.
func (s *study) forwardFlux(ctx context.Context) (e Escape, restless bool, err error) {
	s.Structure = s.sharedStructure()
	e = Escape{Method: ForwardFlux, CutOffTime: float64(s.trialSteps())}
	resting, err := s.legs(ctx, drawSeeds(s.stream(forSurvey, 0), surveyRuns), s.pilotSteps, surveyRuns)
	if err != nil {
		return e, false, err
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
	// The states that trials start from, and the flux, add variance of their own.
	wanted := max(int(math.Ceil(1.4*repeatVariance/(s.precision*s.precision))), minRepeats)
	if s.setup.Seeds > 0 {
		wanted = max(s.setup.Seeds, 2)
	}
	for count := 2; count > 0; { // two repeats show what one costs
		round := make([][]tally, count)
		err := s.each(ctx, count, func(ctx context.Context, i int) error {
			n := len(repeats) + i
			rng := s.stream(forRepeats, n)
			for _, sd := range sides {
				t, err := sd.sample(ctx, rng)
				if err != nil {
					return err
				}
				if n >= maxPaths {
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
	*e = pooled
	return nil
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

// sample makes one repeat.
func (s *side) sample(ctx context.Context, rng *rand.Rand) (tally, error) {
	trials := s.trials()
	p, first, err := s.settle(ctx, rng)
	if err != nil {
		return tally{}, err
	}
	points, steps, err := s.depart(ctx, p, max(minTrials, 4*len(trials)), rng)
	t := tally{arrival: first, reached: make([]float64, len(s.levels)), duration: float64(steps)}
	t.reached[0] = float64(len(points))
	for k := 1; k < len(s.levels) && len(points) > 0 && err == nil; k++ {
		var next []point
		n := trials[k-1]
		weight, offset := t.reached[k-1]/float64(n), rng.IntN(len(points))
		for i := 0; i < n && err == nil; i++ {
			var l leg
			p, l, err = s.until(ctx, points[(offset+i)%len(points)], drawSeed(rng), true, s.atLeast(s.levels[k]), s.home())
			if t.duration += weight * float64(l.steps); p.height >= s.levels[k] {
				next = append(next, p)
			}
		}
		points, t.reached[k] = next, weight*float64(len(next))
	}
	if len(points) > 0 {
		t.path = points[0].trail.all()
	}
	return t, err
}

// pool combines the repeats. Rates are ratios of sums, and errors follow from each
// repeat's influence on them.
func (s *study) pool(sides []*side, repeats [][]tally) Escape {
	n := float64(len(repeats))
	e := Escape{Method: ForwardFlux, Runs: len(repeats), Resolved: true, CutOffTime: float64(s.trialSteps()), Quantiles: map[string]float64{}}
	rates, shifts, stages := map[string]float64{}, map[string][]float64{}, map[string][]Stage{}
	rate, shift := 0.0, make([]float64, len(repeats))
	leastVariance := 0.0 // of one repeat's rate
	for j, sd := range sides {
		name := Name(sd.threshold)
		reached, duration, last := make([]float64, len(sd.levels)), 0.0, len(sd.levels)-1
		for _, r := range repeats {
			floats.Add(reached, r[j].reached)
			duration += r[j].duration
			if r[j].path != nil {
				e.Paths = append(e.Paths, Path{Output: sd.threshold.Output, Exit: name, Values: r[j].path})
			}
		}
		rates[name], stages[name] = reached[last]/duration, sd.stages(reached, duration)
		for _, r := range repeats {
			shifts[name] = append(shifts[name], (r[j].reached[last]-rates[name]*r[j].duration)*n/duration)
		}
		for k, trials := range sd.trials() {
			if reached[last] > 0 {
				leastVariance += rates[name] * rates[name] * (reached[k]/reached[k+1] - 1) / float64(trials)
			}
		}
		rate += rates[name]
		floats.Add(shift, shifts[name])
	}

	// A repeat's start either escapes before it settles, or goes on to wait 1/rate.
	settled, delay := make([]float64, len(repeats)), make([]float64, len(repeats))
	for i, r := range repeats {
		if delay[i] = float64(r[0].steps); r[0].exit == "" {
			settled[i] = 1
		}
	}
	staying, influence := stat.Mean(settled, nil), make([]float64, len(repeats))
	for i := range influence {
		influence[i] = delay[i] + (settled[i]-staying*shift[i]/rate)/rate
	}
	e.Mean = stat.Mean(delay, nil) + staying/rate
	// Skewed repeats often scatter too little by chance, so the trials' binomial variance is a floor.
	e.SE = max(stat.StdDev(influence, nil), staying*math.Sqrt(leastVariance)/(rate*rate)) / math.Sqrt(n)
	// The quantile is that for 96%, since stopping at the first precise estimate favours too small an error.
	factor := math.Exp(stats.Student(n-1, 0.04) * e.SE / e.Mean)
	e.Low, e.High = e.Mean/factor, e.Mean*factor
	for _, percent := range percentages {
		e.Quantiles[strconv.Itoa(percent)] = stat.Mean(delay, nil) + max(math.Log(staying/(1-float64(percent)/100)), 0)/rate
	}

	for _, t := range s.Thresholds {
		name := Name(t)
		share := rates[name] / rate
		for i, r := range repeats {
			if influence[i] = settled[i] * share; r[0].exit == name {
				influence[i] = 1
			}
			if shifts[name] != nil {
				influence[i] += staying * (shifts[name][i] - share*shift[i]) / rate
			}
		}
		e.Exits = append(e.Exits, shareFrom(name, influence, stages[name]))
	}
	return e
}

func (s *side) stages(reached []float64, duration float64) []Stage {
	stages := []Stage{{Level: s.height(s.basin), Chance: math.NaN(), Rate: math.NaN()}}
	for k, level := range s.levels {
		stage := Stage{Level: s.height(level), Chance: math.NaN(), Rate: reached[k] / duration}
		if k > 0 {
			stage.Chance = reached[k] / reached[k-1]
		}
		stages = append(stages, stage)
	}
	return stages
}

// shareFrom is the mean of samples, with an interval on the logit scale. Where
// sides were dropped as negligible, the interval leaves room for them.
func shareFrom(name string, samples []float64, stages []Stage) Exit {
	const room = ladderMargin * negligible
	share, sd := stat.MeanStdDev(samples, nil)
	switch {
	case share < 1e-9:
		return Exit{name, 0, 0, room, stages}
	case share > 1-1e-9:
		return Exit{name, 1, 1 - room, 1, stages}
	}
	n := float64(len(samples))
	factor := math.Exp(stats.Student(n-1, 0.05) * sd / math.Sqrt(n) / (share * (1 - share)))
	against := (1 - share) / share
	return Exit{name, share, 1 / (1 + against*factor), 1 / (1 + against/factor), stages}
}
