package analyse_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/boundary"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// The lake's clear and turbid states join round a cusp, so they are one regime. Its
// fold is at the first maximum of 0.55x − x²/(1 + x²), which is 0.08339.
func TestFindsAFoldWithinOneRegime(t *testing.T) {
	lake := plane{described("load", "loss"), [2]float64{}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		x := s[0]
		return [2]float64{x + 0.5*(0.07*p[0]-0.55*p[1]*x+x*x/(1+x*x)) + 0.004*rng.NormFloat64()}
	}}
	res := mustRun(t, lake, 0, analyse.Settings{Budget: 500, Parameter: "load"})
	b := mustBoundary(t, res, boundary.Jump, boundary.Parameter)
	if b.Hysteresis != boundary.Present || res.Tip == nil || len(res.Tip.Folds) != 1 || math.Abs(0.07*res.Tip.Folds[0].Parameter/0.08339-1) > 0.01 {
		t.Errorf("at %v with hysteresis %s; skipped %v", b.At, b.Hysteresis, res.Skipped)
	}
}

// Both states of this gene switch are one regime, and the runs that tip half way are another.
func TestFindsAJumpBehindRunsCaughtInPassage(t *testing.T) {
	gene := plane{described("signal", "feedback", "decay"), [2]float64{0.05}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		x := s[0]
		return [2]float64{x + 0.2*(0.11*p[0]+1.8*p[1]*x*x/(1+x*x)-p[2]*x) + 0.0134*rng.NormFloat64()}
	}}
	gene.Steps, gene.BurnIn = 1000, 200
	for i, r := range []model.Range{model.Between(0.2, 2.7), model.Between(0.67, 1.33), model.Between(0.7, 1.4)} {
		gene.Parameters[i].Search = r
	}
	setup := gene.Setup()
	for _, setup.Seed = range []uint64{2, 7} {
		res, err := analyse.Run(t.Context(), runner.New(gene, runner.Options{}), setup, analyse.Settings{Budget: 1000})
		if err != nil || res.Tip == nil || len(res.Tip.Folds) != 1 {
			t.Fatalf("seed %d gives no fold: %v", setup.Seed, err)
		}
		// Noise tips a run before the fold, never after it.
		if b := res.Boundary; b.Hysteresis != boundary.Present || b.After.Mean < 1.4 || b.Distance > b.Line.Distance(res.Tip.Folds[0].Parameter) {
			t.Errorf("seed %d: a jump to %v at %v, hysteresis %s, and folds %v", setup.Seed, b.After.Mean, b.At, b.Hysteresis, res.Tip.Folds)
		}
	}
}

func TestInventsNoJumpWithinARegime(t *testing.T) {
	for name, level := range map[string]func(p, offset float64) float64{
		"steep":         func(p, _ float64) float64 { return math.Tanh(8 * math.Log(p/1.3)) },
		"kink":          func(p, _ float64) float64 { return 1 + max(p-1.5, 0) },
		"seeds scatter": func(_, offset float64) float64 { return 5 + offset },
	} {
		m := model.Func{Description: described("a", "idle"), Start: func(p []float64, rng *rand.Rand) func([]float64) {
			x := level(p[0], rng.NormFloat64())
			return func(out []float64) { out[0] = x + 0.01*rng.NormFloat64() }
		}}
		m.Restarts, m.Steps, m.BurnIn = false, 100, 20
		if b := mustRun(t, m, 0, analyse.Settings{Budget: 600}).Boundary; b != nil && b.Kind == boundary.Jump {
			t.Errorf("%s: a jump from %s to %s at %v", name, b.From, b.To, b.At)
		}
	}
}

// Strong noise blurs the onset, so that the swings less than double across it.
func TestFindsTheStartOfNoisyCycles(t *testing.T) {
	hopf := plane{described("gain"), [2]float64{}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		grow := math.Exp(0.1 * (p[0] - 1.4 - s[0]*s[0] - s[1]*s[1]))
		sin, cos := math.Sincos(0.2)
		return [2]float64{grow*(cos*s[0]-sin*s[1]) + 0.032*rng.NormFloat64(), grow * (sin*s[0] + cos*s[1])}
	}}
	hopf.Steps, hopf.BurnIn, hopf.Parameters[0].Scale, hopf.Parameters[0].Search = 1000, 100, model.Linear, model.Between(0, 2)
	b := mustBoundary(t, mustRun(t, hopf, 0, analyse.Settings{Budget: 400}), boundary.CyclesStart, boundary.Parameter)
	if math.Abs(b.After.Period-31.4) > 4 {
		t.Errorf("period %v", b.After.Period)
	}
}
