package density

import (
	"context"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/trader"
)

func defaults(g, exact float64) []float64 {
	values := description.Setup().Values
	values[0], values[6] = g, exact
	return values
}

func diagram(t testing.TB, values []float64, lo, hi float64) continuation.Diagram {
	t.Helper()
	setup := description.Setup()
	setup.Values = values
	d, err := continuation.OfModel(t.Context(), Model{}, setup, "g", model.Between(lo, hi))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s is %.8g, want %.8g ± %g", what, got, want, tol)
	}
}

// The figures are from finite differences of width 0.001 and 0.0005, extrapolated.
func TestBranches(t *testing.T) {
	for exact, want := range []struct{ fold, mean, stable, unstable float64 }{
		{41.898, 0.159305, 0.0977893, 0.264201},
		{45.598, 0.161822, 0.0908607, 0.296408},
	} {
		d := diagram(t, defaults(40, float64(exact)), 35, 48)
		if len(d.Folds) != 1 || len(d.Others) != 0 || len(d.Branches) != 1 {
			t.Fatalf("exact = %d: folds %v, others %v, %d branches", exact, d.Folds, d.Others, len(d.Branches))
		}
		near(t, "the fold", d.Folds[0].Parameter, want.fold, 0.001)
		near(t, "its mean", d.Folds[0].Outputs["mean"], want.mean, 1e-4)
		points := d.Branches[0].Points
		near(t, "the stable mean at g = 35", points[0].Outputs["mean"], want.stable, 2e-5)
		near(t, "the unstable mean at g = 35", points[len(points)-1].Outputs["mean"], want.unstable, 2e-5)
		for _, p := range points {
			if p.Stable != (p.Outputs["mean"] < d.Folds[0].Outputs["mean"]) {
				t.Errorf("exact = %d: wrong stability at %v", exact, p)
			}
		}
	}
}

func run(t testing.TB, req model.Request) model.Run {
	t.Helper()
	req.Outputs = description.OutputNames()
	r, err := Model{}.Run(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTimeSteppingAgreesWithTheSteadyStateAndItsGrowthRate(t *testing.T) {
	for exact := range 2 {
		values := defaults(35, float64(exact))
		rest := diagram(t, values, 35, 35.1).Branches[0].Points[0]
		r := run(t, model.Request{Values: values, Steps: 60, Vectors: []string{"density"}})
		mean, want := r.Series[0], rest.Outputs["mean"]
		near(t, "the final mean", mean[59], want, 1e-4)
		near(t, "the rate of approach", math.Log((mean[59]-want)/(mean[55]-want)), rest.Growth, 1e-3)
		for _, density := range r.Vectors[0] {
			near(t, "the mass", floats.Sum(density)*2/trader.DensityCells, 1, 1e-12)
			if floats.Min(density) < 0 {
				t.Fatalf("a negative density: %v", density)
			}
		}
	}
}

// Jumps that fit no grid, and that are large enough for the two equations to differ.
func TestExactEquationFollowsTheAgents(t *testing.T) {
	values := []float64{2, 0.7, 0.2731, -0.1913, 3.1, 0.4, 1}
	equation := run(t, model.Request{Values: values, Steps: 12})
	values[6] = 400_000
	agents, err := trader.Model{}.Run(t.Context(), model.Request{Values: values, Seed: 1, Steps: 12, Outputs: description.OutputNames()})
	if err != nil {
		t.Fatal(err)
	}
	for k, name := range description.OutputNames() {
		near(t, "the largest difference in "+name, floats.Distance(equation.Series[k], agents.Series[k], math.Inf(1)), 0, 0.003)
	}
}

func TestSteadyStatesBalanceAndMirror(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, lo, hi float64) float64 { return rapid.Float64Range(lo, hi).Draw(t, name) }
		p := parameters{gamma: draw("gamma", 0.5, 2), epsPlus: draw("up", 0.04, 1), epsMinus: -draw("down", 0.04, 1), exact: rapid.Bool().Draw(t, "exact")}
		p.nuEx = 0.25 / (p.epsPlus*p.epsPlus + p.epsMinus*p.epsMinus)
		nu := pair{p.nuEx * draw("good", 1, 1.3), p.nuEx}
		m := newMarket(p, 0)
		rho := m.steady(nu)
		r, mean := m.trades(rho, nu), floats.Dot(m.mean, rho)
		// Decay undoes the news, less what trades return to 0: 1 each, plus any overshoot.
		lost := nu[0]*p.epsPlus + nu[1]*p.epsMinus - p.gamma*mean - r[0] + r[1]
		low, high := -1e-4, 1e-4
		if p.exact {
			low, high = low+r[1]*p.epsMinus, high+r[0]*p.epsPlus
		}
		if !(lost > low && lost < high) {
			t.Fatalf("the mean is out of balance by %g", lost)
		}
		p.epsPlus, p.epsMinus, nu = -p.epsMinus, -p.epsPlus, pair{nu[1], nu[0]}
		m = newMarket(p, 0)
		if mirrored := floats.Dot(m.mean, m.steady(nu)); math.Abs(mirrored+mean) > 2e-4 {
			t.Fatalf("mean %g, and mirrored %g", mean, mirrored)
		}
	})
}

func TestStarts(t *testing.T) {
	for exact := range 2 {
		values := defaults(40, float64(exact))
		whole := run(t, model.Request{Values: values, Steps: 12})
		first := run(t, model.Request{Values: values, Steps: 8, KeepState: true, Vectors: []string{"density"}, VectorEvery: 8})
		near(t, "the restarted mean", run(t, model.Request{Values: values, Steps: 4, Start: first.State}).Series[0][3], whole.Series[0][11], 0)
		lift := &model.Coarse{Vectors: map[string][]float64{"density": first.Vectors[0][0]}, Outputs: map[string]float64{"buy_rate": first.Series[1][7], "sell_rate": first.Series[2][7]}}
		near(t, "the lifted mean", run(t, model.Request{Values: values, Steps: 4, Lift: lift}).Series[0][3], whole.Series[0][11], 2e-3)
		values[2] += 1e-7
		near(t, "the mean on a new mesh", run(t, model.Request{Values: values, Steps: 4, Start: first.State}).Series[0][3], whole.Series[0][11], 1e-5)
		for _, cut := range []int{0, len(stateHeader), len(first.State) - 8, len(first.State) - 8*(order+1)} {
			if _, err := (Model{}).Run(t.Context(), model.Request{Values: values, Steps: 1, Start: first.State[:cut]}); err == nil {
				t.Errorf("a state cut to %d bytes gave no error", cut)
			}
		}
	}
}

func TestRunsAwayBeyondTheFold(t *testing.T) {
	for exact := range 2 {
		if r := run(t, model.Request{Values: defaults(60, float64(exact)), Steps: 400}); r.Outcome != trader.Runaway {
			t.Errorf("exact = %d: outcome %q", exact, r.Outcome)
		}
	}
}

func BenchmarkDiagram(b *testing.B) {
	for exact := range 2 {
		b.Run(fmt.Sprint("exact=", exact), func(b *testing.B) {
			for b.Loop() {
				diagram(b, defaults(40, float64(exact)), 35, 48)
			}
		})
	}
}

func BenchmarkRun(b *testing.B) {
	for exact := range 2 {
		b.Run(fmt.Sprint("exact=", exact), func(b *testing.B) {
			for b.Loop() {
				run(b, model.Request{Values: defaults(40, float64(exact)), Steps: 2000})
			}
		})
	}
}

func Example() {
	setup := Model{}.Describe().Setup()
	run, _ := Model{}.Run(context.Background(), model.Request{Values: setup.Values, Steps: 20, Outputs: []string{"mean"}})
	fmt.Printf("mean preference after 20 windows: %.3f\n", run.Series[0][19])
	// Output: mean preference after 20 windows: 0.107
}
