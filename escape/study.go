package escape

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// The pilot runs choose the method and size it. They are not part of any
// estimate, which the choice would bias.
const (
	pilotRuns       = 16
	minPilotEscapes = 3
)

// study is the work at one point. Its times are in steps.
type study struct {
	Settings
	runner *runner.Runner
	model  model.Description
	setup  model.Setup

	precision  float64
	budgetRuns int
	budget     float64 // in steps
	pilotSteps int
	paths      int      // to keep as examples
	names      []string // of the thresholds
	spent      atomic.Int64
}

func newStudy(r *runner.Runner, setup model.Setup, settings Settings) *study {
	s := &study{Settings: settings, runner: r, model: r.Describe(), setup: setup, precision: cmp.Or(settings.Precision, DefaultPrecision)}
	for _, t := range s.Thresholds {
		s.names = append(s.names, Name(t))
	}
	finer := max(DefaultPrecision/s.precision, 1)
	s.budgetRuns = cmp.Or(settings.Budget, int(math.Round(DefaultBudget*finer*finer)))
	usual := max(s.model.Steps, 2*setup.BurnIn, 1)
	s.budget = float64(s.budgetRuns) * float64(usual)
	s.pilotSteps = s.runLength(min(2*float64(usual), s.budget/(4*pilotRuns)))
	return s
}

// runLength rounds steps to a length that a run may have.
func (s *study) runLength(steps float64) int {
	return int(max(min(math.Ceil(steps), float64(s.setup.LongestSteps())), 1))
}

func (s *study) left() float64 { return s.budget - float64(s.spent.Load()) }

// stream is an independent source of randomness, named by two numbers.
func (s *study) stream(purpose, n int) *rand.Rand {
	return rand.New(rand.NewPCG(s.setup.Seed<<8|uint64(purpose), (uint64(n)+1)*0x9e3779b97f4a7c15))
}

// The purposes of streams.
const (
	forPilot = iota
	forSurvey
	forLadders
	forRepeats
	forTwins
)

func drawSeeds(rng *rand.Rand, n int) []uint64 {
	seeds := make([]uint64, n)
	for i := range seeds {
		seeds[i] = drawSeed(rng)
	}
	return seeds
}

func drawSeed(rng *rand.Rand) uint64 { return rng.Uint64N(model.MaxSeed + 1) }

func (s *study) estimate(ctx context.Context) (Escape, error) {
	e, err := s.byBestMethod(ctx)
	if err != nil {
		return e, err
	}
	e.Start = Start{Kind: "model"}
	if len(s.From) > 0 {
		e.Start = Start{Kind: "lifted", Outputs: s.From}
	}
	e.Thresholds, e.Structure, e.Simulated = s.Thresholds, s.Structure, float64(s.spent.Load())
	e.toModelTime(s.model.StepLength(s.setup.Values))
	return e, nil
}

func (s *study) byBestMethod(ctx context.Context) (Escape, error) {
	switch {
	case s.Method == ForwardFlux:
		e, _, err := s.forwardFlux(ctx, nil)
		return e, err
	case s.model.Deterministic:
		return s.once(ctx)
	case s.Method == BruteForce && s.CutOff > 0 && s.setup.Seeds > 0:
		return s.bruteForce(ctx, math.Inf(1)) // nothing is left to choose
	}
	pilot, err := s.legs(ctx, drawSeeds(s.stream(forPilot, 0), pilotRuns), s.pilotSteps, surveyRuns)
	if err != nil {
		return Escape{}, err
	}
	var steps, escapes float64
	troubled := false // forward flux could not account for these runs
	for _, l := range pilot {
		steps += float64(l.steps)
		if l.exit != "" {
			escapes++
		}
		troubled = troubled || l.failure != "" || l.ended
	}
	if !slices.ContainsFunc(pilot, func(l leg) bool { return l.failure == "" }) {
		return Escape{}, fmt.Errorf("all %d trial runs failed (%s); \"brink simulate\" shows more", pilotRuns, pilot[0].failure)
	}
	guess := max(steps, 1) / escapes
	affordable := escapes >= minPilotEscapes && guess/(s.precision*s.precision) <= s.budget || escapes == pilotRuns
	if s.Method == BruteForce || affordable || troubled || !s.model.Restarts {
		return s.bruteForce(ctx, guess)
	}
	return s.fluxIfAtRest(ctx, guess, pilot[:surveyRuns])
}

// fluxIfAtRest falls back on brute force if the runs are still drifting.
func (s *study) fluxIfAtRest(ctx context.Context, guess float64, pilot []leg) (Escape, error) {
	structure := s.Structure
	if structure == 0 && s.model.Structure != "" {
		pilot = nil // each had a system of its own
	}
	flux, restless, err := s.forwardFlux(ctx, pilot)
	if !restless {
		return flux, err
	}
	s.Structure = structure
	e, err := s.bruteForce(ctx, guess)
	if !e.Resolved {
		e.Why += ". Runs were still drifting after the burn-in; if they come to rest later, a longer --burn-in would allow forward flux"
	}
	return e, err
}

func (e *Escape) toModelTime(step float64) {
	e.Interval = step
	for _, t := range []*float64{&e.Mean, &e.Low, &e.High, &e.SE, &e.CutOffTime, &e.Simulated} {
		*t *= step
	}
	for name := range e.Quantiles {
		e.Quantiles[name] *= step
	}
	for i := range e.Waits {
		e.Waits[i].Time *= step
	}
	for _, exit := range e.Exits {
		for i := range exit.Stages {
			exit.Stages[i].Rate /= step
		}
	}
}

// leg is one run, up to the first stopping rule that it met.
type leg struct {
	seed    uint64
	steps   int
	series  [][]float64 // by the setup's outputs
	state   []byte
	stopped bool   // by a rule other than the thresholds
	exit    string // the threshold met, or the outcome if ended
	ended   bool   // the modelled system came to an end
	failure string
	outside bool // the failure is that a learnt model left its data
}

func (l leg) cutOff() bool { return !l.stopped && l.exit == "" && l.failure == "" }

func (s *study) column(output string) int { return slices.Index(s.setup.Outputs, output) }

// request asks for a run from a saved state, or from the start if that is nil.
func (s *study) request(from []byte, seed uint64, steps int, rules ...model.Stop) model.Request {
	req := model.Request{
		Values: s.setup.Values, Seed: seed, Structure: s.Structure, Steps: steps, Outputs: s.setup.Outputs,
		Start: from, Stop: slices.Concat(s.Thresholds, rules), KeepSeries: true,
	}
	if from == nil && len(s.From) > 0 {
		req.Lift = &model.Coarse{Outputs: s.From}
	}
	return req
}

// read finds how a run ended. It goes by the series, since not every simulator
// can stop early, and one that cannot may fail after it has escaped.
func (s *study) read(req model.Request, run model.Run) leg {
	s.spent.Add(int64(run.Steps))
	l := leg{seed: req.Seed, steps: run.Steps, series: run.Series, state: run.State}
	first := -1
	for i, rule := range req.Stop {
		c := s.column(rule.Output)
		if c >= len(run.Series) {
			continue
		}
		if t := slices.IndexFunc(run.Series[c], rule.Met); t >= 0 && (first < 0 || t+1 < l.steps) {
			first, l.steps = i, t+1
		}
	}
	switch {
	case first >= len(s.Thresholds):
		l.stopped = true
	case first >= 0:
		l.exit = s.names[first]
	case run.Outcome.EndsSystem():
		l.exit, l.ended = string(run.Outcome), true
	case run.Outcome != model.OK:
		l.outside = run.Outcome == model.BeyondData
		l.failure = fmt.Sprintf("seed %d, %s: %s", req.Seed, run.Outcome, cmp.Or(run.Detail, "no cause given"))
	}
	return l
}

// remedy ends a message about failed runs. A learnt model that leaves its data is not
// broken, and gives its own advice.
func remedy(legs ...leg) string {
	if slices.ContainsFunc(legs, func(l leg) bool { return l.outside }) {
		return ""
	}
	return "; mend the simulator, or move the threshold nearer"
}

// legs makes a run from the start for each seed, and keeps the series of the first few.
func (s *study) legs(ctx context.Context, seeds []uint64, steps, kept int) ([]leg, error) {
	reqs := make([]model.Request, len(seeds))
	for i, seed := range seeds {
		reqs[i] = s.request(nil, seed, steps)
	}
	return runner.Map(ctx, s.runner, reqs, func(i int, run model.Run) leg {
		l := s.read(reqs[i], run)
		if i >= kept {
			l.series = nil
		}
		return l
	})
}

// values is an output over the leg.
func (s *study) values(l leg, output string) []float64 {
	if c := s.column(output); c < len(l.series) {
		return l.series[c][:min(l.steps, len(l.series[c]))]
	}
	return nil
}
