// Package escape measures how long a model takes to reach a threshold.
//
// Brute force times independent runs and counts those that are cut off. Where
// that would be too slow and the model can restart, forward flux sampling (Allen,
// Warren and ten Wolde 2005) splits the way out into likely stages.
package escape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// Method is a way to estimate waiting times.
type Method string

// The methods.
const (
	Auto        Method = "auto"
	BruteForce  Method = "brute"
	ForwardFlux Method = "flux"
)

// Defaults and limits of the settings.
const (
	DefaultPrecision = 0.1
	DefaultBudget    = 1000
	MinPrecision     = 0.001
	MaxBudget        = 1_000_000_000
	MaxValues        = 1000
	Illustrated      = 8 // the first values, whose escapes keep example paths
)

// Settings say what counts as an escape and how hard to look. Zero values give defaults.
type Settings struct {
	// Thresholds end a run; the first one met is its exit. The default is the model's Exits.
	Thresholds []model.Stop
	// From gives coarse values to start from, in place of the model's own start.
	From map[string]float64

	// Parameter takes each value of At in turn. Without At it only labels the result.
	Parameter string
	At        []float64

	Method Method
	// Precision is the standard error to aim for, as a share of the mean.
	Precision float64
	// Budget is the simulation to spend on each value, in runs of the model's usual
	// length. The default grows to suit a finer Precision.
	Budget int
	// CutOff is the length of a brute-force run, in steps.
	CutOff int
	// Structure, unless zero, is the structure seed of every run.
	Structure uint64
}

// Result holds the waiting times at each value of one parameter.
type Result struct {
	Parameter string   `json:"parameter_name"`
	Escapes   []Escape `json:"escapes"`
	Precision float64  `json:"precision"`
	Budget    int      `json:"budget"`

	Setup model.Setup `json:"-"` // with the outputs that the thresholds read
}

// Escape is the waiting time at one point, in the model's unit of time.
type Escape struct {
	Parameter float64 `json:"parameter"`
	// Low and High are a 95% interval. If the mean is not resolved it is NaN, High is
	// infinite, and Low still holds.
	Mean     float64 `json:"mean"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	SE       float64 `json:"se"`
	Resolved bool    `json:"resolved"`
	Why      string  `json:"why,omitempty"` // it is not resolved, and what would help

	Method     Method             `json:"method"`
	Start      Start              `json:"start"`
	Thresholds []model.Stop       `json:"thresholds"`
	Interval   float64            `json:"tested_every"`       // the time between tests of the thresholds
	Structure  uint64             `json:"structure,omitzero"` // the seed that all runs shared
	Exits      []Exit             `json:"exits"`
	Quantiles  map[string]float64 `json:"quantiles"` // by percentage; NaN beyond the cut-off

	Runs       int     `json:"runs"`    // by forward flux, its independent repeats
	CutOff     int     `json:"cut_off"` // runs or trials that reached CutOffTime
	CutOffTime float64 `json:"cut_off_time"`
	Failed     int     `json:"failed"`
	Failure    string  `json:"failure,omitempty"` // the first one's cause
	Simulated  float64 `json:"simulated"`         // time in all runs, trial runs included

	Waits []Wait `json:"-"` // by brute force, one for each run
	Paths []Path `json:"-"` // a few examples
}

// Start is where the clock starts.
type Start struct {
	Kind    string             `json:"kind"` // "model" for its own start, or "lifted"
	Outputs map[string]float64 `json:"outputs,omitempty"`
}

// Exit is one way out: a threshold, or an outcome that ends the modelled system.
type Exit struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"` // of the escapes
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Stages are forward flux's levels on the way to this exit.
	Stages []Stage `json:"stages,omitempty"`
}

// Stage is one level of forward flux sampling.
type Stage struct {
	Level float64 `json:"level"`
	// Chance is that of reaching the level from the one before, without returning
	// to the basin. It is NaN for the basin's edge and the level next to it.
	Chance float64 `json:"chance"`
	Rate   float64 `json:"rate"` // of excursions that reach the level, per unit of time
}

// Wait is how one brute-force run ended.
type Wait struct {
	Seed   uint64
	Time   float64
	Exit   string // empty if the run was cut off or failed
	Failed bool
}

// Path is a threshold's output at each step of a run, or of a successful excursion.
type Path struct {
	Output, Exit string
	Values       []float64
}

// Percentages are the quantiles that a result gives.
var Percentages = []int{5, 25, 50, 75, 95}

// Name spells a threshold as in "mean ≥ 0.3".
func Name(s model.Stop) string {
	if s.Below {
		return fmt.Sprintf("%s ≤ %v", s.Output, s.Level)
	}
	return fmt.Sprintf("%s ≥ %v", s.Output, s.Level)
}

// Run estimates the waiting time at each value of the parameter. The setup's Seeds,
// unless zero, is the number of brute-force runs or of repeats of forward flux.
func Run(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings) (*Result, error) {
	d := r.Describe()
	if err := d.Check(setup); err != nil {
		return nil, err
	}
	if len(settings.Thresholds) == 0 {
		settings.Thresholds = d.Exits
	}
	if len(settings.Thresholds) == 0 {
		return nil, fmt.Errorf("%s does not say what counts as an escape; give a threshold, as in --threshold '%s>1'. \"brink simulate\" shows the usual values", d.Name, setup.Outputs[0])
	}
	if err := settings.check(d); err != nil {
		return nil, err
	}
	setup.Outputs = nil
	for _, t := range settings.Thresholds {
		if !slices.Contains(setup.Outputs, t.Output) {
			setup.Outputs = append(setup.Outputs, t.Output)
		}
	}
	name, points, err := settings.points(d, setup)
	if err != nil {
		return nil, err
	}
	res := &Result{Parameter: name, Setup: setup}
	const perWait, perRequest = 6, 60 // 8-byte words
	if err := memory.Check(setup.Seeds*(perWait*len(points)+perRequest), "these waits", "seeds or values"); err != nil {
		return nil, err
	}
	for i, point := range points {
		s := newStudy(r, point, settings)
		if i < Illustrated {
			s.paths = maxPaths
		}
		e, err := s.estimate(ctx)
		if err != nil {
			return nil, err
		}
		e.Parameter = d.Named(point.Values)[name]
		res.Escapes, res.Precision, res.Budget = append(res.Escapes, e), s.precision, s.budgetRuns
	}
	return res, nil
}

func (s Settings) check(d model.Description) error {
	switch method := cmp.Or(s.Method, Auto); {
	case method != Auto && method != BruteForce && method != ForwardFlux:
		return suggest.Unknown("method", string(method), []string{string(Auto), string(BruteForce), string(ForwardFlux)})
	case method == ForwardFlux && (!d.Restarts || d.Deterministic):
		return fmt.Errorf("forward flux needs a random model that can restart from a saved state, and %s is not one; use --method brute", d.Name)
	case s.Precision != 0 && !(s.Precision >= MinPrecision && s.Precision <= 0.5):
		return fmt.Errorf("the precision is %v; it is the standard error as a share of the mean, from %v to 0.5", s.Precision, MinPrecision)
	case s.Budget < 0 || s.Budget > MaxBudget:
		return fmt.Errorf("the budget is %d runs; it must be from 1 to %d", s.Budget, MaxBudget)
	case s.Structure > model.MaxSeed:
		return fmt.Errorf("the structure seed is %d; it must be from 1 to %d", s.Structure, model.MaxSeed)
	case len(s.At) > MaxValues:
		return fmt.Errorf("%d parameter values were given, and the limit is %d", len(s.At), MaxValues)
	}
	for i, t := range s.Thresholds {
		if _, err := d.OutputIndex(t.Output); err != nil {
			return err
		}
		if !stats.Finite(t.Level) {
			return fmt.Errorf("the threshold %s is not finite", Name(t))
		}
		for _, other := range s.Thresholds[:i] {
			if other.Output == t.Output && (other.Met(t.Level) || t.Met(other.Level)) {
				return fmt.Errorf("the thresholds %s and %s overlap; give at most one above the start and one below it", Name(other), Name(t))
			}
		}
	}
	return nil
}

// points gives the name of the parameter that labels the escapes, and a setup for each.
func (s Settings) points(d model.Description, setup model.Setup) (string, []model.Setup, error) {
	if s.Parameter == "" {
		if len(s.At) > 0 {
			return "", nil, errors.New("values were given without their parameter; name it with --param")
		}
		return changedParameter(d, setup.Values), []model.Setup{setup}, nil
	}
	if _, err := d.ParameterIndex(s.Parameter); err != nil || len(s.At) == 0 {
		return s.Parameter, []model.Setup{setup}, err
	}
	points := slices.Repeat([]model.Setup{setup}, len(s.At))
	for i, v := range s.At {
		if err := d.Set(&points[i], s.Parameter, v); err != nil {
			return "", nil, err
		}
	}
	return s.Parameter, points, nil
}

// changedParameter is the first free parameter that is off its default, else the first of all.
func changedParameter(d model.Description, values []float64) string {
	for i, p := range d.Parameters {
		if !p.Fixed && values[i] != p.Value {
			return p.Name
		}
	}
	if len(d.Parameters) == 0 {
		return ""
	}
	return d.Parameters[0].Name
}

// unresolved withdraws the mean, and keeps the lower bound.
func (e *Escape) unresolved(format string, args ...any) {
	e.Mean, e.SE, e.High = math.NaN(), math.NaN(), math.Inf(1)
	e.Resolved, e.Why = false, fmt.Sprintf(format, args...)
}

// Facing turns a threshold to face away from the start, which it finds by one step.
func Facing(ctx context.Context, r *runner.Runner, setup model.Setup, from map[string]float64, t model.Stop) (model.Stop, error) {
	setup.Outputs = []string{t.Output}
	s := newStudy(r, setup, Settings{From: from})
	legs, err := s.legs(ctx, []uint64{setup.Seed}, 1, 1)
	if err != nil {
		return t, err
	}
	first := s.values(legs[0], t.Output)
	if len(first) == 0 || first[0] == t.Level {
		return t, fmt.Errorf("cannot tell on which side of %s = %v the runs start; write the threshold with > or <", t.Output, t.Level)
	}
	t.Below = first[0] > t.Level
	return t, nil
}
