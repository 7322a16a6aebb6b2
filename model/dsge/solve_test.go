package dsge_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // unless the command line gives another
		panic(err)
	}
	m.Run()
}

func TestGrowthModelFollowsItsExactRule(t *testing.T) {
	m := loadFile(t, "testdata/growth.mod", nil)
	rapid.Check(t, func(rt *rapid.T) {
		alpha, rho, rate := rapid.Float64Range(0.05, 0.8).Draw(rt, "alpha"), rapid.Float64Range(-0.99, 0.99).Draw(rt, "rho"), rapid.Float64Range(0.1, 50).Draw(rt, "rate")
		s, err := m.Solve(t.Context(), []float64{alpha, rho, rate, 0.01}, 2)
		if err != nil || s.Outcome != model.OK {
			rt.Fatal(err, s.Detail)
		}
		// In logarithms capital is an AR(2) with roots alpha and rho.
		k := math.Pow(alpha/(1+rate/100), 1/(1-alpha))
		sd := 0.01 * k * math.Sqrt((1+alpha*rho)/((1-alpha*rho)*(1-alpha*alpha)*(1-rho*rho)))
		got := []float64{s.SteadyState[0], s.Responses["e"]["k"][0], s.Responses["e"]["k"][1], s.SD[0], s.Autocorrelation[0], s.Correlation[0][1]}
		if want := []float64{k, k, k * (alpha + rho), sd, (alpha + rho) / (1 + alpha*rho), 1}; !floats.EqualApprox(got, want, 1e-9) {
			rt.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestUnitsOfMeasureDoNotMatter(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		scale := func(name string) float64 { return math.Pow(10, float64(rapid.IntRange(-8, 8).Draw(rt, name))) }
		unit, row := scale("unit"), scale("row")
		s := solved(t, load(t, fmt.Sprintf("var x a; varexo e; model; %v*(x/%[2]v - 0.9*x(+1)/%[2]v - a); a = a(-1)/2 + e; end; shocks; var e = 0.75; end;", row, unit), dsge.Options{}))
		if got := []float64{s.SD[0] * 0.55 / unit, s.SD[1]}; !floats.EqualApprox(got, []float64{1, 1}, 1e-10) {
			rt.Errorf("the standard deviations are %v of their true size", got)
		}
	})
}

func TestOutcomes(t *testing.T) {
	for equations, want := range map[string]model.Outcome{
		"x = e; y = 2*x;":                                                model.OK,
		"x = x(-1) + e; y = y(+1)/2;":                                    model.OK,
		"x = 2*x(+1) + e; y = x;":                                        dsge.Indeterminate,
		"x = 2*x(-1) + e; y = x;":                                        dsge.NoStableSolution,
		"x = 2*x(-1) + e; y = 2*y(+1);":                                  dsge.RankFailure,
		"x + y = e; 2*x + 2*y = 2*e;":                                    dsge.RankFailure,
		"x^2 + 1 = e; y = x;":                                            dsge.NoSteadyState,
		"x = x(-1) + 1 + e; y = x;":                                      dsge.NoSteadyState,
		"exp(x) = y; y = y(-1)/2 + e;":                                   dsge.NoSteadyState,
		"x = sqrt(y); y = y(-1)/2 + e;":                                  model.NoSolution,
		"x = e; y = 1; end; steady_state_model; y = 2;":                  dsge.NoSteadyState,
		"x = e; y = u; end; shocks; var e = 1; var u = 1; var e, u = 2;": model.NoSolution,
		"x = e; y = u; end; shocks; var e = -1;":                         model.NoSolution,
		"x = x(-1) + 1 + e; y = u; end; steady(nocheck); steady_state_model; x = 0;": model.OK,
	} {
		m := load(t, "var x y; varexo e u; model; "+equations+" end;", dsge.Options{})
		setup := m.Describe().Setup()
		s, err := m.Solve(t.Context(), setup.Values, 2)
		if err != nil {
			t.Fatal(err)
		}
		run, err := m.Run(t.Context(), m.Describe().Request(setup, setup.Values, 0))
		if err != nil || s.Outcome != want || run.Outcome != want || (want == model.OK) != (s.Responses != nil) || (want == model.OK) != (run.Series != nil) {
			t.Errorf("%s solves as %q (%s) and runs as %q, want %q; error %v", equations, s.Outcome, s.Detail, run.Outcome, want, err)
		}
	}
}

func TestRunsHaveTheExactMoments(t *testing.T) {
	m := load(t, `var x y still; varexo e u; model; x = 1 + x(-1)/2 + e; y = u; still = 0.1*x + 0.2*x - 0.3*x; end;
		shocks; var e = 0.75; var u = 4; corr e, u = 0.6; end;`, dsge.Options{})
	setup := m.Describe().Setup()
	setup.Steps = 100_000
	run, err := m.Run(t.Context(), m.Describe().Request(setup, setup.Values, 0))
	if err != nil {
		t.Fatal(err)
	}
	mean, sd := stat.MeanStdDev(run.Series[0], nil)
	near(t, "the mean", mean, 2, 0.02)
	near(t, "the standard deviation", sd, 1, 0.012)
	near(t, "the correlation", stat.Correlation(run.Series[0], run.Series[1], nil), 0.6*math.Sqrt(0.75), 0.012)
	if slices.Min(run.Series[2]) != slices.Max(run.Series[2]) {
		t.Error("rounding error moves a constant")
	}
}
