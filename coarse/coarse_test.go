package coarse

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic/meanfield"
	"github.com/brink/brink/runner"
)

func TestCuspIsOneBranchWithTheRightStability(t *testing.T) {
	for _, noise := range []float64{0, 0.03} {
		res := analyse(t, cusp(noise), 1, -1, 1, Settings{})
		if len(res.Folds) != 2 || len(res.Branches) != 1 || res.Branches[0].Ends != [2]continuation.End{continuation.EndOfRange, continuation.EndOfRange} {
			t.Fatalf("noise %v: folds %v, branches %v, notes %q", noise, res.Folds, res.Branches, res.Notes)
		}
		if f := res.Folds[0]; math.Abs(f.Parameter-2/math.Sqrt(27)) > 1e-6+noise/5 {
			t.Errorf("noise %v: fold %v", noise, f)
		}
		unstable := 0
		for _, p := range res.Branches[0].Points {
			x := p.Outputs["x"]
			if off := p.Parameter + x - x*x*x; math.Abs(off) > 0.01+2*noise {
				t.Errorf("noise %v: %v is off the branch by %v", noise, p, off)
			}
			if math.Abs(3*x*x-1) > 0.1 && p.Stable != (3*x*x > 1) {
				t.Errorf("noise %v: wrong stability at %v", noise, p)
			}
			if !p.Stable {
				unstable++
			}
		}
		if unstable < 6 {
			t.Errorf("noise %v: only %d unstable points", noise, unstable)
		}
	}
}

func TestNoFoldIsInvented(t *testing.T) {
	slow := func(noise float64) toy { // its noise lasts a tenth of a run
		m := diffusion(0, 0.01, noise, func(x, p float64) float64 { return p - x })
		m.steps = 1000
		return m
	}
	rotating := toy{start: []float64{0.1, 0}, step: func(s []float64, p float64, rng *rand.Rand) {
		gain := 1 + 0.1*(p-s[0]*s[0]-s[1]*s[1])
		sin, cos := math.Sincos(0.4)
		s[0], s[1] = gain*(cos*s[0]-sin*s[1])+0.005*rng.NormFloat64(), gain*(sin*s[0]+cos*s[1])
	}}
	for _, c := range []struct {
		name     string
		model    toy
		hi       float64
		resolved bool
		note     string
	}{
		{"linear", diffusion(0, 0.1, 0.1, func(x, p float64) float64 { return p - x }), 1, true, ""},
		{"inert", diffusion(0, 0.1, 0.1, func(x, _ float64) float64 { return -x }), 1, true, ""},
		{"slow", slow(0.005), 1, true, ""},
		{"slow and noisy", slow(0.2), 1, true, ""},
		{"sigmoid", diffusion(0, 0.1, 0.02, func(x, p float64) float64 { return math.Tanh(8*p) - x }), 1, true, ""},
		{"fold out of range", saddleNode(0.02), -0.2, true, ""},
		{"Hopf", rotating, 1, true, "oscillate"},
		{"switch", diffusion(0, 0.1, 0.02, func(x, p float64) float64 { return math.Copysign(1, p-0.3) - x }), 1, false, "0.3"},
		{"subcritical pitchfork", diffusion(0, 0.1, 0.001, func(x, p float64) float64 { return p*x + x*x*x }), 1, false, "located no fold"},
	} {
		for seed := range uint64(seedsEach) {
			res := analyse(t, c.model, seed+1, -1, c.hi, Settings{})
			if len(res.Folds) > 0 || res.Resolved != c.resolved || !strings.Contains(strings.Join(res.Notes, ""), c.note) {
				t.Errorf("%s, seed %d: folds %v, resolved %v, notes %q", c.name, seed+1, res.Folds, res.Resolved, res.Notes)
			}
		}
	}
}

func TestHeavyNoiseIsNotTakenForNoFold(t *testing.T) {
	for _, noise := range []float64{0.3, 0.45} {
		for seed := range uint64(seedsEach) {
			if res := analyse(t, cusp(noise), seed+1, -1, 1, Settings{Budget: MinBudget}); len(res.Folds) < 2 && res.Resolved {
				t.Errorf("noise %v, seed %d: folds %v, and resolved", noise, seed+1, res.Folds)
			}
		}
	}
}

func TestNoiseThatHidesTheBendWidensTheWindow(t *testing.T) {
	_, folds := grazing()
	const trials = 3
	_, found, covered := coverage(t, knownCase{"harvested", harvested(), 0, 10, folds}, trials, Settings{Budget: 2000})
	if found < 2*trials-1 || covered < found-1 {
		t.Errorf("of %d folds, %d were found and %d covered", 2*trials, found, covered)
	}
}

// In each of these, a fold lies in the range but is easily passed over.
func TestFoldsNearTheEndsAreNotDenied(t *testing.T) {
	for _, c := range []struct {
		knownCase
		seeds []uint64
	}{
		{knownCase{name: "a run lingers past the fold", model: cusp(0.05), lo: 0, hi: 0.39}, []uint64{1, 2}},
		{knownCase{name: "the march steps over the fold", model: saddleNode(0.1), lo: -1, hi: 0.005}, []uint64{4, 7}},
		{knownCase{name: "noise tips the start", model: harvested(), lo: 2.49, hi: 2.7}, []uint64{7, 10}},
	} {
		for _, seed := range c.seeds {
			if res := analyse(t, c.model, seed, c.lo, c.hi, Settings{Budget: 2 * MinBudget}); len(res.Folds) == 0 && res.Resolved {
				t.Errorf("%s, seed %d: no fold, and resolved; notes %q", c.name, seed, res.Notes)
			}
		}
	}
}

// Each run shifts the parameter by an amount that it draws from the ordinary seed.
func TestWhatARunDrawsAtItsStartIsAveragedOver(t *testing.T) {
	drawn := toy{start: []float64{-1, 0}, step: func(s []float64, p float64, rng *rand.Rand) {
		if s[1] == 0 {
			s[1] = 0.02 * rng.NormFloat64()
		}
		s[0] += 0.05*(p+s[1]+s[0]*s[0]) + 0.002*rng.NormFloat64()
	}}
	const trials = 6
	if _, found, covered := coverage(t, knownCase{"drawn", drawn, -1, 0.3, []float64{0}}, trials, Settings{Budget: 2 * MinBudget}); found < trials-1 || covered < found-1 {
		t.Errorf("of %d folds, %d were found and %d covered", trials, found, covered)
	}
}

func TestHealingGrowsWithTheErrorOfLifting(t *testing.T) {
	res := analyse(t, misled(), 1, -1, 0.3, Settings{})
	if len(res.Folds) != 1 || math.Abs(res.Folds[0].Parameter) > 0.005 {
		t.Fatalf("folds %v, notes %q", res.Folds, res.Notes)
	}
	if e := res.Estimates[0]; e.Healing < 36 || math.Abs(e.Ladder[0].Parameter) < 4*e.Ladder[0].Error {
		t.Errorf("healing for %d steps, with ladder %v", e.Healing, e.Ladder)
	}
	for _, p := range res.Branches[0].Points {
		if x := p.Outputs["x"]; math.Abs(p.Parameter+x*x) > 0.025 {
			t.Errorf("%v is off the branch", p)
		}
	}
}

// Past its upper fold the epidemic dies out, jumping right over its middle branch.
func TestRunsAloneGiveTheFoldsOfTheEquations(t *testing.T) {
	solved := analyse(t, meanfield.Model{}, 1, 0.01, 0.35, Settings{})
	res := analyse(t, meanfield.Model{}, 1, 0.01, 0.35, Settings{Method: Lift})
	if len(res.Folds) != 2 {
		t.Fatalf("folds %v, notes %q", res.Folds, res.Notes)
	}
	for _, want := range solved.Folds {
		if !slices.ContainsFunc(res.Folds, func(f continuation.Bifurcation) bool { return f.Low < want.Parameter && want.Parameter < f.High }) {
			t.Errorf("no interval of %v holds %v", res.Folds, want.Parameter)
		}
	}
}

func TestARandomWalkHasNoSteadyState(t *testing.T) {
	m := diffusion(0, 0.05, 1, func(_, _ float64) float64 { return 0 })
	setup := m.Describe().Setup()
	for setup.Seed = 1; setup.Seed <= 40; setup.Seed++ {
		res, err := Continue(t.Context(), runner.New(m, runner.Options{}), setup, Settings{Parameter: "p", Range: model.Between(-1, 1)})
		if err == nil {
			t.Errorf("seed %d gives %d branches, and the notes %q", setup.Seed, len(res.Branches), res.Notes)
		} else if !strings.Contains(err.Error(), "random walk") {
			t.Error(err)
		}
	}
}

func TestResultsDoNotDependOnJobs(t *testing.T) {
	m, set := saddleNode(0.03), Settings{Parameter: "p", Range: model.Between(-1, 0.3), Budget: MinBudget}
	many, err := Continue(t.Context(), runner.New(m, runner.Options{Jobs: 5}), m.Describe().Setup(), set)
	if one := analyse(t, m, 1, -1, 0.3, set); err != nil || len(one.Folds) != 1 || !reflect.DeepEqual(one, many) {
		t.Errorf("one job gives %v and five %v, %v", one, many, err)
	}
}

func TestRefusals(t *testing.T) {
	plain := model.Func{Description: saddleNode(0).Describe()}
	plain.Restarts, plain.Lifts = false, nil
	over := model.Between(-1, 1)
	for want, c := range map[string]struct {
		model model.Model
		set   Settings
	}{
		"brink tip":       {plain, Settings{Parameter: "p", Range: over}},
		`"q"`:             {cusp(0), Settings{Parameter: "q", Range: over}},
		"finite range":    {cusp(0), Settings{Parameter: "p"}},
		"choose from":     {cusp(0), Settings{Parameter: "p", Range: over, Method: Equations}},
		"the budget is 3": {cusp(0), Settings{Parameter: "p", Range: over, Budget: 3}},
		"tolerance":       {cusp(0), Settings{Parameter: "p", Range: over, Tolerance: -1}},
		"runaway":         {saddleNode(0), Settings{Parameter: "p", Range: model.Between(1, 2)}},
	} {
		_, err := Continue(t.Context(), runner.New(c.model, runner.Options{}), c.model.Describe().Setup(), c.set)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

const seedsEach = 3
