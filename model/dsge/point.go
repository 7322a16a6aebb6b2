package dsge

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/solver"
)

// The outcomes of values at which a model has no unique stable solution. Any
// other failure, such as a derivative that does not exist, is [model.NoSolution].
const (
	Indeterminate    model.Outcome = "indeterminate"
	NoStableSolution model.Outcome = "no stable solution"
	RankFailure      model.Outcome = "rank failure"
	NoSteadyState    model.Outcome = "no steady state"
)

// Determinate names the regime of runs that have a unique stable solution.
const Determinate = "determinate"

// point is the model solved, as far as it can be, at one set of base values.
type point struct {
	values []float64
	calibrated
	statics *statics

	outcome model.Outcome
	detail  string

	steady       []float64        // nil if there is none
	coefficients []float64        // of the linearised equations
	rule         *solver.Solution // complete only if the outcome is OK
	factor       *mat.Dense       // takes independent unit shocks to the model's
}

func (p *point) fail(outcome model.Outcome, format string, args ...any) *point {
	p.outcome, p.detail = outcome, fmt.Sprintf(format, args...)
	return p
}

// solveAt finds the steady state and the first-order solution. Its answer means
// nothing once ctx has ended. For near, see [Model.findSteady].
func (m *Model) solveAt(ctx context.Context, values []float64, near *anchor) *point {
	p := m.lineariseAt(ctx, values, near)
	if p.outcome != model.OK {
		return p
	}
	var err error
	if p.rule, err = m.equations.layout.Solve(p.coefficients); err != nil {
		return p.failRoots(err)
	}
	return p
}

// lineariseAt is [Model.solveAt] without the rule.
func (m *Model) lineariseAt(ctx context.Context, values []float64, near *anchor) *point {
	p := &point{values: values, calibrated: m.calibration.replay(values), outcome: model.OK}
	p.statics = m.equations.at(p.calibrated)
	if failure := m.findSteady(ctx, p, near); failure != "" {
		p.steady = nil
		return p.fail(NoSteadyState, "%s", failure)
	}
	p.coefficients = p.statics.linearise(p.steady)
	if size, i := solver.Largest(p.coefficients); math.IsInf(size, 0) {
		return p.fail(model.NoSolution, "%s has no finite derivative at the steady state", m.equations.dynamic[m.equations.uses[i].Equation].describe(m.text))
	}
	if size, i := solver.Largest(p.sizes); math.IsInf(size, 0) {
		return p.fail(model.NoSolution, "the shock %s has no real, finite standard deviation", m.file.Shocks[i].Name)
	}
	var ok bool
	if p.factor, ok = solver.Factor(p.correlation); !ok {
		return p.fail(model.NoSolution, "the shocks' covariances are too large for their variances")
	}
	for i, size := range p.sizes {
		floats.Scale(size, p.factor.RawRowView(i))
	}
	return p
}

func (p *point) failRoots(err error) *point {
	count := fmt.Sprintf("%s for %s", words.Count(p.rule.Stable, "stable root"), words.Count(len(p.rule.States), "state"))
	switch {
	case errors.Is(err, solver.ErrIndeterminate):
		return p.fail(Indeterminate, "%s, so many paths are stable", count)
	case errors.Is(err, solver.ErrExplosive):
		return p.fail(NoStableSolution, "%s, so paths explode", count)
	case errors.Is(err, solver.ErrRank), errors.Is(err, solver.ErrSingular):
		return p.fail(RankFailure, "%v", err)
	}
	return p.fail(model.NoSolution, "%v", err)
}

func (p *point) moments() (*solver.Moments, error) {
	process, err := p.rule.Process(p.factor)
	if err != nil {
		return nil, err
	}
	return process.Moments()
}

func (m *Model) checkValues(values []float64) error {
	return m.description.CheckRequest(model.Request{Values: values, Steps: 1})
}
