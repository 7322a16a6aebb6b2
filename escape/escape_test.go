package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

func measure(t *testing.T, m model.Model, jobs, seeds int, settings Settings) Escape {
	t.Helper()
	setup := m.Describe().Setup()
	setup.Seeds = seeds
	res, err := Run(t.Context(), runner.New(m, runner.Options{Jobs: jobs}), setup, settings)
	if err != nil {
		t.Fatal(err)
	}
	return res.Escapes[0]
}

func TestChoiceOfMethodAndIndependenceOfJobs(t *testing.T) {
	cannotRestart := well(9)
	cannotRestart.restarts = false
	for _, c := range []struct {
		chain chain
		want  Method
	}{{well(2), BruteForce}, {well(9), ForwardFlux}, {cannotRestart, BruteForce}} {
		settings := Settings{Precision: 0.2}
		one, many := measure(t, c.chain, 1, 0, settings), measure(t, c.chain, 5, 0, settings)
		if one.Method != c.want || fmt.Sprint(one) != fmt.Sprint(many) {
			t.Errorf("method %s, want %s; means %v with one job and %v with five", one.Method, c.want, one.Mean, many.Mean)
		}
		if budget := 0.5 * DefaultBudget * 400; one.Simulated > 1.2*budget {
			t.Errorf("%s simulated %v, on a budget of %v", one.Method, one.Simulated, budget)
		}
	}
}

func endingAt(c chain, outcome model.Outcome, chance func(x int) float64) chain {
	c.ends = func(x int, rng *rand.Rand) model.Outcome {
		if rng.Float64() < chance(x) {
			return outcome
		}
		return model.OK
	}
	return c
}

func beyond(level int) func(int) float64 {
	return func(x int) float64 { return float64(min(max(x-level+1, 0), 1)) }
}

func TestAnEndingIsAnExit(t *testing.T) {
	e := measure(t, endingAt(well(30), model.Collapse, func(int) float64 { return 0.01 }), 2, 0, Settings{})
	if want := 0.5 * 99; e.Low > want || e.High < want || e.Exits[2].Name != "collapse" || e.Exits[2].Share != 1 {
		t.Errorf("%v to %v by %+v, want %v by collapse", e.Low, e.High, e.Exits, want)
	}
	if want := 0.5 * math.Ln2 / 0.01; math.Abs(e.Quantiles["50"]/want-1) > 0.25 {
		t.Errorf("median %v, want %v", e.Quantiles["50"], want)
	}
	// An ending on the way out is that side's escape.
	c := well(9)
	e = measure(t, endingAt(c, "runaway", beyond(10)), 2, 0, Settings{Precision: 0.15})
	c.top = 10
	if want, _ := c.exact(0); e.Method != ForwardFlux || math.Abs(e.Mean-want) > 3*e.SE {
		t.Errorf("%v ± %v by %s, want %v", e.Mean, e.SE, e.Method, want)
	}
}

func TestSaysWhenItCannotTell(t *testing.T) {
	// Half of these runs escape at once, and the rest fall into a deep well.
	split := well(14)
	split.start = 8
	for _, c := range []struct {
		why      string
		chain    chain
		seeds    int
		settings Settings
	}{
		{"0 of 20 runs escaped", well(14), 20, Settings{Method: BruteForce, CutOff: 100}},
		{"steady rate", split, 200, Settings{Method: BruteForce, CutOff: 300}},
		{"failed before they escaped", endingAt(well(2), model.Crash, func(int) float64 { return 0.002 }), 0, Settings{}},
		{"a run failed", endingAt(well(9), model.Crash, beyond(9)), 0, Settings{}},
		{"another resting state", trapped(16), 0, Settings{Method: ForwardFlux}},
		{"try --budget", well(14), 0, Settings{Budget: 150, Thresholds: well(14).Describe().Exits[:1]}},
		{"no trial got past", well(200), 0, Settings{Budget: 100}},
	} {
		e := measure(t, c.chain, 2, c.seeds, c.settings)
		if e.Resolved || !math.IsNaN(e.Mean) || !math.IsInf(e.High, 1) || !strings.Contains(e.Why, c.why) {
			t.Errorf("mean %v (%s), want none because of %q", e.Mean, e.Why, c.why)
		}
		if exact, _ := c.chain.exact(c.chain.start); e.Low > exact {
			t.Errorf("%s: the bound %v exceeds the exact %v", c.why, e.Low, exact)
		}
	}
}

// ramp rises by one each step, and takes every step that it is asked for.
type ramp struct{ deterministic bool }

func (r ramp) Describe() model.Description {
	return model.Description{Name: "ramp", Outputs: []model.Output{{Name: "x"}}, Steps: 50, Deterministic: r.deterministic}
}

func (ramp) Run(_ context.Context, req model.Request) (model.Run, error) {
	x := make([]float64, req.Steps)
	for i := range x {
		if x[i] = float64(i + 1); i > 30 {
			x[i] = math.NaN()
		}
	}
	return model.Run{Outcome: model.OK, Steps: req.Steps, Series: [][]float64{x}}, nil
}

func TestSimulatorThatCannotStop(t *testing.T) {
	for _, m := range []ramp{{false}, {true}} {
		e := measure(t, m, 2, 0, Settings{Thresholds: []model.Stop{{Output: "x", Level: 16.5}}})
		if e.Mean != 17 || e.Low != 17 || e.High != 17 || m.deterministic != (e.Runs == 1) {
			t.Errorf("%v (%v to %v) from %d runs, want 17", e.Mean, e.Low, e.High, e.Runs)
		}
	}
}

func TestBadSettings(t *testing.T) {
	x := func(level float64, below bool) model.Stop { return model.Stop{Output: "x", Level: level, Below: below} }
	for want, settings := range map[string]Settings{
		"does not say what counts": {},
		"overlap":                  {Thresholds: []model.Stop{x(1, false), x(2, true)}},
		"not finite":               {Thresholds: []model.Stop{x(math.NaN(), false)}},
		"can restart":              {Thresholds: []model.Stop{x(1, false)}, Method: ForwardFlux},
		"precision is 10":          {Thresholds: []model.Stop{x(1, false)}, Precision: 10},
		"--param":                  {Thresholds: []model.Stop{x(1, false)}, At: []float64{1}},
		"coarse state":             {Thresholds: []model.Stop{x(1, false)}, From: map[string]float64{"x": 0}},
		"all 16 trial runs failed": {Thresholds: []model.Stop{x(99, false)}},
	} {
		_, err := Run(t.Context(), runner.New(ramp{}, runner.Options{}), ramp{}.Describe().Setup(), settings)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, runner.New(well(9), runner.Options{}), well(9).Describe().Setup(), Settings{Method: ForwardFlux}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v after cancelling", err)
	}
}

func TestAnyWaitsGiveAnOrderedInterval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var e Escape
		cutOff, total := rapid.IntRange(1, 60).Draw(t, "cut-off"), 0.0
		for _, steps := range rapid.SliceOfN(rapid.IntRange(1, 50), rapid.IntRange(1, 40).Draw(t, "runs"), 80).Draw(t, "steps") {
			w := Wait{Time: float64(steps), Exit: "up"}
			if steps > cutOff {
				w, e.CutOff = Wait{Time: float64(cutOff)}, e.CutOff+1
			}
			e.Waits, total = append(e.Waits, w), total+w.Time
		}
		e.estimateMean()
		seen := total / float64(len(e.Waits))
		if !(0 < e.Low && e.Low <= e.High) || e.Resolved && !(e.Low <= e.Mean && e.Mean <= e.High && e.Mean >= seen) || e.Resolved && e.CutOff == 0 && e.Mean != seen {
			t.Fatalf("mean %v in %v to %v; the runs lasted %v", e.Mean, e.Low, e.High, seen)
		}
		curve := Survival(e.Waits)
		for _, p := range curve {
			if !(p.Low <= p.Share && p.Share <= p.High) {
				t.Fatalf("survival %+v", p)
			}
		}
		if got, want := curve[len(curve)-1].Share, float64(e.CutOff)/float64(len(e.Waits)); math.Abs(got-want) > 1e-12 {
			t.Fatalf("survival ends at %v, want %v", got, want)
		}
	})
}

func TestAFewEarlyEscapesGiveNoSteadyRate(t *testing.T) {
	for early := minEscapes; early < 12; early++ {
		waits := slices.Repeat([]Wait{{Time: 5000}}, 100)
		for i := range early {
			waits[i] = Wait{Time: float64(5 + 3*i), Exit: "x"}
		}
		if e := OfWaits(waits); e.Resolved {
			t.Errorf("%d escapes at the start and none later give a mean of %.0f (%.0f to %.0f)", early, e.Mean, e.Low, e.High)
		}
	}
}

func TestAStartPastTheThresholdIsNoWait(t *testing.T) {
	c := well(3)
	res, err := Run(t.Context(), runner.New(c, runner.Options{}), c.Describe().Setup(), Settings{Thresholds: []model.Stop{{Output: "x", Level: -5}}})
	if err != nil || res.Escapes[0].Resolved || !strings.Contains(res.Escapes[0].Why, "already past") {
		t.Errorf("got %+v, %v", res, err)
	}
}
