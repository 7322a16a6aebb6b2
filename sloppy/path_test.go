package sloppy_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// toy is a model with one output y, given step by step.
func toy(parameters []model.Parameter, y func(p []float64, t int, rng *rand.Rand) float64) model.Func {
	return model.Func{
		Description: model.Description{Name: "toy", Parameters: parameters, Outputs: []model.Output{{Name: "y"}}, Steps: 400},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			t := 0
			return func(out []float64) { t++; out[0] = y(p, t, rng) }
		},
	}
}

func pathOf(m model.Model, seeds, jobs int, seed uint64, settings sloppy.PathSettings) (*sloppy.Result, error) {
	d := m.Describe()
	setup := d.Setup()
	setup.Seeds, setup.Seed = seeds, seed
	sp, err := space.New(d, setup.Values, space.Choice{})
	if err != nil {
		return nil, err
	}
	return sloppy.Path(context.Background(), runner.New(m, runner.Options{Jobs: jobs}), setup, sp, settings)
}

func mustPath(t *testing.T, m model.Model, seeds int, settings sloppy.PathSettings) *sloppy.Result {
	t.Helper()
	res, err := pathOf(m, seeds, 0, 1, settings)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v ± %v", what, got, want, tolerance)
	}
}

var ab = []model.Parameter{{Name: "a", Value: 2}, {Name: "b", Value: 3}}

// y = a·b² has H = (1,2)ᵀ(1,2) in log parameters, and central differences err by O(h²).
func TestPathConvergesToTheExactHessianAtSecondOrder(t *testing.T) {
	m := toy(ab, func(p []float64, _ int, _ *rand.Rand) float64 { return p[0] * p[1] * p[1] })
	m.Deterministic = true
	coarse, fine := mustPath(t, m, 0, sloppy.PathSettings{Step: 0.02}), mustPath(t, m, 0, sloppy.PathSettings{Step: 0.01})
	near(t, "λ₁", fine.Eigenvalues[0], 5, 1e-3)
	near(t, "ratio of errors", (coarse.Eigenvalues[0]-5)/(fine.Eigenvalues[0]-5), 4, 0.01)
	near(t, "cosine", floats.Dot(fine.Eigenvectors[0], []float64{1, 2})/math.Sqrt(5), 1, 1e-8)
	if fine.Eigenvalues[1] != 0 || fine.Resolved != 1 || fine.Runs != 9 {
		t.Errorf("λ₂ = %v, resolved %d, runs %d; want 0, 1, 9", fine.Eigenvalues[1], fine.Resolved, fine.Runs)
	}
}

// y = a + b·ξ has H = diag(1, b²/a²).
func TestPathIntervalsCoverTheExactEigenvalue(t *testing.T) {
	m := toy([]model.Parameter{{Name: "a", Value: 10}, {Name: "b", Value: 2}},
		func(p []float64, _ int, rng *rand.Rand) float64 { return p[0] + p[1]*rng.NormFloat64() })
	const trials = 200
	covered := 0
	for trial := range uint64(trials) {
		res, err := pathOf(m, 8, 1, trial, sloppy.PathSettings{Step: 0.01})
		if err != nil || res.Resolved != 2 {
			t.Fatalf("trial %d: %v, %+v", trial, err, res)
		}
		if res.Low[1] <= 0.04 && 0.04 <= res.High[1] {
			covered++
		}
	}
	if covered < 0.9*trials {
		t.Errorf("covered %d of %d", covered, trials)
	}
}

func TestPathTellsDriftFromSensitivity(t *testing.T) {
	// b only reshuffles the noise, as any change does in a chaotic model.
	m := toy(ab, func(p []float64, t int, rng *rand.Rand) float64 {
		return p[0] + 0.1*rand.New(rand.NewPCG(rng.Uint64(), math.Float64bits(p[0]+7*p[1]))).NormFloat64()
	})
	res := mustPath(t, m, 10, sloppy.PathSettings{})
	floor := 0.01 / (2 * 0.1 * 0.1 * 4) // var(y)/(2h²n²)
	near(t, "λ₂", res.Eigenvalues[1], floor, 0.1*floor)
	near(t, "its noise", res.Path.Noise[1], floor, 0.1*floor)
	if res.Resolved != 1 {
		t.Errorf("resolved %d, want 1", res.Resolved)
	}
}

func TestPathHandlesAwkwardParameters(t *testing.T) {
	for name, c := range map[string]struct {
		p    model.Parameter
		y    func(v float64) float64
		want float64
	}{
		"zero":        {model.Parameter{Range: model.Between(0, 4)}, func(v float64) float64 { return 2 + v }, 4},
		"negative":    {model.Parameter{Value: -3}, func(v float64) float64 { return 1 + math.Log(v/-3) }, 1},
		"integer":     {model.Parameter{Value: 2, Type: model.Integer}, func(v float64) float64 { return 1 + math.Log(v/2) }, 1},
		"integer one": {model.Parameter{Value: 1, Type: model.Integer}, func(v float64) float64 { return 1 + math.Log(v) }, 1},
		"at a bound":  {model.Parameter{Value: 1, Range: model.Between(0, 1)}, func(v float64) float64 { return 1 + 3*math.Log(v) }, 9},
		"near bound":  {model.Parameter{Value: 0.98, Range: model.Between(0, 1)}, func(v float64) float64 { return 1 + 3*math.Log(v/0.98) }, 9},
		"switch":      {model.Parameter{Value: 1, Type: model.Switch}, func(v float64) float64 { return 1 + v }, 0.25},
	} {
		c.p.Name = "p"
		res := mustPath(t, toy([]model.Parameter{c.p}, func(p []float64, _ int, _ *rand.Rand) float64 { return c.y(p[0]) }), 2, sloppy.PathSettings{})
		near(t, name, res.Eigenvalues[0], c.want, 1e-9)
	}
}

func TestPathGoesOnAfterFailedRuns(t *testing.T) {
	m := toy(append(ab[:2:2], model.Parameter{Name: "c", Value: 1}), func(p []float64, _ int, _ *rand.Rand) float64 {
		if p[0] > 2 || p[2] != 1 {
			return math.NaN()
		}
		return 1 + math.Log(p[0]/2) + 2*math.Log(p[1]/3)
	})
	res := mustPath(t, m, 3, sloppy.PathSettings{})
	near(t, "λ₁", res.Eigenvalues[0], 5, 1e-9)
	if res.Path.OneSided != 3 || len(res.LeftOut) != 1 || res.LeftOut[0].Name != "c" || len(res.Parameters) != 2 {
		t.Errorf("one-sided %d, left out %v, parameters %v", res.Path.OneSided, res.LeftOut, res.Parameters)
	}

	m.Parameters = []model.Parameter{{Name: "a", Value: 9}, ab[1], m.Parameters[2]}
	if _, err := pathOf(m, 3, 0, 1, sloppy.PathSettings{}); !errors.Is(err, sloppy.ErrNoHessian) {
		t.Errorf("at a point that always fails: %v", err)
	}
}

func TestPathScalesAZeroMeanOutputByItsSpread(t *testing.T) {
	m := toy(ab[:1], func(p []float64, _ int, rng *rand.Rand) float64 { return p[0] * rng.NormFloat64() })
	res := mustPath(t, m, 10, sloppy.PathSettings{Step: 0.01})
	near(t, "λ₁", res.Eigenvalues[0], 1, 0.01)
	if res.Path.Scales[0].By != "sd" {
		t.Errorf("scaled by %q", res.Path.Scales[0].By)
	}
}

func TestPathLogTransform(t *testing.T) {
	m := toy(ab[:1], func(p []float64, _ int, _ *rand.Rand) float64 { return p[0] })
	res := mustPath(t, m, 2, sloppy.PathSettings{Step: 1e-3, LogShift: 1e7})
	want := math.Pow(2/(2+1e7)/math.Log(2+1e7), 2)
	near(t, "λ₁", res.Eigenvalues[0], want, 1e-5*want)
}

func TestPathReportsAnUnfinishedTransient(t *testing.T) {
	m := toy(ab[:1], func(p []float64, t int, _ *rand.Rand) float64 { return 1 + p[0]*(1+5*math.Exp(-float64(t)/30)) })
	if checks := mustPath(t, m, 2, sloppy.PathSettings{}).Path; checks.BurnIn.Converged || checks.Length.Converged {
		t.Errorf("converged without a burn-in: %+v", checks)
	}
	m.BurnIn = 250
	if checks := mustPath(t, m, 2, sloppy.PathSettings{}).Path; !checks.BurnIn.Converged || !checks.Length.Converged {
		t.Errorf("not converged after the transient: %+v", checks)
	}
}

func TestPathIsTheSameForAnyJobs(t *testing.T) {
	m := toy(ab, func(p []float64, _ int, rng *rand.Rand) float64 { return p[0] + p[1]*rng.Float64() })
	one, _ := pathOf(m, 6, 1, 1, sloppy.PathSettings{})
	many, _ := pathOf(m, 6, 7, 1, sloppy.PathSettings{})
	if one == nil || !reflect.DeepEqual(one, many) {
		t.Errorf("one job: %+v\nseven: %+v", one, many)
	}
}

func TestPathNamesAJumpAndKeepsItsNumbers(t *testing.T) {
	stepped := func(jump float64) model.Func {
		return reshuffled(ab, 100, func(p []float64, z float64) float64 {
			y := 1 + 3*math.Log(p[1]/3) + 0.02*z
			if p[0] > 2.1 {
				y += jump
			}
			return y
		})
	}
	res := mustPath(t, stepped(20), 6, sloppy.PathSettings{})
	near(t, "λ₁", res.Eigenvalues[0], 100*100+9, 100)
	jumps := res.Path.Jumps
	if res.Resolved != 0 || !res.Path.LedByJumps || len(jumps) != 1 || jumps[0].Parameter != "a" || jumps[0].Runs != 6 || jumps[0].To < 2.1 {
		t.Errorf("resolved %d: %+v", res.Resolved, res.Path)
	}
	if res := mustPath(t, stepped(0), 6, sloppy.PathSettings{}); res.Resolved != 1 || res.Path.Jumps != nil {
		t.Errorf("without a jump, resolved %d: %+v", res.Resolved, res.Path)
	}
}

// y = 1 + ln a·sin + ln b·cos has two equal eigenvalues, and so no stiffest direction.
func TestPathDoesNotResolveATie(t *testing.T) {
	m := toy(ab, func(p []float64, t int, _ *rand.Rand) float64 {
		sin, cos := math.Sincos(math.Pi * float64(t) / 10)
		return 1 + math.Log(p[0]/2)*sin + math.Log(p[1]/3)*cos
	})
	m.Deterministic = true
	if res := mustPath(t, m, 0, sloppy.PathSettings{}); res.Resolved != 0 {
		t.Errorf("resolved %d of %v", res.Resolved, res.Eigenvalues)
	}
}
