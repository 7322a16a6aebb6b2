// Package tipping finds where a simulator or a measured series tips, and how soon.
//
// [Run] brackets a jump in a model's behaviour, places short bursts of simulation
// about it, learns a stochastic equation from them, and checks that against fresh
// runs. [OfData] starts from series instead. [Learn] gives other kinds of model.
package tipping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/surrogate"
)

// Side is where the state that tips lives, seen from the jump.
type Side string

// The sides.
const (
	Below Side = "below" // it tips as the parameter rises
	Above Side = "above" // it tips as the parameter falls
)

// Limits on a budget, in runs of the setup's length.
const (
	MinBudget = 20
	MaxBudget = 1_000_000
)

// The default budget is the larger of these. Its waiting times are good to about 25%.
const defaultRuns, defaultSteps = 100, 200_000

// Settings say where to look. For a model only Parameter is required.
type Settings struct {
	Parameter string
	Range     model.Range // the default is the parameter's Search range
	At        []float64   // values at which to give waiting times
	// Side picks the state to follow. The default is the side on which runs survive,
	// else the state that is nearer to the model's own start.
	Side Side
	// Thresholds say what counts as an escape. The one that lies in the direction of
	// the jump is used. The default is the model's exit, else a point of no return.
	Thresholds []model.Stop
	// From, if it names the output that is followed, starts the clock there and not
	// at the stable state.
	From map[string]float64
	// Budget is the simulation to spend, in runs of the setup's length.
	Budget int
	// Structure, unless zero, is the structure seed of every run. Otherwise results are
	// for the average of many structures, such as graphs.
	Structure uint64

	Fit surrogate.SDESettings // its Within and Seed are filled in
}

// Result is what was found. Where the runs support no number, it holds none.
type Result struct {
	Parameter string      `json:"parameter_name"`
	Range     model.Range `json:"range"`
	Output    string      `json:"output"` // in whose units states are given
	// Jump is what the simulator was seen to do, without any learning; nil if nothing.
	Jump  *Jump                      `json:"jump"`
	Folds []continuation.Bifurcation `json:"folds"`
	// Why says why there is no fold, or no state, and what would help.
	Why     string          `json:"why,omitempty"`
	States  []State         `json:"states"`
	Escapes []escape.Escape `json:"escapes"`
	Check   *Check          `json:"check"`
	// Transit is the measured time from the edge of the learnt model to a threshold
	// beyond it. It is part of each waiting time.
	Transit float64 `json:"transit"`
	// Waiting is the waiting time along the parameter, up to the fold.
	Waiting  []Wait            `json:"waiting"`
	Fit      *surrogate.SDEFit `json:"fit"`
	Trials   []Trial           `json:"trials,omitempty"`        // of reduced models, by [Learn]
	Geometry *Geometry         `json:"diffusion_map,omitempty"` // by [Learn], if there is a vector
	Notes    []string          `json:"-"`

	Structure uint64 `json:"structure,omitzero"`
	Budget    int    `json:"budget,omitzero"`
	Bursts    int    `json:"bursts,omitzero"`
	Steps     int    `json:"steps_simulated,omitzero"`

	Learnt  *surrogate.Model     `json:"-"` // nil unless the equation can be trusted
	Diagram continuation.Diagram `json:"-"` // of the learnt equation
	Data    surrogate.Data       `json:"-"`
	Probes  []Probe              `json:"-"`

	straight *surrogate.SDE // the equation of the plain combination, if the coordinate is curved
}

// State is a steady state of the learnt equation, with its 95% interval.
type State struct {
	Parameter float64 `json:"parameter"`
	Value     float64 `json:"value"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Stable    bool    `json:"stable"`
	Growth    float64 `json:"growth"`  // of a small disturbance, per unit of time
	Support   float64 `json:"support"` // the share of resampled fits that have it
}

// Wait is one point of the curve of waiting times.
type Wait struct {
	Parameter float64 `json:"parameter"`
	Mean      float64 `json:"mean"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
}

// study is the work on one model.
type study struct {
	Settings
	runner *runner.Runner
	model  model.Description
	setup  model.Setup
	index  int // of the parameter

	budget int // in steps, as are the other lengths
	probe  int // of a run that tells whether a value is safe
	thin   int // between the samples that are kept
	// cut means that the budget is what memory allows. The search and the settling of
	// the families, whose samples are not kept, then come on top of it.
	cut   bool
	step  float64 // in the model's time
	spent atomic.Int64
	rng   *rand.Rand // for what is done in sequence
}

func newStudy(r *runner.Runner, setup model.Setup, settings Settings) (*study, error) {
	d := r.Describe()
	index, err := d.ParameterIndex(settings.Parameter)
	if err != nil {
		return nil, err
	}
	s := &study{Settings: settings, runner: r, model: d, setup: setup, index: index, rng: rand.New(rand.NewPCG(setup.Seed, 7))}
	if s.Range = cmp.Or(s.Range, d.Parameters[index].Search); !s.Range.Bounded() {
		return nil, fmt.Errorf("give the values of %s to search, from the lowest, as in --range %[1]s=lo:hi", s.Parameter)
	}
	if _, err := continuation.NewDiagram(d, setup, s.Parameter, s.Range); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	for _, t := range s.Thresholds {
		if !slices.Contains(s.setup.Outputs, t.Output) {
			s.setup.Outputs = append(slices.Clone(s.setup.Outputs), t.Output)
		}
	}
	s.Budget = cmp.Or(s.Budget, max(defaultRuns, min(defaultSteps/setup.Steps, 10*defaultRuns)))
	s.budget = s.Budget * setup.Steps
	s.probe = min(setup.Steps, max(s.budget/200, setup.BurnIn*3/2, 40))
	s.step, s.Fit.Seed = d.StepLength(setup.Values), setup.Seed
	return s, nil
}

func (s *study) check() error {
	switch {
	case s.Budget != 0 && (s.Budget < MinBudget || s.Budget > MaxBudget):
		return fmt.Errorf("the budget is %d runs; it must be from %d to %d", s.Budget, MinBudget, MaxBudget)
	case s.Side != "" && s.Side != Below && s.Side != Above:
		return suggest.Unknown("side", string(s.Side), []string{string(Below), string(Above)})
	case s.model.Deterministic:
		return fmt.Errorf("%s has no noise, so it has no waiting times to learn; \"brink continue\" finds its folds", s.model.Name)
	case s.Parameter == s.model.TimeStep:
		return fmt.Errorf("%s is the length of a step, which must stay the same across runs", s.Parameter)
	case s.Structure > model.MaxSeed:
		return fmt.Errorf("the structure seed is %d; it must be from 1 to %d", s.Structure, model.MaxSeed)
	}
	for _, p := range s.At {
		if !s.Range.Contains(p) {
			return fmt.Errorf("a waiting time is asked for at %s = %v, but the range is %v; widen it", s.Parameter, p, s.Range)
		}
	}
	return s.Settings.check(s.model.OutputNames())
}

// check tests what does not depend on the source.
func (s Settings) check(outputs []string) error {
	if len(s.At) > escape.MaxValues {
		return fmt.Errorf("%d parameter values were given, and the limit is %d", len(s.At), escape.MaxValues)
	}
	named := slices.Sorted(maps.Keys(s.From))
	for _, t := range s.Thresholds {
		if named = append(named, t.Output); t.Output != s.Thresholds[0].Output || math.IsNaN(t.Level-t.Level) {
			return errors.New("the thresholds must be finite, and all on one output")
		}
	}
	for _, name := range named {
		if !slices.Contains(outputs, name) {
			return suggest.Unknown("output", name, outputs)
		}
	}
	if len(slices.Compact(named)) > 1 {
		return errors.New("the start and the thresholds must all be on one output")
	}
	return nil
}

// namedOutput is the output that the settings speak of, if any.
func (s Settings) namedOutput() string {
	for name := range s.From {
		return name
	}
	for _, t := range s.Thresholds {
		return t.Output
	}
	return ""
}

// Run finds the tipping point of a model along one parameter, and the waiting
// times before it. Any stochastic model will do; one that can restart from a saved
// state gives much narrower intervals for the same budget.
func Run(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings) (*Result, error) {
	s, err := newStudy(r, setup, settings)
	if err != nil {
		return nil, err
	}
	res, near, err := s.gather(ctx)
	if err != nil || res.Why != "" {
		return res, err
	}
	defer func() { res.Steps = int(s.spent.Load()) }()
	if near == nil {
		err = res.describe(ctx, s.Settings, s.model.Name)
	} else {
		err = near.conclude(ctx, res)
	}
	if err != nil {
		return nil, err
	}
	s.stamp(res.Learnt)
	return res, nil
}

// gather makes the runs to learn from: about the jump if there is one, else over
// the whole range, and then with no sampler.
func (s *study) gather(ctx context.Context) (res *Result, near *sampler, err error) {
	res = newResult(s.Parameter, s.Range)
	res.Budget, res.Structure = s.Budget, s.Structure
	found, err := s.bracket(ctx, res)
	switch {
	case err != nil || res.Why != "":
	case found == nil:
		res.Data, err = s.survey(ctx, res.Output)
	default:
		near = newSampler(s, found)
		res.Data, err = near.sample(ctx)
		res.Why = near.lossProblem()
	}
	if err != nil {
		return nil, nil, err
	}
	res.Bursts, res.Steps = len(res.Data.Paths), int(s.spent.Load())
	return res, near, nil
}

func newResult(parameter string, over model.Range) *Result {
	return &Result{Parameter: parameter, Range: over, Folds: []continuation.Bifurcation{}, States: []State{}, Escapes: []escape.Escape{}}
}

// withdraw takes back every number that came from the equation.
func (res *Result) withdraw(why string) {
	res.Why, res.Learnt, res.Waiting = why, nil, nil
	res.Folds, res.States, res.Escapes = res.Folds[:0], res.States[:0], res.Escapes[:0]
}

// stamp records the point in parameter space for which a learnt model holds.
func (s *study) stamp(m *surrogate.Model) {
	if m != nil {
		m.Fixed = s.model.Named(s.setup.Values)
		delete(m.Fixed, s.Parameter)
	}
}

// request asks for a run at p that keeps its series.
func (s *study) request(p float64, steps int, structure uint64, rng *rand.Rand) model.Request {
	values := slices.Clone(s.setup.Values)
	values[s.index] = p
	return model.Request{
		Values: values, Seed: rng.Uint64N(model.MaxSeed + 1), Structure: cmp.Or(s.Structure, structure),
		Steps: max(1, min(steps, s.setup.LongestSteps())), Outputs: s.setup.Outputs, KeepSeries: true,
	}
}

// run makes a run and counts its steps. The cost of one that fails at once is a tenth
// of what was asked, so that no loop is endless.
func (s *study) run(ctx context.Context, req model.Request) (run model.Run, cost int, err error) {
	run, err = s.runner.Run(ctx, req)
	s.spent.Add(int64(run.Steps))
	return run, max(run.Steps, 1+req.Steps/10), err
}

func (s *study) left() int {
	if s.cut {
		return s.budget
	}
	return s.budget - int(s.spent.Load())
}
