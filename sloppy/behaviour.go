package sloppy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// BehaviourLoss names the loss that compares runs by features that ignore timing.
const BehaviourLoss = "behaviour"

const (
	minSeeds      = 3  // that the jackknife needs
	halfStepSeeds = 4  // that are run at half steps too
	firstSeeds    = 8  // before the first look at the result
	usualSeeds    = 64 // at most, without a budget
)

// BehaviourSettings adjust the behaviour loss. The zero value gives the defaults.
type BehaviourSettings struct {
	// Step is that of the finite differences, in coordinates. Zero starts from
	// DefaultStep, and shortens it for each parameter whose response bends.
	Step float64
	// Budget is the most runs to make. Zero allows 64 seeds.
	Budget int
}

// Stop says why no more seeds were added.
type Stop string

// The reasons to stop.
const (
	StopResolved Stop = "resolved"
	StopSeeds    Stop = "seeds" // their number was given
	StopBudget   Stop = "budget"
	StopFlat     Stop = "no effect"
	StopStep     Stop = "step too large"
	StopWanders  Stop = "no steady state"
)

// BehaviourChecks say how the behaviour Hessian was made and how far to trust it.
type BehaviourChecks struct {
	Step float64 `json:"step"`
	// Shortened holds the steps of the parameters whose response bends within Step.
	Shortened map[string]float64 `json:"shortened_steps,omitempty"`
	// Drifting are the outputs on their way somewhere, which tie the result to the runs' length.
	Drifting []string  `json:"drifting,omitempty"`
	Features []Feature `json:"features"`
	Jumps    []Jump    `json:"jumps"`
	// Scatter is how far apart seeds are at the point itself, where 1 is the output's whole size.
	Scatter float64 `json:"scatter"`
	// Looks are the numbers of seeds at which the analysis could have stopped.
	// The intervals share their 5% chance of missing among them.
	Looks   []int `json:"looks"`
	Stopped Stop  `json:"stopped"`
	// Truncation is the error of each √λ that the half steps show to come from the size of the step.
	Truncation []float64 `json:"truncation,omitempty"`
}

// Behaviour is the Hessian, at setup.Values, of a loss that compares what runs
// do and not when they do it. Unless setup.Seeds is set, it doubles the seeds
// until the leading direction is resolved or the budget ends.
func Behaviour(ctx context.Context, r *runner.Runner, setup model.Setup, sp space.Space, settings BehaviourSettings) (*Result, error) {
	step := cmp.Or(settings.Step, DefaultStep)
	if err := cmp.Or(r.Describe().Check(setup), checkStep(step), checkInside(sp, setup.Values)); err != nil {
		return nil, err
	}
	s := newSurvey(r, setup, sp, step)
	looks, err := s.plan(settings.Budget)
	if err != nil {
		return nil, err
	}
	s.budget = cmp.Or(settings.Budget, math.MaxInt)
	if err := s.prepare(ctx, cmp.Or(setup.Seeds, min(looks[0], firstSeeds)), settings.Step == 0); err != nil {
		return nil, err
	}
	var res *Result
	for _, seeds := range looks {
		for s.spare(seeds) < 0 {
			seeds--
		}
		if err := s.extend(ctx, seeds); err != nil {
			return nil, err
		}
		if res, err = s.estimate(step, looks); err != nil {
			return nil, err
		}
		if res.Behaviour.Stopped != StopBudget {
			break
		}
	}
	if stopped := &res.Behaviour.Stopped; setup.Seeds > 0 && *stopped != StopStep && *stopped != StopWanders {
		*stopped = StopSeeds
	}
	return res, nil
}

// prepare runs the first few seeds, and from them chooses the outputs and the
// steps. It leaves enough of the budget for the given number of seeds.
func (s *survey) prepare(ctx context.Context, seeds int, mayShorten bool) error {
	if err := s.extend(ctx, min(seeds, firstSeeds)); err != nil {
		return err
	}
	if !s.runner.Describe().Deterministic {
		if err := s.findWandering(ctx, s.spare(seeds)); err != nil {
			return err
		}
	}
	if !mayShorten || s.allWander() {
		return nil
	}
	return s.shorten(ctx, s.spare(seeds))
}

// LeastBudget is the fewest runs with which [Behaviour] can check its step, and so be worth making.
func LeastBudget(r *runner.Runner, setup model.Setup, sp space.Space) int {
	return newSurvey(r, setup, sp, DefaultStep).cost(halfStepSeeds)
}

// BehaviourRuns is the least and the most runs that [Behaviour] makes with its
// default settings and seeds, if no step has to be shortened.
func BehaviourRuns(r *runner.Runner, setup model.Setup, sp space.Space) (least, most int) {
	setup.Seeds = 0
	s := newSurvey(r, setup, sp, DefaultStep)
	looks, err := s.plan(0)
	if err != nil {
		return 0, 0
	}
	return s.cost(looks[0]), s.cost(looks[len(looks)-1])
}

// plan lists the numbers of seeds at which to look at the result.
func (s *survey) plan(budget int) ([]int, error) {
	least := cmp.Or(s.setup.Seeds, minSeeds)
	if budget != 0 && budget < s.cost(least) {
		return nil, fmt.Errorf("a budget of %d runs is too small: %d seeds take %d; raise it, or vary fewer parameters", budget, least, s.cost(least))
	}
	axes, outputs := len(s.space.Axes), len(s.setup.Outputs)
	perSeed := axes*axes + 100*(axes+1)*(outputs+1)
	if err := memory.Check(least*perSeed, "this Hessian", "seeds, outputs or parameters"); err != nil {
		return nil, err
	}
	fits := min(memory.UsualNumbers/perSeed, model.MaxSeeds)
	if s.setup.Seeds > 0 {
		return []int{s.setup.Seeds}, nil
	}
	most := max(min(usualSeeds, fits), least)
	if budget > 0 {
		for most = least; most < fits && s.cost(most+1) <= budget; {
			most++
		}
	}
	first := firstSeeds
	if s.runner.Describe().Deterministic {
		first = minSeeds
	}
	var looks []int
	for seeds := first; 3*seeds <= 2*most; seeds *= 2 {
		looks = append(looks, seeds)
	}
	return append(looks, most), nil
}

// estimate is the result from the runs so far.
func (s *survey) estimate(step float64, looks []int) (*Result, error) {
	checks := &BehaviourChecks{Step: step, Shortened: map[string]float64{}, Looks: looks, Stopped: StopBudget}
	res := &Result{Loss: BehaviourLoss, Runs: s.runs, Behaviour: checks, Setup: s.setup, start: s.start}
	res.Setup.Seeds = s.asked
	var m metric
	if m, res.LeftOut = s.metric(); m.features == nil {
		return nil, errNoScale
	}
	for axis, taken := range s.steps {
		if taken.halvings > 0 {
			checks.Shortened[s.space.Axes[axis].Name] = math.Ldexp(step, -taken.halvings)
		}
	}
	checks.Features, checks.Scatter, checks.Drifting = m.features, s.scatter(m), s.drifting(m)
	checks.Jumps = s.withPassed(s.jumps(m, checks.Scatter))
	c := s.differentiate(res, m)
	if len(c.jacobians) == 0 {
		return nil, errNoNeighbours
	}
	c.step, res.Seeds = step, len(c.jacobians)
	var err error
	if res.Spectrum, err = c.spectrum(space.Space{Axes: res.Axes}.Names()); err != nil {
		return nil, err
	}
	shareOut(checks.Features, along(c.jacobians, res.Eigenvectors[0]))
	if s.allWander() {
		checks.Stopped = StopWanders
	}
	if res.Seeds < minSeeds || s.allWander() {
		return res, nil
	}
	v := c.addIntervals(&res.Spectrum, miss/float64(len(looks)))
	checks.Truncation = v.truncation
	switch {
	case res.Resolved > 0:
		checks.Stopped = StopResolved
	case res.High[0] < FlatEigenvalue:
		checks.Stopped = StopFlat
	case v.hopeless:
		checks.Stopped = StopStep
	}
	return res, nil
}

// differentiate builds the Jacobian of each seed that has a slope along every
// axis that most seeds have one for.
func (s *survey) differentiate(res *Result, m metric) (c crossed) {
	missing := make([][]bool, len(s.stars))
	for i, st := range s.stars {
		for axis := range s.byAxis {
			below, above := s.ends(st, axis, false, 0)
			missing[i] = append(missing[i], below.offset == above.offset)
		}
	}
	axes, seeds := res.keepComplete(s.space, missing)
	_, bends := s.bends(m)
	for _, axis := range axes {
		c.bends = append(c.bends, max(cmp.Or(bends[axis], s.steps[axis].residue), s.steps[axis].untested))
	}
	for _, i := range seeds {
		jacobian, truncation := mat.NewDense(len(m.features), len(axes), nil), mat.NewDense(len(m.features), len(axes), nil)
		for place, axis := range axes {
			slope, excess, factor := s.slope(m, s.stars[i], axis)
			jacobian.SetCol(place, slope)
			if excess != nil {
				floats.Scale(factor, excess)
				truncation.SetCol(place, excess)
			}
		}
		if c.jacobians = append(c.jacobians, jacobian); i < halfStepSeeds {
			c.errors = append(c.errors, truncation)
		}
	}
	if len(seeds) > 0 {
		addScaleError(c.jacobians, m.influence, seeds)
	}
	return c
}

// addScaleError moves each seed's Jacobian by its influence on the scales (the
// delta method). Their mean stays as it is, and their scatter then covers both errors.
func addScaleError(jacobians []*mat.Dense, influence [][]float64, seeds []int) {
	total, n := sum(jacobians), float64(len(seeds))
	for f := range influence[0] {
		mean := 0.0
		for _, i := range seeds {
			mean += influence[i][f] / n
		}
		for place, i := range seeds {
			floats.AddScaled(jacobians[place].RawRowView(f), (influence[i][f]-mean)/n, total.RawRowView(f))
		}
	}
}

// shareOut splits an eigenvalue among the features, given each seed's slopes along its direction.
func shareOut(among []Feature, slopes [][]float64) {
	parts := make([]float64, len(among))
	for f := range parts {
		var total, squares float64
		for _, slope := range slopes {
			total, squares = total+slope[f], squares+square(slope[f])
		}
		if parts[f] = square(total); len(slopes) > 1 {
			parts[f] = max(square(total)-squares, 0)
		}
	}
	if slices.Max(parts) > 0 {
		total := floats.Sum(parts)
		for f, part := range parts {
			among[f].Share = part / total
		}
	}
}
