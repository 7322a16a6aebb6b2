package tipping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/manifold"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
)

// Trial is one reduced model, and how it fared.
type Trial struct {
	Kind surrogate.Kind `json:"kind"`
	Form surrogate.Form `json:"form"`
	// Folds carry a jackknife interval over the refits.
	Folds []continuation.Bifurcation `json:"folds"`
	// Why says why the model is not valid, and is empty if it is.
	Why       string           `json:"why,omitempty"`
	Relevance []surrogate.Term `json:"selection_frequency"`

	Model   *surrogate.Model     `json:"-"`
	Diagram continuation.Diagram `json:"-"`
}

// Geometry is what a diffusion map makes of the vectors in the data.
type Geometry struct {
	Eigenvalues []float64 `json:"eigenvalues"`
	Novelty     []float64 `json:"novelty"`
	Dimension   int       `json:"dimension"` // the number of parsimonious coordinates

	Map     *manifold.Map `json:"-"`
	Outputs []float64     `json:"-"` // the followed output at each of its points
}

// Learn is [Run] with a choice of the model to keep. A map or a field is learnt from
// the same bursts as the SDE, and kept only if it is valid: its refits and the SDE
// agree on the fold, and it has the stability that a fold implies. Given no kind, a
// model with a density gets the first of those two that is valid, and any other an SDE.
func Learn(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings, kind surrogate.Kind) (*Result, error) {
	reduced, err := settings.takeReduced(kind, mainVector(r.Describe()))
	if err != nil {
		return nil, err
	}
	res, err := Run(ctx, r, setup, settings)
	if err != nil {
		return nil, err
	}
	return res, res.reduce(ctx, reduced, setup.Seed, kind == "")
}

// LearnData is [OfData] with a choice of the model to keep, as in [Learn].
func LearnData(ctx context.Context, series *table.Series, source string, settings Settings, kind surrogate.Kind) (*Result, error) {
	reduced, err := settings.takeReduced(kind, model.Output{})
	if err != nil {
		return nil, err
	}
	if len(reduced) > 0 && settings.Parameter == "" {
		return nil, fmt.Errorf("a %s is validated along a parameter; name its column with --param", kind)
	}
	res, err := OfData(ctx, series, source, settings)
	if err != nil {
		return nil, err
	}
	return res, res.reduce(ctx, reduced, settings.Fit.Seed, false)
}

// takeReduced lists the reduced models to try, and takes the form from s if it is theirs.
func (s *Settings) takeReduced(kind surrogate.Kind, vector model.Output) ([]surrogate.ReducedSettings, error) {
	switch {
	case kind == "" && s.Fit.Form != "":
		return nil, errors.New("a form belongs to one kind of model; give --kind too")
	case kind == "" && vector.Over.Bounded():
		return []surrogate.ReducedSettings{{Kind: surrogate.KindMap}, {Kind: surrogate.KindField}}, nil
	case kind == "" || kind == surrogate.KindSDE:
		return nil, nil
	}
	reduced := surrogate.ReducedSettings{Kind: kind, Form: s.Fit.Form}
	s.Fit.Form = ""
	return []surrogate.ReducedSettings{reduced}, reduced.Check(vector)
}

// reduce puts the first valid reduced model in the SDE's place.
func (res *Result) reduce(ctx context.Context, tries []surrogate.ReducedSettings, seed uint64, orSDE bool) error {
	if res.Learnt == nil {
		return nil
	}
	if m, outputs, err := res.Data.DiffusionMap(); err == nil {
		res.Geometry = &Geometry{m.Eigenvalues, m.Novelty(), len(m.Parsimonious()), m, outputs}
	}
	for _, settings := range tries {
		settings.Within, settings.Seed = res.Fit.SDE.State, seed
		trial, err := res.Try(ctx, settings)
		if err != nil {
			return err
		}
		if res.Trials = append(res.Trials, trial); trial.Why == "" {
			res.Learnt, res.Folds, res.Diagram = trial.Model, trial.Folds, trial.Diagram
			return nil
		}
		res.Notes = append(res.Notes, fmt.Sprintf("The %s is not valid: %s.", trial.Kind, trial.Why))
	}
	if len(tries) > 0 && !orSDE {
		res.withdraw("the model that was learnt is not valid; try another kind or form, or a larger budget")
	}
	return nil
}

// Try learns a reduced model from the data of a result whose Learnt model is an SDE,
// and validates it.
func (res *Result) Try(ctx context.Context, settings surrogate.ReducedSettings) (Trial, error) {
	trial := Trial{Kind: settings.Kind, Form: settings.Form, Folds: []continuation.Bifurcation{}}
	fit, err := surrogate.LearnReduced(ctx, res.Data, settings)
	if errors.Is(err, surrogate.ErrTooFewData) {
		trial.Why = err.Error()
		return trial, nil
	} else if err != nil {
		return trial, err
	}
	m := *res.Learnt
	m.SDE, m.Coordinate, m.Terms, m.Outputs, m.Start = nil, "", nil, res.Data.Outputs, fit.StateNear(m.Start[0])
	var diagrams []continuation.Diagram
	for _, reduced := range append(fit.Refits, fit.Model) {
		m.Reduced = reduced
		diagram, err := continuation.OfModel(ctx, &m, m.Describe().Setup(), m.Parameter, m.Range())
		if err != nil && !errors.Is(err, continuation.ErrNoSteadyState) {
			return trial, err
		}
		diagrams = append(diagrams, diagram)
	}
	trial.Model, trial.Form, trial.Relevance, trial.Diagram = &m, fit.Model.Form, fit.Relevance, diagrams[len(fit.Refits)]
	trial.Why = trial.validate(diagrams[:len(fit.Refits)], res.Folds)
	return trial, nil
}

// validate fills in the folds' intervals, and says what is wrong, if anything.
func (t *Trial) validate(refits []continuation.Diagram, ofSDE []continuation.Bifurcation) string {
	if !slices.ContainsFunc(t.Diagram.Branches, func(c continuation.Curve) bool {
		return slices.ContainsFunc(c.Points, func(p continuation.Steady) bool { return p.Stable })
	}) {
		return "it has no stable branch"
	}
	if len(t.Diagram.Folds) != len(ofSDE) {
		return fmt.Sprintf("it has %d folds where the SDE has %d", len(t.Diagram.Folds), len(ofSDE))
	}
	nearest := func(folds []continuation.Bifurcation, p float64) continuation.Bifurcation {
		return slices.MinFunc(folds, func(a, b continuation.Bifurcation) int {
			return cmp.Compare(math.Abs(a.Parameter-p), math.Abs(b.Parameter-p))
		})
	}
	var why string
	for _, f := range t.Diagram.Folds {
		var places []float64
		for _, d := range refits {
			if len(d.Folds) == 0 {
				return "some of its refits have no fold"
			}
			places = append(places, nearest(d.Folds, f.Parameter).Parameter)
		}
		n := float64(len(places))
		half := stats.Student(n-1, 0.05) * math.Sqrt(n-1) * stat.PopStdDev(places, nil)
		// Leaving out part of the state biases a fold, so the interval takes in the SDE's estimate too.
		other := nearest(ofSDE, f.Parameter)
		f.Low, f.High = min(f.Parameter-half, other.Low), max(f.Parameter+half, other.High)
		if t.Folds = append(t.Folds, f); f.High-f.Low > max(3*(other.High-other.Low), (t.Diagram.Range.Max-t.Diagram.Range.Min)/3) {
			why = "its refits and the SDE disagree on the fold"
		}
	}
	if len(t.Diagram.Others) > 0 {
		return "its stability changes away from any fold"
	}
	return why
}
