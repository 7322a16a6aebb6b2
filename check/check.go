// Package check tests whether a model is fit to analyse, and measures what a run costs.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

const (
	// DefaultSeeds is the number of runs at the user's own values.
	DefaultSeeds = 8
	minSeeds     = 3 // that give a spread
	repeats      = 3 // runs that are made twice
)

// Topic is one of the questions that a check asks.
type Topic string

// The topics, in the order that findings are listed.
const (
	Repeats     Topic = "repeats"      // does a seed give the same run twice?
	SeedsDiffer Topic = "seeds differ" // do seeds give different runs?
	Failures    Topic = "failures"     // does the simulator crash or hang?
	Lengths     Topic = "lengths"      // do runs reach their last step?
	Finite      Topic = "finite"       // are the outputs numbers?
	Outputs     Topic = "outputs"      // does each output vary, and about a level?
	Types       Topic = "types"        // does a real parameter take fractions?
	Effects     Topic = "effects"      // does each parameter change anything?
	Steps       Topic = "steps"        // does a small move change anything?
	Smoothness  Topic = "smoothness"   // do changes shrink with the move?
	Transients  Topic = "transient"    // does the burn-in outlast the start?
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	Pass    Level = "pass"
	Caution Level = "caution" // a property of the model that limits some analyses
	Flaw    Level = "flaw"    // to be mended before results are trusted
)

// Finding is one answer.
type Finding struct {
	Topic   Topic    `json:"topic"`
	Level   Level    `json:"level"`
	Names   []string `json:"names,omitempty"` // the parameters or outputs concerned
	Message string   `json:"message"`         // what was seen, and what to do about it
}

// Result is what a check found.
type Result struct {
	Fit         bool           `json:"fit"` // no finding is a flaw
	Findings    []Finding      `json:"findings"`
	Parameters  []Effect       `json:"parameters"`
	Transients  []Transient    `json:"transients"`
	Wandering   []string       `json:"wandering,omitempty"` // outputs with a unit root
	Seconds     float64        `json:"seconds_per_run"`     // the median at the user's values
	Recommended Recommendation `json:"recommended"`
	Estimates   []Estimate     `json:"estimates"`
	Runs        []model.Record `json:"runs"` // at the user's values
	Jobs        int            `json:"jobs"`

	Setup  model.Setup   `json:"-"` // with defaults filled in
	Series [][][]float64 `json:"-"` // by run at the user's values, then output, then step
}

// Recommendation holds the settings that the runs suggest.
type Recommendation struct {
	Steps   int      `json:"steps"`
	BurnIn  int      `json:"burn_in"`
	Outputs []string `json:"outputs"` // those that are finite, vary and do not wander
	Vary    []string `json:"vary"`    // the parameters that may have an effect
}

// Estimate is how long an analysis would take with the recommended settings, at
// least and at most.
type Estimate struct {
	Analysis string     `json:"analysis"`
	Runs     [2]int     `json:"runs"`
	Seconds  [2]float64 `json:"seconds"`
}

// AddEstimate adds the time of an analysis that makes from least to most runs.
func (res *Result) AddEstimate(analysis string, least, most int) {
	e := Estimate{Analysis: analysis, Runs: [2]int{least, most}}
	longer := float64(res.Recommended.Steps) / float64(res.Setup.Steps)
	for i, runs := range e.Runs {
		e.Seconds[i] = float64((runs+res.Jobs-1)/res.Jobs) * res.Seconds * longer
	}
	res.Estimates = append(res.Estimates, e)
}

func (res *Result) add(topic Topic, level Level, names []string, format string, args ...any) {
	res.Findings = append(res.Findings, Finding{topic, level, names, fmt.Sprintf(format, args...)})
}

// checker holds what the runs have shown so far.
type checker struct {
	*Result
	runner *runner.Runner
	model  model.Description

	base    []sample // at the user's values, by replicate
	moved   []sample // everywhere else
	repeats bool     // the same seed gives the same run
	noisy   bool     // runs at the same values differ
}

// Validate returns an error unless a check can be made with setup. It makes no run.
func Validate(d model.Description, setup model.Setup) error {
	if err := d.Check(setup); err != nil {
		return err
	}
	seeds := cmp.Or(setup.Seeds, DefaultSeeds)
	if seeds < minSeeds {
		return fmt.Errorf("a check needs at least %d seeds, to tell an effect from noise", minSeeds)
	}
	return memory.Check((seeds+repeats)*setup.Steps*len(setup.Outputs)+seeds*d.RecordSize(setup), "this check", "seeds, steps or outputs")
}

// Run makes a few runs at the setup's values, and about a dozen along each axis.
func Run(ctx context.Context, r *runner.Runner, setup model.Setup, axes []space.Axis) (*Result, error) {
	d := r.Describe()
	setup.Seeds = cmp.Or(setup.Seeds, DefaultSeeds)
	if err := Validate(d, setup); err != nil {
		return nil, err
	}
	c := &checker{Result: &Result{Setup: setup, Jobs: r.Jobs()}, runner: r, model: d}
	r.Expect(setup.Seeds + repeats + MoveRuns(d, axes))
	if err := c.runBase(ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.base, func(s sample) bool { return s.steps > 0 }) {
		if err := c.probe(ctx, axes); err != nil {
			return nil, err
		}
	}
	if err := c.findWandering(ctx); err != nil {
		return nil, err
	}
	c.judgeEndings()
	c.judgeOutputs()
	c.judgeWandering()
	c.judgeParameters()
	c.judgeTransient()
	c.Recommended.Vary = c.namesWhere(func(e Effect) bool { return e.Response != None })
	c.Fit = !slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Level == Flaw })
	return c.Result, nil
}

func (c *checker) request(values []float64, replicate int) model.Request {
	req := c.model.Request(c.Setup, values, replicate)
	req.KeepSeries = true
	return req
}

// runBase makes the runs at the user's values, never from the store, and then some
// of them again: later, so that state left in a worker shows, and in another order.
func (c *checker) runBase(ctx context.Context) error {
	n := c.Setup.Seeds
	c.base, c.Series, c.Runs = make([]sample, n), make([][][]float64, n), make([]model.Record, n)
	costs := make([]time.Duration, n+repeats)
	err := c.runner.Parallel(ctx, n, func(ctx context.Context, i int) error {
		req := c.request(c.Setup.Values, i)
		run, cost, err := c.runner.Timed(ctx, req)
		c.base[i], c.Series[i], c.Runs[i], costs[i] = c.summarise(req, run), c.seriesOf(run), c.model.Record(req, run), cost
		return err
	})
	if err != nil {
		return err
	}
	again := make([]repeat, repeats)
	err = c.runner.Parallel(ctx, repeats, func(ctx context.Context, i int) error {
		i = repeats - 1 - i
		run, cost, err := c.runner.Timed(ctx, c.request(c.Setup.Values, i))
		if costs[n+i] = cost; !run.Failed() && !c.base[i].failed {
			output, step := firstDifference(c.Series[i], c.seriesOf(run))
			again[i] = repeat{true, output, step}
		}
		return err
	})
	if err != nil {
		return err
	}
	slices.Sort(costs)
	c.Seconds = costs[len(costs)/2].Seconds()
	c.judgeSeeds(again)
	return nil
}
