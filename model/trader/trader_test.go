package trader

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/brink/brink/model"
)

func request(set map[string]float64, change func(*model.Request)) model.Request {
	s := description.Setup()
	for name, v := range set {
		s.Values[slices.Index(description.ParameterNames(), name)] = v
	}
	req := description.Request(s, s.Values, 0)
	change(&req)
	return req
}

func newMarket(agents int) *market {
	m := new(market)
	m.reset(agents)
	return m
}

func mustRun(t interface{ Fatal(...any) }, req model.Request) model.Run {
	run, err := Model{}.Run(context.Background(), req)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// The steady state of the equation for infinitely many agents at g = 35.
func TestSteadyState(t *testing.T) {
	run := mustRun(t, request(map[string]float64{"g": 35, "agents": 20_000}, func(r *model.Request) { r.Steps = 2100 }))
	want, se := []float64{0.0908607, 0.0230713, 0.0040261}, []float64{2e-4, 7e-5, 2.2e-5}
	for k, series := range run.Series {
		if got := stat.Mean(series[100:], nil); math.Abs(got-want[k]) > 4*se[k] {
			t.Errorf("%s = %.6f, want %.6f", description.Outputs[k].Name, got, want[k])
		}
	}
}

func TestRunaway(t *testing.T) {
	for want, set := range map[string]map[string]float64{
		"buying":  {"agents": 2000, "g": 60},
		"selling": {"agents": 2000, "g": 60, "eps_plus": 0.072, "eps_minus": -0.078},
	} {
		run := mustRun(t, request(set, func(*model.Request) {}))
		if run.Outcome != Runaway || !strings.HasPrefix(run.Detail, want) {
			t.Fatalf("outcome %q (%s), want %s to run away", run.Outcome, run.Detail, want)
		}
		stopped := mustRun(t, request(set, func(r *model.Request) { r.Stop = description.Exits }))
		if stopped.Outcome != model.OK || stopped.Steps >= run.Steps {
			t.Errorf("%s: the exits stopped the run at step %d with %q; it ran away at %d", want, stopped.Steps, stopped.Outcome, run.Steps)
		}
	}
}

func TestAnyParametersKeepAValidState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, lo, hi float64) float64 { return rapid.Float64Range(lo, hi).Draw(t, name) }
		set := map[string]float64{
			"g": draw("g", 0, 100), "gamma": draw("gamma", 0, 10), "nu_ex": draw("nu_ex", 0, 50), "dt": draw("dt", 0.01, 1),
			"eps_plus": draw("eps_plus", 0.01, 1), "eps_minus": -draw("eps_minus", 0.01, 1), "agents": math.Round(draw("agents", 1, 600)),
		}
		req := request(set, func(r *model.Request) { r.Steps, r.KeepState, r.Vectors = 2, true, []string{"density"} })
		run := mustRun(t, req)
		m := newMarket(int(set["agents"]))
		if err := m.decode(run.State); err != nil {
			t.Fatal(err)
		}
		if got, want := m.mean(), run.Series[0][run.Steps-1]; got != want || !slices.Equal(m.encode(), run.State) {
			t.Fatalf("the saved state has mean %v, the run %v", got, want)
		}
		if mass := floats.Sum(run.Vectors[0][0]) * 2 / DensityCells; math.Abs(mass-1) > 1e-12 {
			t.Fatalf("the density integrates to %v", mass)
		}
		if !reflect.DeepEqual(run, mustRun(t, req)) {
			t.Fatal("the same request gave another run")
		}
	})
}

func lifted(t *testing.T, from *market, coarse model.Coarse) *market {
	t.Helper()
	req := request(nil, func(r *model.Request) { r.Lift = &coarse })
	if from != nil {
		req.Start = from.encode()
	}
	m := new(market)
	if err := m.start(parametersOf(req.Values), req); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLift(t *testing.T) {
	for _, mean := range []float64{-0.9, 0, 0.16, 0.5} {
		if got := lifted(t, nil, model.Coarse{Outputs: map[string]float64{"mean": mean}}).mean(); math.Abs(got-mean) > 1e-5 {
			t.Errorf("lifted to mean %v, got %v", mean, got)
		}
	}
	rest := lifted(t, nil, model.Coarse{Outputs: map[string]float64{"mean": 0.106, "sell_rate": 0.5}})
	if rest.sellRate != 0.5 || rest.buyRate < 0.0267/1.5 || rest.buyRate > 0.0267*1.5 {
		t.Errorf("rates %v and %v; want near the steady 0.0267, and 0.5", rest.buyRate, rest.sellRate)
	}
	moved := lifted(t, rest, model.Coarse{Outputs: map[string]float64{"mean": 0.2}})
	if math.Abs(moved.mean()-0.2) > 1e-5 || moved.sellRate != 0.5 {
		t.Errorf("a lift from a saved state gave mean %v and sell rate %v", moved.mean(), moved.sellRate)
	}
	got := lifted(t, nil, model.Coarse{Vectors: map[string][]float64{"density": {-0.1, 3, 0, 1}}}).density(4)
	if want := []float64{0, 1.5, 0, 0.5}; !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("lifted density %v, want %v", got, want)
	}
}

func TestNearbyRunsStayClose(t *testing.T) {
	last := func(g float64) float64 {
		return mustRun(t, request(map[string]float64{"g": g, "agents": 10_000}, func(r *model.Request) { r.Steps = 40 })).Series[0][39]
	}
	if d := math.Abs(last(35.01) - last(35)); d > 1e-3 { // independent runs differ by 7e-3
		t.Errorf("runs with one seed differ by %v", d)
	}
}

func TestBadStarts(t *testing.T) {
	state := newMarket(50_000).encode()
	for want, change := range map[string]func(*model.Request){
		"not from this version": func(r *model.Request) { r.Start = []byte("brink trader 0") },
		"has 3 agents":          func(r *model.Request) { r.Start = newMarket(3).encode() },
		"damaged":               func(r *model.Request) { r.Start = append(state[:len(state)-4], 0xff, 0xff, 0xff, 0xff) },
		"mean = 1.5":            func(r *model.Request) { r.Lift = &model.Coarse{Outputs: map[string]float64{"mean": 1.5}} },
		`a given "men"`:         func(r *model.Request) { r.Lift = &model.Coarse{Outputs: map[string]float64{"men": 0}} },
		"not finite":            func(r *model.Request) { r.Lift = &model.Coarse{Outputs: map[string]float64{"mean": math.NaN()}} },
		"positive, finite":      func(r *model.Request) { r.Lift = &model.Coarse{Vectors: map[string][]float64{"density": {}}} },
	} {
		if _, err := (Model{}).Run(t.Context(), request(nil, change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestCancelsWithinAWindow(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	req := request(map[string]float64{"nu_ex": 1e4, "dt": 100}, func(r *model.Request) { r.Steps = 1 })
	if _, err := (Model{}).Run(ctx, req); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error %v", err)
	}
}
