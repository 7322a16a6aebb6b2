package sloppy_test

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// study is a model with its default setup and space.
type study struct {
	runner *runner.Runner
	setup  model.Setup
	space  space.Space
}

func newStudy(t testing.TB, m model.Model, seed uint64, vary ...string) study {
	t.Helper()
	s := study{runner: runner.New(m, runner.Options{}), setup: m.Describe().Setup()}
	s.setup.Seed = seed
	var err error
	if s.space, err = space.New(m.Describe(), s.setup.Values, space.Choice{Vary: vary}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s study) behaviour(t testing.TB, settings sloppy.BehaviourSettings) *sloppy.Result {
	t.Helper()
	res, err := sloppy.Behaviour(context.Background(), s.runner, s.setup, s.space, settings)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// reshuffled gives noise that changes completely with any parameter, as chaos does.
func reshuffled(parameters []model.Parameter, steps int, y func(p []float64, noise float64) float64) model.Func {
	m := toy(parameters, nil)
	m.Steps = steps
	m.Start = func(p []float64, rng *rand.Rand) func([]float64) {
		key := rng.Uint64()
		for _, v := range p {
			key = rand.NewPCG(key, math.Float64bits(v)).Uint64()
		}
		own := rand.New(rand.NewPCG(key, 1))
		return func(out []float64) { out[0] = y(p, own.NormFloat64()) }
	}
	return m
}

func named(names ...string) (parameters []model.Parameter) {
	for _, name := range names {
		parameters = append(parameters, model.Parameter{Name: name, Value: 1})
	}
	return parameters
}

// coverage counts, over independent studies of y = 1 + slope·ln(a·b²) + noise
// with idle further parameters, how often the intervals hold the truth.
type coverage struct{ stiff, null, components, resolved, falselyResolved, jumps, seeds int }

func measureCoverage(t *testing.T, trials, idle int, slope, noise float64) (c coverage) {
	m := reshuffled(named(append([]string{"a", "b"}, strings.Split("cdefghijklmn"[:idle], "")...)...), 30,
		func(p []float64, z float64) float64 { return 1 + slope*math.Log(p[0]*p[1]*p[1]) + noise*z })
	truth := 5 * slope * slope / (1 + noise*noise)
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for trial := range trials {
		res := newStudy(t, m, uint64(trial+1)).behaviour(t, sloppy.BehaviourSettings{})
		c.seeds += res.Seeds
		count(&c.stiff, res.Low[0] <= truth && truth <= res.High[0])
		count(&c.null, slices.Max(res.Low[1:]) == 0)
		count(&c.falselyResolved, res.Resolved > 1 || slope == 0 && res.Resolved > 0)
		count(&c.jumps, len(res.Behaviour.Jumps) > 0)
		count(&c.resolved, res.Resolved > 0)
		count(&c.components, res.Resolved > 0 && res.VectorsLow[0][0] <= 1/math.Sqrt(5) && 1/math.Sqrt(5) <= res.VectorsHigh[0][0])
	}
	return c
}

func TestIntervalsCoverTheTruthDespiteSequentialStopping(t *testing.T) {
	const trials = 200
	c := measureCoverage(t, trials, 0, 0.5, 0.22)
	t.Logf("%+v", c)
	if c.stiff < 180 || c.null < 180 || c.resolved < 180 || 10*c.components < 9*c.resolved || c.falselyResolved > 4 || c.jumps > 4 || c.seeds <= 9*trials {
		t.Errorf("of %d trials: %+v", trials, c)
	}
}

func TestPureNoiseIsNotResolvedAndKeepsToTheBudget(t *testing.T) {
	m := reshuffled(named("a", "b", "c"), 30, func(_ []float64, z float64) float64 { return 1 + z })
	for seed := range uint64(20) {
		s := newStudy(t, m, seed)
		res := s.behaviour(t, sloppy.BehaviourSettings{Budget: 200})
		if res.Resolved != 0 || res.Behaviour.Stopped != sloppy.StopBudget || res.Runs > 200 || res.Runs < 190 || res.Runs != s.runner.Done() {
			t.Fatalf("seed %d: resolved %d, stopped by %s after %d runs", seed, res.Resolved, res.Behaviour.Stopped, res.Runs)
		}
	}
	s := newStudy(t, m, 1)
	if _, err := sloppy.Behaviour(context.Background(), s.runner, s.setup, s.space, sloppy.BehaviourSettings{Budget: 10}); err == nil || s.runner.Done() > 0 {
		t.Errorf("a budget of 10 gave %v after %d runs", err, s.runner.Done())
	}
}

// Finite differences of a curved function of a·b² are not quite parallel, which
// gives a second eigenvalue that no number of seeds would remove.
func TestTruncationErrorIsNotADirection(t *testing.T) {
	m := toy(named("a", "b"), func(p []float64, _ int, rng *rand.Rand) float64 {
		u := p[0] * p[1] * p[1]
		return u*u + rng.NormFloat64()/u
	})
	if res := newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{}); res.Resolved != 1 || res.Eigenvalues[1] == 0 || res.Low[1] != 0 {
		t.Errorf("resolved %d; λ = %v from %v", res.Resolved, res.Eigenvalues, res.Low)
	}
}

func TestPhaseAndChaosDoNotCountInDeterministicModels(t *testing.T) {
	logistic := toy([]model.Parameter{{Name: "size", Value: 1}, {Name: "start", Value: 0.3}}, nil)
	logistic.Start = func(p []float64, _ *rand.Rand) func([]float64) {
		x := p[1]
		return func(out []float64) { x = 3.99 * x * (1 - x); out[0] = p[0] * x }
	}
	cycle := toy(named("frequency", "phase"), func(p []float64, t int, _ *rand.Rand) float64 { return math.Sin(0.3*p[0]*float64(t) + p[1]) })
	for _, m := range []model.Func{logistic, cycle} {
		m.Deterministic, m.Steps, m.BurnIn = true, 2000, 100
		res := newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{})
		if res.Resolved != 1 || res.Eigenvectors[0][0] < 0.97 {
			t.Errorf("%v: resolved %d, λ = %v, v₁ = %v", res.Parameters, res.Resolved, res.Eigenvalues, res.Eigenvectors[0])
		}
	}
}

func TestJumpsAndCollapsesAreReportedAndKeptOutOfTheSlope(t *testing.T) {
	m := reshuffled(named("a", "b", "c"), 100, func(p []float64, z float64) float64 {
		y := 1 + math.Log(p[0]) + 0.01*z
		if p[1] > 1.07 {
			y += 3
		}
		if p[2] < 0.97 {
			return math.NaN()
		}
		return y
	})
	res := newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{})
	jumps := res.Behaviour.Jumps
	if len(jumps) != 2 {
		t.Fatalf("jumps: %+v", jumps)
	}
	if j := jumps[0]; j.Parameter != "b" || j.Cause != sloppy.AbruptChange || j.From > 1.07 || j.To < 1.07 || math.Abs(j.Size-3) > 0.05 {
		t.Errorf("the step: %+v", j)
	}
	if j := jumps[1]; j.Parameter != "c" || j.Cause != string(model.NotFinite) || j.From != 1 || j.To > 0.97 || j.Runs != j.Tried {
		t.Errorf("the failure: %+v", j)
	}
	near(t, "λ₁", res.Eigenvalues[0], 1, 0.05)
}

func TestAJumpThatOnlySomeSeedsMake(t *testing.T) {
	m := toy(named("a", "b"), nil)
	m.Start = func(p []float64, rng *rand.Rand) func([]float64) {
		tips := rng.Float64() < 0.5 && p[1] < 0.98
		return func(out []float64) {
			if out[0] = p[0] + 0.05*rng.NormFloat64(); tips {
				out[0] += 50
			}
		}
	}
	res := newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{})
	if j := res.Behaviour.Jumps; len(j) != 1 || j[0].Parameter != "b" || j[0].Runs == j[0].Tried || res.Resolved != 1 {
		t.Errorf("resolved %d; jumps %+v", res.Resolved, j)
	}
	near(t, "λ₁", res.Eigenvalues[0], 1, 0.02)
}

func TestBehaviourDoesNotDependOnJobs(t *testing.T) {
	m := reshuffled(named("a", "b"), 50, func(p []float64, z float64) float64 { return p[0] + 0.1*p[1]*z })
	one, many := newStudy(t, m, 1), newStudy(t, m, 1)
	one.runner, many.runner = runner.New(m, runner.Options{Jobs: 1}), runner.New(m, runner.Options{Jobs: 7})
	if a, b := one.behaviour(t, sloppy.BehaviourSettings{}), many.behaviour(t, sloppy.BehaviourSettings{}); !reflect.DeepEqual(a, b) {
		t.Errorf("one job gave %v, seven %v", a.Eigenvalues, b.Eigenvalues)
	}
}

func TestTooFewSeedsResolveNothing(t *testing.T) {
	for seeds := 1; seeds <= 2; seeds++ {
		s := newStudy(t, reshuffled(named("a", "b"), 50, func(p []float64, z float64) float64 { return p[0] + 0.01*z }), 1)
		s.setup.Seeds = seeds
		res := s.behaviour(t, sloppy.BehaviourSettings{})
		if err := res.Reduce(context.Background(), s.runner, s.space, sloppy.ReduceSettings{}); err != nil || res.Resolved != 0 || res.Low != nil || res.Reduction.Doubt == "" {
			t.Errorf("%d seeds: %v, resolved %d, reduction %+v", seeds, err, res.Resolved, res.Reduction)
		}
		near(t, "λ₁", res.Eigenvalues[0], 1, 0.1)
	}
}

func TestReduce(t *testing.T) {
	linear := named("a", "b")
	linear[0].Scale, linear[1].Scale = model.Linear, model.Linear
	for _, c := range []struct {
		name                      string
		parameters                []model.Parameter
		y                         func(p []float64, z float64) float64
		fixed, formulas, rejected []string
	}{
		{"power law", named("a", "b", "c", "d"), func(p []float64, z float64) float64 { return p[0]*p[1]*p[1] + 0.3*p[2]*z },
			[]string{"d"}, []string{"a·b²"}, nil},
		{"two ratios", named("a", "b", "c", "d"), func(p []float64, z float64) float64 { return p[0]/p[1] + 0.5*z*p[2]*p[3] },
			nil, []string{"a/b", "c·d"}, nil},
		{"linear axes", linear, func(p []float64, z float64) float64 { return p[0] + 3*p[1] + 0.05*z },
			nil, []string{"a + 3·b"}, nil},
		{"a sum is a product only at the point", named("a", "b"), func(p []float64, z float64) float64 { return 2*p[0] + p[1] + 0.01*z },
			nil, nil, []string{"b"}},
		{"switches", []model.Parameter{{Name: "a", Value: 1}, {Name: "weak", Type: model.Switch}, {Name: "idle", Type: model.Switch}},
			func(p []float64, z float64) float64 { return p[0] + 0.5*p[1] + 0.01*z }, []string{"idle"}, nil, nil},
		{"flat only at the point", named("a", "b"), func(p []float64, z float64) float64 { return p[0] + math.Pow(math.Log(p[1]), 2) + 0.01*z },
			nil, nil, []string{"b"}},
	} {
		s := newStudy(t, reshuffled(c.parameters, 1000, c.y), 1)
		res := s.behaviour(t, sloppy.BehaviourSettings{})
		if err := res.Reduce(context.Background(), s.runner, s.space, sloppy.ReduceSettings{}); err != nil {
			t.Fatal(err)
		}
		r := res.Reduction
		var formulas, rejected []string
		for _, combination := range r.Combinations {
			formulas = append(formulas, combination.Formula)
		}
		for _, omission := range r.Rejected {
			rejected = append(rejected, omission.Name)
		}
		if !slices.Equal(r.Fixed, c.fixed) || !slices.Equal(formulas, c.formulas) || !slices.Equal(rejected, c.rejected) || r.Confirmed != (c.rejected == nil) || res.Runs != s.runner.Done() {
			t.Errorf("%s: %+v", c.name, r)
		}
	}
}
