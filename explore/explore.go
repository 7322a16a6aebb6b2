// Package explore searches a model's parameters for its regimes.
package explore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// Method is a way to choose the points to run.
type Method string

// The methods.
const (
	Guided Method = "guided" // learns from its runs, and seeks behaviour it has not seen
	Walk   Method = "walk"   // follows stiff directions, after Naumann-Woleske et al. (2021)
	LHS    Method = "lhs"    // a Latin hypercube
	Sobol  Method = "sobol"  // a scrambled Sobol sequence
	Data   Method = "data"   // runs that were made elsewhere
)

// Defaults and limits of a search.
const (
	DefaultBudget = 400
	DefaultBatch  = 4
	MaxBudget     = 1_000_000
)

// Settings adjust a search. The zero value is a guided search of the model's own box.
type Settings struct {
	Method Method       `json:"method"`
	Space  space.Choice `json:"-"`
	// Budget is the most runs to make. A walk has none by default.
	Budget int `json:"budget,omitzero"`
	// Batch is the least number of runs that a guided search asks for at once.
	// Batches grow as the search goes on.
	Batch int          `json:"batch,omitzero"`
	Walk  WalkSettings `json:"walk,omitzero"`
}

// Result is the runs of a search and the regimes among them.
type Result struct {
	Settings
	Axes    []space.Axis `json:"axes"`
	Regimes []Regime     `json:"regimes"` // the commonest first
	// Home is the regime at the user's own values, if they were run.
	Home string `json:"home,omitempty"`
	// Stiff holds the directions that matter across the whole box, by regression
	// on the runs, when there are enough.
	Stiff *sloppy.Spectrum `json:"stiff,omitempty"`
	Walks []Trail          `json:"walks,omitempty"`
	// SearchRuns is how many of Runs were the search. Those after them measured
	// the distance to each regime.
	SearchRuns int                  `json:"search_runs"`
	Runs       []regime.Observation `json:"runs"` // in the order asked for

	Set         *regime.Set `json:"-"` // which places further runs in these regimes
	Setup       model.Setup `json:"-"` // with defaults filled in
	Coordinates [][]float64 `json:"-"` // of each run, along Axes
}

// Regime is a regime, and where it lies.
type Regime struct {
	regime.Regime
	// Command repeats the example run. The command line fills it in.
	Command string   `json:"command,omitempty"`
	Drivers []Driver `json:"drivers"`
	Nearest *Nearest `json:"nearest,omitempty"`

	Sketches []behaviour.Sketch `json:"-"` // of the example run's first few outputs
}

// Run searches for the regimes about setup.Values. With several seeds, each point
// is run once with each.
func Run(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings) (*Result, error) {
	settings.Method = cmp.Or(settings.Method, Guided)
	if settings.Method != Walk {
		settings.Budget, setup.Seeds = cmp.Or(settings.Budget, DefaultBudget), cmp.Or(setup.Seeds, 1)
		if r.Describe().Deterministic {
			setup.Seeds = min(setup.Seeds, 1) // more would only repeat a run
		}
	}
	if settings.Method == Guided {
		settings.Batch = cmp.Or(settings.Batch, DefaultBatch)
	}
	if err := cmp.Or(r.Describe().Check(setup), settings.check(setup)); err != nil {
		return nil, err
	}
	s, err := newSearch(r, setup, settings)
	if err == nil && settings.Method != Walk { // which works out its own cost
		err = s.reserve(settings.Budget)
	}
	if err != nil {
		return nil, err
	}
	switch settings.Method {
	case Guided:
		err = s.guide(ctx)
	case Walk:
		err = s.walk(ctx)
	default:
		err = s.fill(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.result(), nil
}

func (s Settings) check(setup model.Setup) error {
	switch {
	case s.Method != Guided && s.Method != Walk && s.Method != LHS && s.Method != Sobol:
		return suggest.Unknown("method", string(s.Method), []string{string(Guided), string(Walk), string(LHS), string(Sobol)})
	case s.Budget < 0 || s.Budget > MaxBudget:
		return fmt.Errorf("the budget is %d runs; it must be from 1 to %d", s.Budget, MaxBudget)
	case s.Budget > 0 && s.Budget < setup.Seeds:
		return fmt.Errorf("a budget of %d runs does not cover one point with %d seeds; raise it or use fewer seeds", s.Budget, setup.Seeds)
	case s.Batch < 0 || s.Batch > MaxBudget:
		return fmt.Errorf("the batch is %d runs; it must be from 1 to %d", s.Batch, MaxBudget)
	}
	return nil
}
