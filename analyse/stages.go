package analyse

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/boundary"
	"github.com/brink/brink/check"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
	"github.com/brink/brink/tipping"
)

const tooLittleTime = "the time or budget allows it only %d runs, and it needs %d"

// reason is what err says beyond the kind of error that it wraps.
func reason(err, kind error) string { return strings.TrimPrefix(err.Error(), kind.Error()+": ") }

// check moves each parameter only if that is affordable. Later stages leave out the
// outputs that it does not recommend, and the transient that it finds.
func (c *chain) check(ctx context.Context) (_ string, err error) {
	axes := c.local.Axes
	if check.MoveRuns(c.model, axes) > c.Shares[Check] {
		axes = nil
	}
	if c.Check, err = check.Run(ctx, c.runner, c.Setup, axes); err != nil {
		return "", err
	}
	if usable := c.Check.Recommended.Outputs; len(usable) > 0 {
		c.Setup.Outputs = usable
	}
	includesStart := func(f check.Finding) bool { return f.Topic == check.Transients && f.Level == check.Flaw }
	if !c.Settings.KeepBurnIn && slices.ContainsFunc(c.Check.Findings, includesStart) {
		// Runs keep their length, on which the budget rests. Such a transient ends by half of it.
		c.Setup.BurnIn = min(c.Check.Recommended.BurnIn, 2*c.Setup.Steps/3)
	}
	return "", nil
}

func (c *chain) sloppy(ctx context.Context) (_ string, err error) {
	if _, exact := c.runner.Model().(model.WithHessian); exact {
		c.Sloppy, err = sloppy.Exact(ctx, c.runner, c.Setup, c.local, sloppy.ExactSettings{})
	} else {
		budget := c.Shares[Sloppy]
		if least := sloppy.LeastBudget(c.runner, c.Setup, c.local); budget < least {
			return fmt.Sprintf(tooLittleTime, budget, least), nil
		}
		c.Sloppy, err = sloppy.Behaviour(ctx, c.runner, c.Setup, c.local, sloppy.BehaviourSettings{Budget: budget})
	}
	if errors.Is(err, sloppy.ErrNoHessian) {
		return reason(err, sloppy.ErrNoHessian), nil
	}
	return "", err
}

func (c *chain) explore(ctx context.Context) (_ string, err error) {
	c.Explore, err = explore.Run(ctx, c.runner, c.Setup, explore.Settings{Space: c.Settings.Space, Budget: c.Shares[Explore]})
	return "", err
}

// boundary describes the nearest boundary. A gentle crossover between two groups that
// brink made itself shows only that they are one regime, so it then looks beyond them.
func (c *chain) boundary(ctx context.Context) (string, error) {
	const mostTries = 3
	found := c.Explore
	settings := boundary.Settings{Space: c.box, Regimes: found.Set, Home: []string{found.Home}, Stiff: c.stiff(), Parameter: c.Settings.Parameter, Budget: c.Shares[Boundary]}
	if settings.Budget < boundary.MinBudget {
		return fmt.Sprintf(tooLittleTime, settings.Budget, boundary.MinBudget), nil
	}
	skipped := "every run in the box was in one regime; a wider box may reach another"
	for range mostTries {
		nearest := found.NearestOther(settings.Home...)
		if nearest == nil {
			break
		}
		settings.Nearest = found.Coordinates[nearest.Nearest.Run]
		b, err := boundary.Find(ctx, c.runner, c.Setup, settings)
		if errors.Is(err, boundary.ErrNone) {
			skipped, settings.Home = reason(err, boundary.ErrNone), append(settings.Home, nearest.Name)
			continue
		}
		if err != nil {
			return "", err
		}
		if c.Boundary == nil || !b.Gentle() {
			c.Boundary = b
		}
		if !b.Gentle() || slices.ContainsFunc(c.model.Rules, func(r model.Rule) bool { return r.Name == b.From || r.Name == b.To }) {
			break
		}
		settings.Home = append(settings.Home, b.To)
	}
	if c.Boundary == nil || c.Boundary.Kind == boundary.Crossover {
		b, err := boundary.FindWithin(ctx, c.runner, c.Setup, settings)
		if err != nil && !errors.Is(err, boundary.ErrNone) {
			return "", err
		}
		if err == nil && b.Kind == boundary.Jump && (c.Boundary == nil || b.Distance < c.Boundary.Distance) {
			c.Boundary = b
		}
	}
	if c.Boundary != nil {
		return "", nil
	}
	return skipped, nil
}

// stiff is the stiffest direction, if it is resolved and the box has its coordinates.
func (c *chain) stiff() []float64 {
	sameScale := func(a, b space.Axis) bool { return a.Scale == b.Scale }
	if c.Sloppy == nil || c.Sloppy.Resolved == 0 || !slices.EqualFunc(c.local.Axes, c.box.Axes, sameScale) {
		return nil
	}
	return c.Sloppy.Direction(c.local, 0)
}

func (c *chain) tip(ctx context.Context) (_ string, err error) {
	b, budget := c.Boundary, c.Shares[Tip]
	switch {
	case b == nil:
		return "no boundary was described", nil
	case b.Kind != boundary.Jump:
		return "the nearest boundary is not a jump", nil
	case math.IsNaN(b.Before.Mean):
		return "runs at your values do not last, so there is no state to tip from", nil
	case c.model.Deterministic:
		return `the model has no noise, so it has no waiting times; "brink continue" finds its folds`, nil
	case !b.Line.Continuous() || b.Line.Name == c.model.TimeStep:
		return "the boundary lies along a whole number or the time step, and a fold needs a parameter that varies smoothly", nil
	case b.Hysteresis == boundary.Present && math.IsNaN(b.Leaves):
		return fmt.Sprintf("a system already in %s stayed there as far as it was led, so it has no tipping point on this line within the box; the boundary only decides where a fresh start ends up", b.From), nil
	case budget < tipping.MinBudget:
		return fmt.Sprintf(tooLittleTime, budget, tipping.MinBudget), nil
	}
	last := b.Line.Distance(b.Last)
	if !math.IsNaN(b.Leaves) {
		last = max(last, b.Line.Distance(b.Leaves))
	}
	// Noise brings the jump forward, and the fit needs room past the fold.
	here, beyond := b.Line.Reading(0), b.Line.Reading(1.5*last)
	settings := tipping.Settings{Parameter: b.Line.Name, Range: model.Between(min(here, beyond), max(here, beyond)), Side: tipping.Below, At: []float64{here}, Budget: budget}
	if beyond < here {
		settings.Side = tipping.Above
	}
	if !settings.Range.Bounded() {
		return "your values are on the boundary itself", nil
	}
	r, setup := b.Line.AsParameter(c.runner, c.Setup)
	if c.Tip, err = tipping.Run(ctx, r, setup, settings); err != nil {
		return "", err
	}
	return "", c.timeEscapes(ctx, r, setup)
}
