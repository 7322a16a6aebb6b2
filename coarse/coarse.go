// Package coarse finds a model's branches of steady states and their folds: from
// its equations if it offers them, and otherwise from short runs alone.
//
// The equation-free method has three parts. A survey sweeps the parameter, which
// gives the stable branches and the places where the state jumps. A march crosses
// each jump in steps of one slow output, and finds at each level the parameter
// value at which that output does not drift, stable or not. Where the march turns
// back, bursts are added until the fold is known well enough.
package coarse

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// Method is how steady states are found.
type Method string

// The methods, in order of preference.
const (
	Equations Method = "equations" // solve the model's own equations
	Restart   Method = "restart"   // run bursts from saved states
	Lift      Method = "lift"      // run bursts from states built of coarse values
)

// Defaults and limits of the equation-free method.
const (
	DefaultTolerance = 0.002 // of the range's width
	DefaultBudget    = 8000
	MinBudget        = 128
	MaxBudget        = 1_000_000
	DefaultSystems   = 8
	MaxSystems       = 64
)

// Settings say where to look. Only Parameter and Range are required.
//
// The setup's Seeds is the number of systems to average over, in case the model
// draws a graph or anything else that stays fixed. Its Steps bound the wait for a run to settle.
type Settings struct {
	Parameter string      `json:"parameter"`
	Range     model.Range `json:"range"`
	Method    Method      `json:"method"` // empty means the first that the model allows
	// Tolerance is the half-width wanted of a fold's interval.
	Tolerance float64 `json:"tolerance,omitzero"`
	// Budget is the most bursts spent on narrowing the interval of one fold.
	Budget int `json:"budget,omitzero"`
}

// Result is a bifurcation diagram and the evidence for it.
type Result struct {
	continuation.Diagram
	Settings Settings `json:"continuation"` // with the defaults filled in
	// Resolved is false if a fold may have been missed. Notes then say why.
	Resolved bool     `json:"resolved"`
	Notes    []string `json:"-"`

	// The rest is for the equation-free methods.

	Estimates []Estimate `json:"estimates,omitempty"` // one for each fold
	Jumps     []Jump     `json:"jumps,omitempty"`
	// Simulated holds every value of the parameter that was run, which bursts can take beyond Range.
	Simulated model.Range `json:"simulated_range,omitzero"`
	Systems   int         `json:"systems,omitzero"` // zero if the model has no random structure
	Runs      int         `json:"run_count,omitzero"`
	Steps     int         `json:"step_count,omitzero"`
}

// Jump is a place where a slow sweep of the parameter left its branch. Noise
// makes that happen before the fold.
type Jump struct {
	From float64 `json:"from"` // the last value at which the state stayed
	To   float64 `json:"to"`   // the first at which it left
	// Outcome is how the run that left ended.
	Outcome model.Outcome `json:"outcome"`
}

// Continue draws the bifurcation diagram of the runner's model.
func Continue(ctx context.Context, r *runner.Runner, setup model.Setup, set Settings) (*Result, error) {
	d := r.Describe()
	diagram, err := continuation.NewDiagram(d, setup, set.Parameter, set.Range)
	if err != nil {
		return nil, err
	}
	if set, err = set.complete(r.Model(), setup); err != nil {
		return nil, err
	}
	res := &Result{Diagram: diagram, Settings: set, Resolved: true}
	if set.Method == Equations {
		err = res.solve(ctx, r.Model().(model.WithEquations), setup)
	} else {
		err = newAnalysis(r, setup, res).run(ctx)
	}
	if err != nil {
		return nil, err
	}
	return res, nil
}

// methods lists those that the model allows, the preferred one first.
func methods(m model.Model) (methods []Method) {
	if _, ok := m.(model.WithEquations); ok {
		methods = append(methods, Equations)
	}
	if m.Describe().Restarts {
		methods = append(methods, Restart)
	}
	if len(m.Describe().Lifts) > 0 {
		methods = append(methods, Lift)
	}
	return methods
}

func (s Settings) complete(m model.Model, setup model.Setup) (Settings, error) {
	allowed, name := methods(m), m.Describe().Name
	switch {
	case len(allowed) == 0:
		return s, fmt.Errorf("%s has no equations, and can neither restart from a saved state nor start from a coarse one; give it one of those abilities, or use \"brink tip\", which needs none", name)
	case s.Method != "" && !slices.Contains(allowed, s.Method):
		return s, fmt.Errorf("%s does not allow the method %q; choose from %q", name, s.Method, allowed)
	case !(s.Tolerance >= 0) || math.IsInf(s.Tolerance, 0):
		return s, fmt.Errorf("the tolerance is %v; it must be a positive number", s.Tolerance)
	case s.Budget != 0 && (s.Budget < MinBudget || s.Budget > MaxBudget):
		return s, fmt.Errorf("the budget is %d bursts; it must be from %d to %d", s.Budget, MinBudget, MaxBudget)
	case setup.Seeds > MaxSystems:
		return s, fmt.Errorf("the number of seeds is %d; here it counts systems, such as graphs, and must be at most %d", setup.Seeds, MaxSystems)
	}
	if s.Method = cmp.Or(s.Method, allowed[0]); s.Method != Equations {
		s.Tolerance = cmp.Or(s.Tolerance, DefaultTolerance*(s.Range.Max-s.Range.Min))
		s.Budget = cmp.Or(s.Budget, DefaultBudget)
	}
	return s, nil
}

func (res *Result) solve(ctx context.Context, m model.WithEquations, setup model.Setup) (err error) {
	if res.Diagram, err = continuation.OfModel(ctx, m, setup, res.Parameter, res.Range); err != nil {
		return err
	}
	for _, b := range res.Branches {
		for side, p := range []continuation.Steady{b.Points[0], b.Points[len(b.Points)-1]} {
			if end := b.Ends[side]; end == continuation.Stalled || end == continuation.TooLong {
				res.doubt("A branch could not be followed beyond %s = %.6g (%s); try a narrower range.", res.Parameter, p.Parameter, end)
			}
		}
	}
	return nil
}

func (res *Result) note(format string, args ...any) {
	res.Notes = append(res.Notes, fmt.Sprintf(format, args...))
}

// doubt notes why a fold may have been missed.
func (res *Result) doubt(format string, args ...any) {
	res.Resolved = false
	res.note(format, args...)
}

// analysis is one equation-free study.
type analysis struct {
	*Result
	runner *runner.Runner
	model  model.Description
	setup  model.Setup
	index  int         // of the parameter
	reach  model.Range // of the parameter in bursts

	recorded []string // the setup's outputs, then any others that lifting needs
	vectors  []string // that lifting needs
	rng      *rand.Rand
	seeds    int // handed out so far

	patience int // steps in which a run usually settles, and its noise averages out
	sheets   []*sheet
	spans    []model.Range // of each output, over the states seen
	loose    []bool        // for each output, whether it never settles
}

func newAnalysis(r *runner.Runner, setup model.Setup, res *Result) *analysis {
	d := r.Describe()
	a := &analysis{
		Result: res, runner: r, model: d, setup: setup, patience: setup.Steps,
		index:    slices.Index(d.ParameterNames(), res.Parameter),
		recorded: slices.Clone(setup.Outputs),
		rng:      rand.New(rand.NewPCG(setup.Seed, 0x636f61727365)),
	}
	a.Simulated = res.Range
	a.reach = widen(res.Range, d.Parameters[a.index].Valid())
	if res.Settings.Method == Lift {
		for _, name := range d.Lifts {
			if !slices.Contains(d.OutputNames(), name) {
				a.vectors = append(a.vectors, name)
			} else if !slices.Contains(a.recorded, name) {
				a.recorded = append(a.recorded, name)
			}
		}
	}
	return a
}

// widen adds twice a range's width to each side, since in a narrow range noise
// swamps the parameter's effect. It goes at most half way to zero or to a limit.
func widen(r, valid model.Range) model.Range {
	if r.Min >= 0 {
		valid.Min = max(valid.Min, 0)
	}
	if r.Max <= 0 {
		valid.Max = min(valid.Max, 0)
	}
	extra := 2 * (r.Max - r.Min)
	return model.Between(r.Min-min(extra, (r.Min-valid.Min)/2), r.Max+min(extra, (valid.Max-r.Max)/2))
}

func (a *analysis) run(ctx context.Context) error {
	if err := a.countSystems(ctx); err != nil {
		return err
	}
	if err := a.survey(ctx); err != nil {
		return err
	}
	var pieces []continuation.Curve
	for _, s := range a.sheets {
		pieces = append(pieces, a.curveOf(s))
		for _, e := range s.edges {
			if e == nil {
				continue
			}
			a.Jumps = append(a.Jumps, e.Jump)
			if e.crossed {
				continue
			}
			curve, err := a.cross(ctx, e)
			if err != nil {
				return err
			}
			pieces = append(pieces, curve)
		}
	}
	a.Branches = join(pieces)
	return nil
}

func (a *analysis) width() float64 { return a.Range.Max - a.Range.Min }

func clamp(x, lo, hi float64) float64 { return min(max(x, lo), hi) }

func last[T any](list []T) T { return list[len(list)-1] }
