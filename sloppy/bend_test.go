package sloppy_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/sloppy"
)

// persistent is x ← rho·x + s⁵·noise.
func persistent(rho float64) model.Func {
	m := toy([]model.Parameter{{Name: "rho", Value: rho}, {Name: "s", Value: 1}}, nil)
	m.Steps, m.BurnIn = 2000, 400
	m.Start = func(p []float64, rng *rand.Rand) func([]float64) {
		x, size := 0.0, math.Pow(p[1], 5)
		return func(out []float64) { x = p[0]*x + size*rng.NormFloat64(); out[0] = x }
	}
	return m
}

// level is y = 1 + f(ln a) + ln b, and a little noise.
func level(f func(x float64) float64) model.Func {
	return toy(named("a", "b"), func(p []float64, _ int, rng *rand.Rand) float64 {
		return 1 + f(math.Log(p[0])) + math.Log(p[1]) + 0.01*rng.NormFloat64()
	})
}

func TestAStepThatIsTooLongIsShortenedOrNotTrusted(t *testing.T) {
	losses := map[string]func(m model.Model, step float64) *sloppy.Result{
		"behaviour": func(m model.Model, step float64) *sloppy.Result {
			return newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{Step: step})
		},
		"path": func(m model.Model, step float64) *sloppy.Result {
			return mustPath(t, m, 8, sloppy.PathSettings{Step: step})
		},
	}
	for name, m := range map[string]model.Func{
		"near a unit root":        persistent(0.9),
		"a step past a unit root": persistent(0.95),
		"saturating":              level(func(x float64) float64 { return 0.1 * math.Tanh(40*x) }),
		"cubic":                   level(func(x float64) float64 { return 200 * x * x * x }),
	} {
		for loss, hessian := range losses {
			truth := hessian(m, 1e-4)
			right := func(res *sloppy.Result) bool {
				return math.Abs(floats.Dot(res.Eigenvectors[0], truth.Eigenvectors[0])) > 0.95 && res.Low[0] <= truth.High[0] && truth.Low[0] <= res.High[0]
			}
			if res := hessian(m, 0); res.Resolved == 0 || !right(res) {
				t.Errorf("%s, %s: resolved %d, λ₁ = %v along %v; want %v along %v", name, loss, res.Resolved, res.Eigenvalues[0], res.Eigenvectors[0], truth.Eigenvalues[0], truth.Eigenvectors[0])
			}
			if res := hessian(m, 0.1); res.Resolved > 0 && !right(res) {
				t.Errorf("%s, %s: a given step resolves λ₁ = %v along %v; want %v along %v", name, loss, res.Eigenvalues[0], res.Eigenvectors[0], truth.Eigenvalues[0], truth.Eigenvectors[0])
			}
		}
	}
}

func TestAStaircaseKeepsTheLongStep(t *testing.T) {
	m := level(func(x float64) float64 { return 3 * math.Round(x*70) / 70 })
	for _, res := range []*sloppy.Result{newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{}), mustPath(t, m, 4, sloppy.PathSettings{})} {
		near(t, res.Loss, res.Eigenvalues[0], 10, 1)
	}
}

func TestAKinkWithinTheStepIsNotTakenForASlope(t *testing.T) {
	m := level(func(x float64) float64 { return 4 * max(x-0.02, 0) })
	if res := newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{}); res.Resolved > 0 && res.Eigenvectors[0][1] < 0.95 {
		t.Errorf("v₁ = %v", res.Eigenvectors[0])
	}
}

func TestAParameterWithLittleRoomIsNotLeftOut(t *testing.T) {
	m := level(func(x float64) float64 { return 3*x + 0*math.Sqrt(0.02-math.Abs(x)) })
	res := newStudy(t, m, 1).behaviour(t, sloppy.BehaviourSettings{})
	if near(t, "λ₁", res.Eigenvalues[0], 10, 0.1); res.LeftOut != nil || len(res.Behaviour.Jumps) != 2 {
		t.Errorf("left out %v, jumps %v", res.LeftOut, res.Behaviour.Jumps)
	}
}

func TestShorteningKeepsToTheBudget(t *testing.T) {
	for _, budget := range []int{56, 75, 100} {
		s := newStudy(t, level(func(x float64) float64 { return 0.1 * math.Tanh(40*x) }), 1)
		if res := s.behaviour(t, sloppy.BehaviourSettings{Budget: budget}); res.Runs > budget || res.Runs != s.runner.Done() || res.Resolved > 0 && res.High[0] < 17 {
			t.Errorf("budget %d: %d runs, resolved %d, λ₁ up to %v", budget, res.Runs, res.Resolved, res.High[0])
		}
	}
}

func TestWhatHasNoSteadyStateIsNotTakenForOne(t *testing.T) {
	m := toy(named("a", "b"), nil)
	m.Outputs = []model.Output{{Name: "walk"}, {Name: "steady"}, {Name: "rising"}}
	m.Start = func(p []float64, rng *rand.Rand) func([]float64) {
		x, time := 0.0, 0.0
		return func(out []float64) {
			x, time = x+math.Pow(p[0], 5)*rng.NormFloat64(), time+1
			out[0], out[1], out[2] = x, p[1]+0.1*rng.NormFloat64(), p[1]*time+rng.NormFloat64()
		}
	}
	s := newStudy(t, m, 1)
	res := s.behaviour(t, sloppy.BehaviourSettings{})
	if len(res.LeftOut) != 1 || res.LeftOut[0].Name != "walk" || res.Resolved != 1 || res.Eigenvectors[0][1] < 0.99 || !slices.Equal(res.Behaviour.Drifting, []string{"rising"}) {
		t.Errorf("left out %v, drifting %v, resolved %d, v₁ = %v", res.LeftOut, res.Behaviour.Drifting, res.Resolved, res.Eigenvectors[0])
	}
	s.setup.Outputs = []string{"walk"}
	if res := s.behaviour(t, sloppy.BehaviourSettings{}); res.Resolved != 0 || res.Behaviour.Stopped != sloppy.StopWanders {
		t.Errorf("a walk alone: resolved %d, stopped by %q", res.Resolved, res.Behaviour.Stopped)
	}
}

func TestMovesReuseTheRunsAtThePoint(t *testing.T) {
	s := newStudy(t, level(math.Sin), 1)
	res := s.behaviour(t, sloppy.BehaviourSettings{})
	before := s.runner.Done()
	if err := res.AddMoves(context.Background(), s.runner, s.space); err != nil {
		t.Fatal(err)
	}
	if start := res.Moves[0]; s.runner.Done()-before != sloppy.MovesCost || len(start.Runs) != 4 || len(start.Series[0]) != s.setup.Steps {
		t.Errorf("%d more runs, and %d at the point", s.runner.Done()-before, len(start.Runs))
	}
}
