package dsge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model/dsge/internal/solver"
)

// exactResidual is the size below which a guess counts as a solution already.
const exactResidual = 1e-10

// An anchor is a known steady state. Starting from it keeps nearby ones on its branch.
type anchor struct{ values, steady []float64 }

// fileAnchor is the steady state at the file's own values, or nil. Every request
// starts from the same one, so that answers do not depend on their order.
func (m *Model) fileAnchor(ctx context.Context) *anchor {
	m.anchorMu.Lock()
	defer m.anchorMu.Unlock()
	if !m.anchored {
		values := m.calibration.fileValues
		c := m.calibration.replay(values)
		// As in Dynare, each steady command starts from the answer of the one before.
		for _, stage := range m.calibration.earlier() {
			stage.start = c.start
			if steady, ok := fromGuess(ctx, m.equations.at(stage), c.start); ok {
				c.start = steady
			}
		}
		if steady, ok := fromGuess(ctx, m.equations.at(c), c.start); ok {
			m.anchor = &anchor{values, steady}
		}
		m.anchored = ctx.Err() == nil
	}
	return m.anchor
}

// findSteady sets p.steady, or returns why it cannot. If near is not nil, the
// answer is for a derivative: it is on that branch, and exact to rounding.
func (m *Model) findSteady(ctx context.Context, p *point, near *anchor) (failure string) {
	for i, v := range p.parameters {
		if math.IsNaN(v) && m.equations.usesParameter[i] {
			return fmt.Sprintf("the parameter %s is not a real number at these values", m.file.Parameters[i].Name)
		}
	}
	worst, _ := solver.Largest(p.statics.Residuals(p.start))
	if m.file.SteadyState != nil {
		return m.checkFormulas(ctx, p, worst, near != nil)
	}
	var ok bool
	if worst < exactResidual {
		if p.steady, ok = solver.Newton(ctx, p.statics, p.start); ok {
			return ""
		}
	}
	if near == nil {
		near = m.fileAnchor(ctx)
	}
	if near != nil {
		if p.steady, ok = m.follow(ctx, p, near); ok {
			return ""
		}
	}
	if p.steady, ok = fromGuess(ctx, p.statics, p.start); ok {
		return ""
	}
	if worst, _ := solver.Largest(p.statics.Residuals(p.steady)); worst < solver.Tolerance {
		return "the residuals fade as the search runs on, but it reaches no solution; a variable may be heading for 0 or infinity"
	}
	return "the search from the initval values ended with " + m.worstResidual(p, p.steady)
}

// checkFormulas accepts the answer of steady_state_model if it solves the model.
// Formulas with rounded numbers in them would spoil a derivative, so for one of
// those the answer is refined.
func (m *Model) checkFormulas(ctx context.Context, p *point, worst float64, refine bool) (failure string) {
	p.steady = p.start
	if size, i := solver.Largest(p.steady); math.IsInf(size, 0) {
		return fmt.Sprintf("steady_state_model gives %s no real, finite value", m.file.Variables[i].Name)
	}
	if worst < exactResidual || m.file.NoCheck {
		return ""
	}
	if refine {
		if steady, ok := solver.Newton(ctx, p.statics, p.start); ok {
			p.steady = steady
			return ""
		}
	}
	if worst < solver.Tolerance {
		return ""
	}
	return "steady_state_model leaves " + m.worstResidual(p, p.steady)
}

func (m *Model) worstResidual(p *point, x []float64) string {
	residuals := p.statics.Residuals(x)
	size, i := solver.Largest(residuals)
	equation := m.equations.static[i].describe(m.text)
	if math.IsInf(size, 0) {
		return "no finite value for " + equation
	}
	return fmt.Sprintf("a residual of %s in %s", words.Number(residuals[i]), equation)
}

func fromGuess(ctx context.Context, eq solver.Equations, guess []float64) (last []float64, found bool) {
	guesses := [][]float64{guess}
	// Variables that initval omits start at 0, where many equations have no value or slope.
	if slices.Contains(guess, 0) {
		guesses = append(guesses, slices.Clone(guess))
		for i, v := range guess {
			guesses[1][i] = cmp.Or(v, 0.5)
		}
	}
	least := math.Inf(1)
	last = guess
	for _, guess := range guesses {
		for _, search := range []func(context.Context, solver.Equations, []float64) ([]float64, bool){solver.Newton, solver.Search} {
			x, found := search(ctx, eq, guess)
			if found {
				return x, true
			}
			if worst, _ := solver.Largest(eq.Residuals(x)); worst < least {
				last, least = x, worst
			}
		}
	}
	return last, false
}

// follow carries a steady state from an anchor's values to those of p, in steps
// that shrink when one fails.
func (m *Model) follow(ctx context.Context, p *point, from *anchor) ([]float64, bool) {
	steady := from.steady
	change := floats.SubTo(make([]float64, len(p.values)), p.values, from.values)
	for done, step := 0.0, 1.0; step >= 1.0/32; {
		statics := p.statics
		if done+step < 1 {
			statics = m.equations.at(m.calibration.replay(floats.AddScaledTo(make([]float64, len(change)), from.values, done+step, change)))
		}
		next, ok := solver.Newton(ctx, statics, steady)
		if !ok {
			step /= 2
			continue
		}
		if steady, done = next, done+step; done >= 1 {
			return steady, true
		}
	}
	return nil, false
}
