package check

import (
	"context"
	"slices"

	"github.com/brink/brink/internal/wander"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// findWandering lists the outputs that have a unit root. A model that knows its
// moments is asked, since runs cannot tell one from a very slow return.
func (c *checker) findWandering(ctx context.Context) error {
	if exact, ok := c.runner.Model().(model.WithHessian); ok {
		// If there are no moments here, the runs may show why.
		if h, err := exact.Hessian(ctx, model.HessianRequest{Values: c.Setup.Values, Outputs: c.model.OutputNames()}); err == nil {
			for _, o := range h.LeftOut {
				if o.Wanders && slices.Contains(c.Setup.Outputs, o.Name) {
					c.Wandering = append(c.Wandering, o.Name)
				}
			}
			return nil
		}
	}
	var runs []wander.Run
	for _, series := range c.Series {
		runs = append(runs, c.trace(series))
	}
	var inDoubt bool
	if c.Wandering, inDoubt = wander.Among(c.Setup.Outputs, runs); !inDoubt {
		return nil
	}
	var reqs []model.Request
	for replicate := len(runs); replicate < wander.Runs; replicate++ {
		reqs = append(reqs, c.request(c.Setup.Values, replicate))
	}
	more, err := runner.Map(ctx, c.runner, reqs, func(_ int, run model.Run) wander.Run { return c.trace(c.seriesOf(run)) })
	c.Wandering, _ = wander.Among(c.Setup.Outputs, append(runs, more...))
	return err
}

func (c *checker) trace(series [][]float64) wander.Run {
	if len(series[0]) < c.Setup.Steps {
		return nil
	}
	return wander.Of(series, c.Setup.BurnIn)
}

// judgeWandering follows judgeOutputs, which finds those that are of use.
func (c *checker) judgeWandering() {
	const seen = "Seeds keep moving apart in %s, as in a random walk, so means and spreads depend on the length of the run. "
	switch {
	case c.Wandering == nil:
	case c.Recommended.Outputs == nil:
		c.add(Outputs, Flaw, c.Wandering, seen+"Check again with longer runs; if they never settle, have the model give the change in each step.", someOf(c.Wandering))
	default:
		c.add(Outputs, Caution, c.Wandering, seen+"Leave such outputs out.", someOf(c.Wandering))
	}
}
