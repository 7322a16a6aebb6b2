package analyse

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/boundary"
	"github.com/brink/brink/escape"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

const (
	settlingLegs = 4    // runs that lead a system from the user's values to another place
	shortOfJump  = 0.02 // of the way back to the user's values
)

// timeEscapes counts waits on the simulator itself, for a jump whose learnt equation
// gave none, or a vague one: at the jump, a little before it, and at the user's values.
// The clock starts in a state that was led there, since a fresh start may never find it.
func (c *chain) timeEscapes(ctx context.Context, r *runner.Runner, setup model.Setup) error {
	jump, name, check := c.Tip.Jump, c.Tip.Parameter, c.Tip.Check
	if jump == nil || !c.model.Restarts || check != nil && check.Passed && !check.Vague() {
		return nil
	}
	b, thresholds := c.Boundary, c.model.Exits
	if len(thresholds) == 0 {
		thresholds = halfway(b)
	}
	if len(thresholds) == 0 {
		return nil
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
	nearJump, err := settle(ctx, r, setup, settings, here, before)
	if err != nil {
		return err
	}
	atHome, err := settle(ctx, r, setup, settings, here, here)
	if err != nil {
		return err
	}
	for _, start := range []struct {
		state []byte
		at    float64
	}{{nearJump, jump.Tipped}, {nearJump, before}, {atHome, here}} {
		if start.state == nil {
			continue
		}
		settings.At = []float64{start.at}
		found, err := escape.Run(ctx, runner.New(settled{r, start.state}, runner.Options{Jobs: r.Jobs()}), setup, settings)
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

// halfway is the threshold between the two states, if a level tells them apart. Where
// runs collapse, the far state is where one of them ended.
func halfway(b *boundary.Result) []model.Stop {
	far := b.After.Mean
	if n := len(b.After.Series); math.IsNaN(far) && n > 0 {
		far = b.After.Series[n-1]
	}
	if !(math.Abs(far-b.Before.Mean) > 4*b.Before.SD) || math.IsInf(far, 0) {
		return nil
	}
	return []model.Stop{{Output: b.Output, Level: (b.Before.Mean + far) / 2, Below: far < b.Before.Mean}}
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
