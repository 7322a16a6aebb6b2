//go:build acceptance

package tipping

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/model/trader"
	"github.com/brink/brink/model/trader/density"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/surrogate"
)

// reference is a waiting time measured on the simulator, and the factor allowed about it.
type reference struct{ at, mean, se, factor float64 }

const traderFold = 45.598

var (
	traderWaits   = []reference{{45.25, 25500, 3700, 2}, {45.4, 1074.1, 72.6, 1.5}, {45.5, 268.1, 11.2, 1.5}}
	epidemicWaits = []reference{{0.295, 523, 35, 1.5}, {0.3, 234, 10, 1.5}}
)

func setupWith(t *testing.T, m model.Model, seed uint64, values map[string]float64) model.Setup {
	setup := m.Describe().Setup()
	setup.Seed = seed
	for name, v := range values {
		if err := m.Describe().Set(&setup, name, v); err != nil {
			t.Fatal(err)
		}
	}
	return setup
}

func tip(t *testing.T, m model.Model, setup model.Setup, s Settings, waits []reference) *Result {
	for _, w := range waits {
		s.At = append(s.At, w.at)
	}
	res, err := Run(t.Context(), runner.New(m, runner.Options{}), setup, s)
	if err != nil {
		t.Fatal(err)
	}
	if len(res.Folds) != 1 {
		t.Logf("seed %d: %s", setup.Seed, res.Why)
		return res
	}
	line := fmt.Sprintf("seed %d: %s at lag %v, fold %.4f (%.4f to %.4f)", setup.Seed, res.Fit.Coordinate.Name, res.Fit.Lag, res.Folds[0].Parameter, res.Folds[0].Low, res.Folds[0].High)
	for _, e := range res.Escapes {
		line += fmt.Sprintf(", %.0f (%.0f to %.0f)", e.Mean, e.Low, e.High)
	}
	t.Log(line)
	return res
}

func meets(res *Result, fold, tolerance float64, waits []reference, overlap bool) bool {
	ok := len(res.Folds) == 1 && math.Abs(res.Folds[0].Parameter-fold) <= tolerance
	for i, e := range res.Escapes {
		w := waits[i]
		ok = ok && math.Abs(math.Log(e.Mean/w.mean)) <= math.Log(w.factor) && (!overlap || e.Low <= w.mean+1.96*w.se && e.High >= w.mean-1.96*w.se)
	}
	return ok
}

func TestAcceptanceTrader(t *testing.T) {
	var passed int
	for seed := uint64(1); seed <= 10; seed++ {
		res := tip(t, trader.Model{}, setupWith(t, trader.Model{}, seed, nil), Settings{Parameter: "g", Range: model.Between(35, 48)}, traderWaits)
		if meets(res, traderFold, 0.03, traderWaits, true) {
			passed++
		}
		if seed <= 3 && res.Learnt != nil {
			compareSurrogates(t, res, seed)
		}
	}
	if t.Logf("%d of 10 seeds meet every target", passed); passed < 8 {
		t.Fail()
	}
}

// compareSurrogates learns every other kind of model from the same bursts.
func compareSurrogates(t *testing.T, res *Result, seed uint64) {
	within := res.Fit.SDE.State
	for _, s := range []surrogate.ReducedSettings{{Kind: surrogate.KindMap}, {Kind: surrogate.KindField}, {Kind: surrogate.KindField, Form: surrogate.Network}} {
		s.Within, s.Seed = within, seed
		trial, err := res.Try(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		if len(trial.Folds) != 1 {
			t.Errorf("  %s, %s: %s", trial.Kind, trial.Form, trial.Why)
			continue
		}
		f := trial.Folds[0]
		t.Logf("  %s, %s: fold %.4f (%.4f to %.4f), relaxation %.3f at g = %.2f %s", trial.Kind, trial.Form, f.Parameter, f.Low, f.High,
			-trial.Diagram.Branches[0].Points[0].Growth, trial.Diagram.Branches[0].Points[0].Parameter, trial.Why)
		if s.Kind == surrogate.KindMap && (trial.Why != "" || math.Abs(f.Parameter-traderFold) > 0.1) {
			t.Error("the default reduced model misses")
		}
	}
	for _, s := range []surrogate.SDESettings{
		{Coordinate: "mean", Lag: 1, Form: surrogate.Polynomial}, {Coordinate: "mean", Form: surrogate.Polynomial},
		{Coordinate: surrogate.Diffusion, Form: surrogate.Polynomial}, {Coordinate: surrogate.Combination, Form: surrogate.Network},
	} {
		s.Within, s.Seed = within, seed
		fit, err := surrogate.LearnSDE(t.Context(), res.Data, s)
		if err != nil {
			t.Fatal(err)
		}
		_, fold, _ := fit.SDE.Fold(res.Folds[0].Outputs["mean"], res.Folds[0].Parameter)
		line := fmt.Sprintf("  sde on %s, %s, lag %v: fold %.4f", s.Coordinate, s.Form, fit.Lag, fold)
		for _, w := range traderWaits {
			mean, _ := fit.SDE.Waiting(surrogate.Passage{Parameter: w.at, Start: fit.SDE.Steady(w.at)[0].Z, Exit: min(res.Learnt.Exits[0].Level, fit.SDE.State.Max)})
			line += fmt.Sprintf(", %.0f", mean+res.Transit)
		}
		t.Log(line)
	}
}

func TestAcceptanceEpidemic(t *testing.T) {
	for seed := uint64(1); seed <= 3; seed++ {
		res := tip(t, epidemic.Model{}, setupWith(t, epidemic.Model{}, seed, nil), Settings{Parameter: "lambda", Range: model.Between(0.1, 0.4)}, epidemicWaits)
		if !meets(res, 0.302, 0.005, epidemicWaits, false) {
			t.Errorf("seed %d misses", seed)
		}
	}
}

// The truth for these markets is the fold of the exact equation for many agents.
func TestAcceptanceOtherMarkets(t *testing.T) {
	rng := rand.New(rand.NewPCG(2024, 7))
	within := func(lo, hi float64) float64 { return math.Round(1000*(lo+(hi-lo)*rng.Float64())) / 1000 }
	for range 2 {
		values := map[string]float64{"gamma": within(0.85, 1.15), "eps_plus": within(0.07, 0.085), "nu_ex": within(16, 24)}
		values["eps_minus"] = within(0.002, 0.005) - values["eps_plus"]
		setup, over := setupWith(t, trader.Model{}, 1, values), model.Between(10, 110)
		values["exact"] = 1
		exact, err := continuation.OfModel(t.Context(), density.Model{}, setupWith(t, density.Model{}, 1, values), "g", over)
		if err != nil || len(exact.Folds) == 0 {
			t.Fatal(values, exact.Folds, err)
		}
		truth := exact.Folds[0].Parameter
		t.Logf("%v: the fold is at %.4f", values, truth)
		if res := tip(t, trader.Model{}, setup, Settings{Parameter: "g", Range: over}, nil); !meets(res, truth, 0.002*truth, nil, false) {
			t.Error("the fold is not within 0.2%")
		}
	}
}
