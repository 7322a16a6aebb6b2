package escape

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/model"
)

const (
	maxPaths     = 12
	maxPathSteps = 5_000_000 // in the paths kept at one value, besides the first
	minBruteRuns = 20
	// maxFailedShare of the runs may be left out. Failures are likelier in long
	// runs, so more would bias the mean.
	maxFailedShare = 0.02
)

// bruteForce times independent runs. The pilot's guess at the mean only sizes them.
func (s *study) bruteForce(ctx context.Context, guess float64) (Escape, error) {
	cutOff, runs := s.planRuns(guess)
	var legs []leg
	for before := s.left(); len(legs) < runs; {
		batch := runs - len(legs)
		if s.setup.Seeds == 0 {
			// A quarter of what the budget seems to afford shows what the rest will cost.
			if len(legs) == 0 {
				batch = max(int(min(float64(runs), before/min(guess, float64(cutOff)))/4), minBruteRuns)
			} else if batch = int(min(float64(batch), s.left()/(before-s.left()+1)*float64(len(legs)))); batch < 1 {
				break
			}
		}
		seeds := make([]uint64, batch)
		for i := range seeds {
			seeds[i] = model.ReplicateSeed(s.setup.Seed, len(legs)+i)
		}
		more, err := s.legs(ctx, seeds, cutOff, min(s.paths, 1+maxPathSteps/cutOff)-len(legs))
		if err != nil {
			return Escape{}, err
		}
		legs = append(legs, more...)
	}
	e := s.tabulate(legs, cutOff)
	e.estimateMean()
	refuseNoWait(&e, legs)
	if float64(e.Failed) > maxFailedShare*float64(e.Runs) {
		e.Low = 0
		e.unresolved("%d of %d runs failed before they escaped (%s)%s", e.Failed, e.Runs, e.Failure, remedy(legs...))
	}
	return e, nil
}

// planRuns chooses the length of a run and their number.
func (s *study) planRuns(guess float64) (cutOff, runs int) {
	reach := 20.0
	if s.model.External && !s.model.Restarts {
		reach = 4 // such a simulator may take every step, even after it has escaped
	}
	cutOff = cmp.Or(s.CutOff, s.runLength(min(max(reach*guess, 100), s.budget/minBruteRuns)))
	escapesPerRun := max(-math.Expm1(-float64(cutOff)/guess), 0.01)
	needed := 1 / (s.precision * s.precision * escapesPerRun) // for an exponential law
	if s.Precision == 0 {
		// Cheap runs are worth more of, to show the distribution.
		needed = min(max(s.budget/4/min(guess, float64(cutOff)), needed), 4*needed)
	}
	return cutOff, cmp.Or(s.setup.Seeds, int(min(max(math.Round(needed), minBruteRuns), model.MaxSeeds)))
}

// once times the only run that a deterministic model has.
func (s *study) once(ctx context.Context) (Escape, error) {
	cutOff := cmp.Or(s.CutOff, 10*s.pilotSteps)
	legs, err := s.legs(ctx, []uint64{s.setup.Seed}, s.runLength(float64(cutOff)), s.paths)
	if err != nil {
		return Escape{}, err
	}
	e, t := s.tabulate(legs, cutOff), float64(legs[0].steps)
	e.Mean, e.Low, e.High, e.Resolved = t, t, t, true
	switch {
	case e.Failed > 0:
		e.unresolved("the run failed (%s)", e.Failure)
	case e.CutOff > 0:
		e.unresolved("the model has no noise, and its one run did not escape; it may never, or --steps may be too small")
	default:
		for i, exit := range e.Exits {
			e.Exits[i].Low, e.Exits[i].High = exit.Share, exit.Share
		}
		refuseNoWait(&e, legs)
	}
	return e, nil
}

// refuseNoWait withdraws an estimate if every run met a threshold at the first test.
func refuseNoWait(e *Escape, legs []leg) {
	if !slices.ContainsFunc(legs, func(l leg) bool { return l.steps > 1 || l.exit == "" || l.ended }) {
		e.Low = 0
		e.unresolved("every run met %s at its first step, so the start is already past it or within a step; check the threshold's side, or give another start with --from", legs[0].exit)
	}
}

// tabulate fills in everything but the mean.
func (s *study) tabulate(legs []leg, cutOff int) Escape {
	e := Escape{Method: BruteForce, Runs: len(legs), CutOffTime: float64(cutOff), Quantiles: map[string]float64{}}
	names, outputs := slices.Clone(s.names), map[string]string{}
	for i, t := range s.Thresholds {
		outputs[names[i]] = t.Output
	}
	counts := map[string]int{}
	for _, l := range legs {
		e.Waits = append(e.Waits, Wait{Seed: l.seed, Time: float64(l.steps), Exit: l.exit, Failed: l.failure != ""})
		switch {
		case l.failure != "":
			e.Failed, e.Failure = e.Failed+1, cmp.Or(e.Failure, l.failure)
			continue
		case l.exit == "":
			e.CutOff++
		case !slices.Contains(names, l.exit):
			names = append(names, l.exit)
		}
		counts[l.exit]++
		output := cmp.Or(outputs[l.exit], s.setup.Outputs[0])
		if values := s.values(l, output); len(values) > 0 {
			e.Paths = append(e.Paths, Path{Output: output, Exit: l.exit, Values: values})
		}
	}
	escapes := e.Runs - e.Failed - e.CutOff
	for _, name := range names {
		low, high := binomialInterval(counts[name], escapes)
		e.Exits = append(e.Exits, Exit{Name: name, Share: float64(counts[name]) / float64(escapes), Low: low, High: high})
	}
	curve := Survival(e.Waits)
	for _, percent := range Percentages {
		t := math.NaN()
		if i := slices.IndexFunc(curve, func(p SurvivalPoint) bool { return p.Share <= 1-float64(percent)/100+1e-9 }); i >= 0 {
			t = curve[i].Time
		}
		e.Quantiles[strconv.Itoa(percent)] = t
	}
	return e
}
