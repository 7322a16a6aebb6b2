package tipping

import (
	"context"
	"fmt"
	"math"
	"slices"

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

// Vague reports whether the prediction allows waits a factor of ten apart, so that passing says little.
func (c *Check) Vague() bool { return !(c.Predicted.High < 10*c.Predicted.Low) }

// minCheckRuns is the fewest timed runs that can pass the check.
const minCheckRuns = 5

// Gaps that fail the check. The first withdraws the waiting times, and leaves room for
// the output's fast noise, which trips a threshold early. The second withdraws the fold.
const gapForTimes, gapForFold = 1.1, 2

func (c *conclusion) mismatch() string {
	check := c.res.Check
	observed := "hardly any fresh run passes through its stable state"
	if !math.IsNaN(check.Observed.Mean) {
		observed = "fresh runs take " + words.Number(check.Observed.Mean)
	} else if check.Runs >= minCheckRuns {
		observed = "fresh runs take at least " + words.Number(check.Observed.Low)
	}
	return fmt.Sprintf("the learnt equation fails its check: at %s = %s it predicts a wait of %s, and %s. One coordinate does not capture this model; \"brink escape\" measures waiting times on the model itself",
		c.Parameter, words.Digits(check.Predicted.Parameter, 5), words.Number(check.Predicted.Mean), observed)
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
			reqs[i].Stop = []model.Stop{c.goal}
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
// A run that passes the exit and falls back to the start before its goal has not tipped yet.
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
	fellBack := began
	for t, end := began, after(began, c.goal.Met); t < end; t++ {
		if !c.past(y[t], pass.Start) {
			fellBack = t
		}
	}
	left := after(fellBack, func(v float64) bool { return c.past(v, c.exit) })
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
	if check.Runs < minCheckRuns {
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
