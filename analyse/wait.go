package analyse

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

const (
	settlingLegs = 4    // runs that lead a system from the user's values to another place
	shortOfJump  = 0.02 // of the way back to the user's values
)

// timeEscapes counts waits on the simulator itself, for a jump whose learnt equation
// gave none: at the jump, a little before it, and at the user's values. The clock
// starts in a state that was led there, since a fresh start may never find it.
func (c *chain) timeEscapes(ctx context.Context, r *runner.Runner, setup model.Setup) error {
	jump, name := c.Tip.Jump, c.Tip.Parameter
	if jump == nil || !c.model.Restarts || c.Tip.Check != nil && c.Tip.Check.Passed {
		return nil
	}
	b, thresholds := c.Boundary, c.model.Exits
	if halfway := (b.Before.Mean + b.After.Mean) / 2; !math.IsNaN(halfway) {
		thresholds = []model.Stop{{Output: b.Output, Level: halfway, Below: halfway < b.Before.Mean}}
	}
	if len(thresholds) == 0 || math.Abs(b.After.Mean-b.Before.Mean) < 4*b.Before.SD {
		return nil // no level tells the two states apart
	}
	here := b.Line.Reading(0)
	before := jump.Safe + shortOfJump*(here-jump.Safe)
	settings := escape.Settings{
		Parameter:  name,
		Thresholds: thresholds,
		Method:     escape.BruteForce,
		Budget:     max(c.Shares[Tip]/6, 1),
		Structure:  setup.Seed + 1,
	}
	for _, at := range []struct{ settle, wait float64 }{{before, jump.Tipped}, {before, before}, {here, here}} {
		state, err := settle(ctx, r, setup, settings, here, at.settle)
		if err != nil {
			return err
		}
		if state == nil {
			continue
		}
		settings.At = []float64{at.wait}
		found, err := escape.Run(ctx, runner.New(settled{r, state}, runner.Options{Jobs: r.Jobs()}), setup, settings)
		if err != nil {
			return err
		}
		found.Escapes[0].Start.Kind = "settled"
		if c.Waits == nil {
			c.Waits = found
		} else {
			c.Waits.Escapes = append(c.Waits.Escapes, found.Escapes...)
		}
	}
	return nil
}

// settle leads a system from one value of the parameter to another, and returns its
// state. A leg in which it tips is tried again, up to a few times; then it returns nil.
func settle(ctx context.Context, r *runner.Runner, setup model.Setup, settings escape.Settings, from, to float64) ([]byte, error) {
	d := r.Describe()
	index, err := d.ParameterIndex(settings.Parameter)
	if err != nil {
		return nil, err
	}
	setup.Outputs = []string{settings.Thresholds[0].Output}
	var state []byte
	for leg, try := 0, 0; leg < settlingLegs; try++ {
		if try == 3*settlingLegs {
			return nil, nil
		}
		// The legs shorten towards the end, where the state is most delicate.
		values, left := slices.Clone(setup.Values), 1-float64(leg)/(settlingLegs-1)
		values[index] = to + left*left*(from-to)
		req := d.Request(setup, values, try)
		req.Start, req.KeepState, req.KeepSeries, req.Structure = state, true, true, settings.Structure
		run, err := r.Run(ctx, req)
		if err != nil {
			return nil, err
		}
		if run.Mean != nil && !slices.ContainsFunc(run.Series[0][req.BurnIn:], settings.Thresholds[0].Met) {
			state, leg = run.State, leg+1
		}
	}
	return state, nil
}

// settled is a model whose own start is a saved state.
type settled struct {
	inner *runner.Runner
	state []byte
}

func (m settled) Describe() model.Description { return m.inner.Describe() }

func (m settled) Run(ctx context.Context, req model.Request) (model.Run, error) {
	if req.KeepSeries = true; req.Start == nil {
		req.Start = m.state
	}
	return m.inner.Run(ctx, req)
}
