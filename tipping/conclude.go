package tipping

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// Check compares the learnt waiting time with fresh runs of the simulator, at a
// value where escapes are quick enough to count.
type Check struct {
	Start     float64 `json:"start"` // of the clock
	Predicted Wait    `json:"predicted"`
	Observed  Wait    `json:"observed"`
	Runs      int     `json:"runs"`
	CutOff    int     `json:"cut_off"`
	// Gap is the factor between the nearer ends of the two intervals; 1 if they overlap.
	Gap    float64 `json:"gap"`
	Passed bool    `json:"passed"`

	Waits     []escape.Wait `json:"-"`
	Simulated []float64     `json:"-"` // waits drawn from the learnt equation, in order
}

// Gaps that fail the check. The first withdraws the waiting times, and leaves room for
// the output's fast noise, which trips a threshold early. The second withdraws the fold.
const gapForTimes, gapForFold = 1.1, 2

// conclusion is a learnt equation with the fold of the branch that tips.
type conclusion struct {
	*sampler
	res         *Result
	sde         *surrogate.SDE
	foldZ, fold float64
	exit        float64    // the threshold or, if that lies further, the edge of the data
	threshold   model.Stop // as reported
}

// conclude learns from the bursts, checks the equation and fills in the answers.
func (b *sampler) conclude(ctx context.Context, res *Result) error {
	c := conclusion{sampler: b, res: res}
	if err := c.findFold(ctx); err != nil || res.Why != "" {
		return err
	}
	// A hidden slow variable is correlated with the coordinate, and so passes for part of its drift.
	if z := res.Fit.Coordinate; z.Unexplained() > maxMemory && z.Momentum() > maxMisfit {
		res.withdraw(fmt.Sprintf("one dimension is not enough to place the fold: the equation has one near %s = %s, but a hidden slow variable or slow noise moves %s, and shifts that by an unknown amount; "+
			"add outputs that show it, or use \"brink continue\" and \"brink escape\"", c.Parameter, words.Digits(c.fold, 3), res.Output))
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
	return nil
}

// findFold fits the equation and finds its fold. The window may end too close to the
// fold to resolve it, so a failure earns one more round, further on.
func (c *conclusion) findFold(ctx context.Context) error {
	for again := true; ; again = false {
		c.Fit.Within = c.fitted()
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

func (c *conclusion) mismatch() string {
	check := c.res.Check
	observed := "at least " + words.Number(check.Observed.Low)
	if !math.IsNaN(check.Observed.Mean) {
		observed = words.Number(check.Observed.Mean)
	}
	return fmt.Sprintf("the learnt equation fails its check: at %s = %s it predicts a wait of %s, and fresh runs take %s. One coordinate does not capture this model; \"brink escape\" measures waiting times on the model itself",
		c.Parameter, words.Digits(check.Predicted.Parameter, 5), words.Number(check.Predicted.Mean), observed)
}

// chooseThreshold takes the user's, else the model's, else the edge of the data.
func (c *conclusion) chooseThreshold() error {
	span := c.sde.State
	c.exit = surrogate.Along(span, 0.5+0.48*c.upward)
	digits := 3 + max(0, int(math.Ceil(math.Log10(math.Abs(c.exit)/(span.Max-span.Min)))))
	c.exit, _ = strconv.ParseFloat(strconv.FormatFloat(c.exit, 'g', digits, 64), 64)
	c.threshold = c.stopAt(c.exit)[0]
	ahead := func(t model.Stop) bool {
		return t.Output == c.res.Output && t.Below == (c.upward < 0) && !t.Met(c.foldZ)
	}
	if i := slices.IndexFunc(c.Thresholds, ahead); i >= 0 {
		c.threshold = c.Thresholds[i]
	} else if len(c.Thresholds) > 0 {
		return fmt.Errorf("no threshold lies beyond the tipping point, which %s leaves from %s; give one such as %s", c.res.Output, words.Digits(c.foldZ, 4), escape.Name(c.threshold))
	} else if i := slices.IndexFunc(c.model.Exits, ahead); i >= 0 {
		c.threshold = c.model.Exits[i]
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

// checkPassage is the one furthest from the fold that the budget can repeat 48 times.
func (c *conclusion) checkPassage(steps int) (pass surrogate.Passage, mean float64) {
	for i := range 41 {
		try := c.passage(surrogate.Along(c.sde.Parameter, 0.5+c.forward*(float64(i)/40-0.5)))
		if !c.sde.Covers(try) {
			continue
		}
		pass = try
		if mean, _ = c.sde.Waiting(pass); 48*1.2*mean < float64(steps)*c.step {
			break
		}
	}
	return pass, mean / c.step
}

// verify times fresh runs from the stable state to the edge of the data, and on
// from there to the threshold.
func (c *conclusion) verify(ctx context.Context) error {
	steps := max(c.budget-int(c.spent.Load()), c.budget/10)
	pass, mean := c.checkPassage(steps)
	count := max(20, min(int(float64(steps)/(1.2*mean)), 200))
	reqs, timed := make([]model.Request, count), make([]timing, count)
	for i := range reqs {
		f := &c.families[i%families]
		reqs[i] = c.request(pass.Parameter, min(int(8*mean), steps/4)+c.probe, f.structure, c.rng)
		reqs[i].Outputs = c.data.Outputs[:1]
		if len(f.starts) > 0 {
			lowest := slices.MinFunc(f.starts, func(a, b start) int { return int(math.Copysign(1, c.upward*(a.level-b.level))) })
			reqs[i].Start, reqs[i].Lift = lowest.state, lowest.lift
		}
		if len(f.starts) > 0 || !c.past(c.safe.first[c.output], c.exit) {
			reqs[i].Stop = []model.Stop{c.threshold}
		}
	}
	c.runner.Expect(count)
	err := c.runner.Parallel(ctx, count, func(ctx context.Context, i int) error {
		run, _, err := c.run(ctx, reqs[i])
		timed[i] = c.time(run, pass)
		return err
	})
	if err != nil {
		return err
	}
	return c.compare(ctx, pass, timed)
}

// timing is a run's wait for the exit in steps, and its time from there to the threshold,
// which is NaN if it did not get there.
type timing struct {
	escape.Wait
	transit float64
}

// time starts the clock when the run first meets the passage's start, from either side.
func (c *conclusion) time(run model.Run, pass surrogate.Passage) timing {
	y := finitePart(run, 0)
	after := func(from int, met func(v float64) bool) int {
		if t := slices.IndexFunc(y[from:], met); t >= 0 {
			return from + t
		}
		return len(y)
	}
	began := after(0, func(v float64) bool { return c.past(v, pass.Start) != c.past(y[0], pass.Start) })
	if began == len(y) {
		return timing{escape.Wait{Failed: true}, math.NaN()}
	}
	left := after(began, func(v float64) bool { return c.past(v, c.exit) })
	t := timing{escape.Wait{Time: float64(left - began), Failed: run.Failed() && left == len(y)}, math.NaN()}
	if left < len(y) || run.Outcome != model.OK {
		t.Exit = "tipped"
	}
	if arrived := after(left, c.threshold.Met); arrived < len(y) || left < len(y) && run.Outcome != model.OK {
		t.transit = float64(arrived-left) * c.step
	}
	return t
}

func (c *conclusion) compare(ctx context.Context, pass surrogate.Passage, timed []timing) (err error) {
	check := &Check{Start: pass.Start, Predicted: c.res.wait(pass)}
	var transits []float64
	for _, t := range timed {
		if t.Failed {
			continue
		}
		if check.Waits = append(check.Waits, t.Wait); t.Exit == "" {
			check.CutOff++
		} else if !math.IsNaN(t.transit) {
			transits = append(transits, t.transit)
		}
	}
	check.Runs, c.res.Check = len(check.Waits), check
	if check.Runs < 5 {
		check.Observed, check.Gap = Wait{pass.Parameter, math.NaN(), 0, math.Inf(1)}, math.Inf(1)
		return nil
	}
	seen := escape.OfWaits(check.Waits)
	step := c.step
	for i := range check.Waits {
		check.Waits[i].Time *= step
	}
	check.Observed = Wait{pass.Parameter, step * seen.Mean, step * seen.Low, step * seen.High}
	check.Gap = max(1, check.Predicted.Low/check.Observed.High, check.Observed.Low/check.Predicted.High)
	check.Passed = check.Gap <= gapForTimes
	if escaped := check.Runs - check.CutOff; len(transits) > 0 && 10*len(transits) >= 8*escaped {
		c.res.Transit = stat.Mean(transits, nil)
	} else if c.threshold.Level != c.exit {
		c.res.Notes = append(c.res.Notes, fmt.Sprintf("Runs that tip do not go on to %s, so the waits end at %v.", escape.Name(c.threshold), c.exit))
		c.threshold.Level = c.exit
	}
	check.Simulated, err = c.sde.Simulate(ctx, pass, 500, 10*check.Predicted.Mean, c.setup.Seed)
	slices.Sort(check.Simulated)
	return err
}
