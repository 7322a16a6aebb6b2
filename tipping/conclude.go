package tipping

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// conclusion is a learnt equation with the fold of the branch that tips.
type conclusion struct {
	*sampler
	res         *Result
	sde         *surrogate.SDE
	foldZ, fold float64
	exit        float64    // the threshold or, if that lies further, the edge of the data
	threshold   model.Stop // as reported
	goal        model.Stop // of the fresh runs: the threshold or, if brink chose that, a level well past it
}

const moreDimensions = `add outputs that show the rest of the state, or use "brink continue" and "brink escape"`

// conclude learns from the bursts, checks the equation and fills in the answers.
func (b *sampler) conclude(ctx context.Context, res *Result) error {
	c := conclusion{sampler: b, res: res}
	if err := c.findFold(ctx); err != nil || res.Why != "" {
		return err
	}
	// A hidden slow variable is correlated with the coordinate, and so passes for part of its drift.
	if z := res.Fit.Coordinate; z.Unexplained() > maxMemory && z.PeakMomentum() > maxMisfit {
		res.withdraw(fmt.Sprintf("one dimension is not enough to place the fold: the equation has one near %s = %s, but a hidden slow variable or slow noise moves %s, and shifts that by an unknown amount; %s",
			c.Parameter, words.Digits(c.fold, 3), res.Output, moreDimensions))
		return nil
	}
	if err := c.chooseThreshold(); err != nil {
		return err
	}
	if err := c.verify(ctx); err != nil {
		return err
	}
	if res.Check.Gap > gapForFold {
		res.withdraw(c.mismatch())
		return nil
	}
	if w := res.Check.Predicted; res.Check.Vague() && res.Fit.Coordinate.Remembers() {
		res.withdraw(fmt.Sprintf("one dimension is not enough to place the fold: %s has memory, so the equation allows waits from %s to %s at %s = %s, and fresh runs cannot check it; %s",
			res.Output, words.Digits(w.Low, 2), words.Digits(w.High, 2), c.Parameter, words.Digits(w.Parameter, 5), moreDimensions))
		return nil
	}
	m := res.Learnt
	m.Exits, m.Value = b.stopAt(c.exit), c.sde.Parameter.Clamp((b.far+c.fold)/2)
	m.Start = []float64{c.passage(m.Value).Start}
	for _, p := range b.At {
		e, err := c.escapeAt(ctx, p)
		if err != nil {
			return err
		}
		res.Escapes = append(res.Escapes, e)
	}
	for i := 0; i <= 16 && res.Check.Passed && res.Fit.Coordinate.Unexplained() <= maxMemory; i++ {
		p := c.sde.Parameter.Clamp(c.fold + (b.far-c.fold)*float64(16-i)/16)
		if pass := c.asked(p); c.sde.Covers(pass) {
			res.Waiting = append(res.Waiting, res.wait(pass))
		}
	}
	res.Waiting = slices.DeleteFunc(res.Waiting, res.outruns)
	return nil
}

// findFold fits the equation and finds its fold. The window may end too close to the
// fold to resolve it, so a failure earns one more round, further on.
func (c *conclusion) findFold(ctx context.Context) error {
	notes := c.res.Notes // without those of a fit that is replaced
	for again := true; ; again = false {
		c.Fit.Within, c.res.Notes = c.fitted(), notes
		if err := c.res.learn(ctx, c.Fit, c.model.Name); err != nil || c.res.Why != "" {
			return err
		}
		var found bool
		c.sde = &c.res.Fit.SDE
		if c.foldZ, c.fold, found = c.edge.fold(c.sde); found && c.res.addFold(c.foldZ, c.fold) {
			return nil
		}
		further := c.Range.Clamp(c.near + (c.near-c.far)/3)
		if _, _, hasBarrier := c.basinEnds(c.sde); !again || !hasBarrier || further == c.near {
			c.res.withdraw("the model jumps, but the bursts show no fold behind the jump. It may be a steep crossover, a gradual loss of stability or an escape by noise alone; " +
				"a wider range or a larger budget would tell, and \"brink escape\" measures waiting times on the model itself")
			return nil
		}
		c.near = further
		if err := c.spend(ctx, float64(c.budget)/4); err != nil {
			return err
		}
		c.res.Data, c.res.Bursts = c.data, len(c.data.Paths)
	}
}

// chooseThreshold takes the user's, else the model's, else the edge of the data.
func (c *conclusion) chooseThreshold() error {
	span := c.sde.State
	c.exit = surrogate.Along(span, 0.5+0.48*c.upward)
	digits := 3 + max(0, int(math.Ceil(math.Log10(math.Abs(c.exit)/(span.Max-span.Min)))))
	c.exit, _ = strconv.ParseFloat(strconv.FormatFloat(c.exit, 'g', digits, 64), 64)
	c.threshold = c.stopAt(c.exit)[0]
	if c.goal = c.stopAt(c.beforeLanding(c.exit + c.upward*(span.Max-span.Min)/2))[0]; !c.past(c.goal.Level, c.exit) {
		c.goal = c.threshold
	}
	ahead := func(t model.Stop) bool {
		return t.Output == c.res.Output && t.Below == (c.upward < 0) && !t.Met(c.foldZ)
	}
	if i := slices.IndexFunc(c.Thresholds, ahead); i >= 0 {
		c.threshold, c.goal = c.Thresholds[i], c.Thresholds[i]
	} else if len(c.Thresholds) > 0 {
		return fmt.Errorf("no threshold lies beyond the tipping point, which %s leaves from %s; give one such as %s", c.res.Output, words.Digits(c.foldZ, 4), escape.Name(c.threshold))
	} else if i := slices.IndexFunc(c.model.Exits, ahead); i >= 0 {
		c.threshold, c.goal = c.model.Exits[i], c.model.Exits[i]
	}
	if span.Contains(c.threshold.Level) {
		c.exit = c.threshold.Level
	}
	return nil
}

// passage starts at the stable state or, past the fold, where that vanished.
func (c *conclusion) passage(p float64) surrogate.Passage {
	start := c.basin(c.sde, p).well
	if c.forward*(p-c.fold) >= 0 {
		start = c.foldZ
	}
	return surrogate.Passage{Parameter: p, Start: start, Exit: c.exit}
}

// asked is the passage with the user's start, if there is one.
func (c *conclusion) asked(p float64) surrogate.Passage {
	pass := c.passage(p)
	if from, ok := c.From[c.res.Output]; ok {
		pass.Start = from
	}
	if c.past(pass.Start, c.exit) {
		pass.Start = math.NaN()
	}
	return pass
}

func (c *conclusion) escapeAt(ctx context.Context, p float64) (escape.Escape, error) {
	switch inside := c.sde.Parameter.Contains(p); {
	case !c.res.Check.Passed:
		return unresolved(p, c.mismatch()), nil
	case !inside && c.forward*(p-c.fold) > 0:
		return unresolved(p, "this is well past the fold, so there is no stable state to wait in"), nil
	case !inside:
		e, err := c.res.escape(ctx, c.asked(c.sde.Parameter.Clamp(p)), c.setup.Seed)
		bound := unresolved(p, fmt.Sprintf("this is further from the fold than the bursts went, and the wait is longer than at %s = %s", c.Parameter, words.Digits(e.Parameter, 5)))
		bound.Low = e.Low
		return bound, err
	}
	c.res.addStates(p)
	e, err := c.res.escape(ctx, c.asked(p), c.setup.Seed)
	e.Thresholds, e.Structure = []model.Stop{c.threshold}, c.Structure
	for i := range e.Exits {
		e.Exits[i].Name = escape.Name(c.threshold)
	}
	return e, err
}
