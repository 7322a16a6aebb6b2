// Package analyse runs the whole chain on one model: is it fit to analyse, which
// parameters matter, which regimes it has, what lies at the nearest boundary, and
// where and how soon it tips.
package analyse

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/brink/brink/boundary"
	"github.com/brink/brink/check"
	"github.com/brink/brink/escape"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
	"github.com/brink/brink/tipping"
)

// Stage is one link of the chain.
type Stage string

// The stages, in order.
const (
	Check    Stage = "check"
	Sloppy   Stage = "sloppy"
	Explore  Stage = "explore"
	Boundary Stage = "boundary"
	Tip      Stage = "tip"
)

// Settings adjust the chain. The zero value takes about five minutes at most.
type Settings struct {
	Space space.Choice
	// Time is turned into a Budget by timing a run, unless a Budget is given. The
	// result depends on the budget, and on the time only through it.
	Time   time.Duration
	Budget int
	// Parameter, if not empty, is the one along which to look for the boundary.
	Parameter string
	// KeepBurnIn stops the burn-in from being lengthened where the start outlasts it.
	KeepBurnIn bool
}

// Result holds what each stage found. One that was skipped is nil.
type Result struct {
	Budget  int              `json:"budget"`  // in runs; with the seed, it reproduces the result
	Shares  map[Stage]int    `json:"budgets"` // the most that each stage could spend
	Skipped map[Stage]string `json:"skipped"` // why

	Check    *check.Result    `json:"check"`
	Sloppy   *sloppy.Result   `json:"sloppy"`
	Explore  *explore.Result  `json:"explore"`
	Boundary *boundary.Result `json:"boundary"`
	Tip      *tipping.Result  `json:"tip"`
	// Waits are counted on the simulator itself, when Tip could give none or only vague ones.
	Waits *escape.Result `json:"waits"`

	Setup model.Setup `json:"-"` // with the outputs and burn-in that the check found usable
}

type chain struct {
	*Result
	Settings Settings
	runner   *runner.Runner
	model    model.Description
	local    space.Space
	box      space.Space
}

// Run takes a model through every stage that applies to it.
func Run(ctx context.Context, r *runner.Runner, setup model.Setup, settings Settings) (*Result, error) {
	c := &chain{Result: &Result{Setup: setup, Skipped: map[Stage]string{}}, Settings: settings, runner: r, model: r.Describe()}
	c.Setup.Seeds = 0 // each stage chooses its own
	if err := check.Validate(c.model, c.Setup); err != nil {
		return nil, err
	}
	if err := c.chooseSpace(); err != nil {
		return nil, err
	}
	if err := c.divideTime(ctx); err != nil {
		return nil, err
	}
	for _, stage := range []struct {
		name Stage
		run  func(context.Context) (skipped string, err error)
	}{{Check, c.check}, {Sloppy, c.sloppy}, {Explore, c.explore}, {Boundary, c.boundary}, {Tip, c.tip}} {
		if c.Check != nil && c.Check.Wandering != nil && c.Check.Recommended.Outputs == nil {
			c.Skipped[stage.name] = "no output has a steady state at your values"
			continue
		}
		skipped, err := stage.run(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stage.name, err)
		}
		if skipped != "" {
			c.Skipped[stage.name] = skipped
		}
	}
	return c.Result, nil
}

// chooseSpace also varies the parameter that the user wants to go along.
func (c *chain) chooseSpace() (err error) {
	choice := &c.Settings.Space
	if c.local, err = space.New(c.model, c.Setup.Values, *choice); err != nil {
		return err
	}
	if name := c.Settings.Parameter; name != "" && !slices.Contains(c.local.Names(), name) {
		choice.Vary = append(c.local.Names(), name)
		return c.chooseSpace()
	}
	if c.box, err = space.NewBox(c.model, c.Setup.Values, *choice); err != nil {
		return err
	}
	for _, a := range c.box.Axes {
		if a.Origin < a.Min || a.Origin > a.Max {
			return fmt.Errorf("the analysis starts from your values, but %s is %v and its range is %v to %v; set a value inside the range", a.Name, a.Origin, a.Min, a.Max)
		}
	}
	return nil
}
