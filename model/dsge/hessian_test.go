package dsge_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/model/dsge/gali"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

func TestHessianOfAnAutoregression(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := (1 - math.Pow(10, rapid.Float64Range(-5, -0.1).Draw(rt, "decay"))) * rapid.SampledFrom([]float64{1, -1}).Draw(rt, "sign")
		size := math.Pow(10, rapid.Float64Range(-8, 8).Draw(rt, "size"))
		m := load(t, fmt.Sprintf("var x; varexo e; parameters r; r = %v; model; x = r*x(-1) + e; end; shocks; var e; stderr %v; end;", r, size), dsge.Options{})
		h, rest := exact(t, m, []string{"r", "stderr_e"}, nil, sloppy.ExactSettings{}).Hessian, 1-r*r
		got, want := []float64{h[0][0], h[0][1], h[1][1]}, []float64{r * r * (1 + r*r) / (rest * rest), r * r / rest, 1}
		if !floats.EqualApprox(got, want, 1e-8) {
			rt.Errorf("the Hessian is %v, want %v", got, want)
		}
	})
}

func TestHessianReportsProgress(t *testing.T) {
	m := load(t, "var x; varexo e; parameters r; r = 0.5; model; x = r*x(-1) + e; end; shocks; var e = 1; end;", dsge.Options{})
	var got []int
	exact(t, m, []string{"r", "stderr_e"}, nil, sloppy.ExactSettings{Progress: func(done, total int) { got = append(got, done, total) }})
	if want := []int{1, 2, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("the counts are %v, want %v", got, want)
	}
}

// summedHessian adds up products of differenced impulse responses, for a model
// whose shocks are uncorrelated.
func summedHessian(t *testing.T, m *dsge.Model, res *sloppy.Result, periods int) [][]float64 {
	const step = 1e-5
	responses := func(axis space.Axis, offset float64) (all []float64) {
		values := slices.Clone(res.Setup.Values)
		values[axis.Index] *= math.Exp(offset)
		s, err := m.Solve(t.Context(), values, periods)
		if err != nil || s.Outcome != model.OK {
			t.Fatal(err, s)
		}
		for j, shock := range s.Shocks {
			for _, scale := range res.Exact.Scales {
				all = append(all, s.Responses[shock][scale.Output]...)
				floats.Scale(math.Sqrt(s.ShockCovariance[j][j])/scale.Value, all[len(all)-periods:])
			}
		}
		return all
	}
	var slopes, h [][]float64
	for _, axis := range res.Axes {
		slope := responses(axis, step)
		floats.Sub(slope, responses(axis, -step))
		slopes = append(slopes, slope)
	}
	for i := range slopes {
		h = append(h, make([]float64, len(slopes)))
		for j := range slopes {
			h[i][j] = floats.Dot(slopes[i], slopes[j]) / (4 * step * step * float64(len(res.Exact.Scales)))
		}
	}
	return h
}

// cointegrated has a unit root whose direction turns with b, and a gap that does not wander.
const cointegrated = `var trend y gap growth; varexo e u; parameters b pull rho walk one unused off;
b = 2; pull = 0.3; rho = 0.5; walk = 1; one = 1; unused = 3; off = 0;
model;
  trend = walk*trend(-1) + e;
  y = y(-1) - pull*gap(-1) + rho*growth(+1)/2 + u + off*e;
  gap = y - b*trend;
  growth = y - one*y(-1);
end;
shocks; var e = 1; var u = 0.25; end;`

func TestClosedFormEqualsTheSumOverHorizons(t *testing.T) {
	for _, m := range []*dsge.Model{loadFile(t, "testdata/growth.mod", nil), load(t, cointegrated, dsge.Options{})} {
		res := exact(t, m, nil, nil, sloppy.ExactSettings{})
		for i, row := range summedHessian(t, m, res, 300) {
			if !floats.EqualApprox(res.Hessian[i], row, 1e-6) {
				t.Errorf("the row of %s is %v, want %v", res.Parameters[i], res.Hessian[i], row)
			}
		}
	}
}

func TestOmissionsHaveReasons(t *testing.T) {
	res := exact(t, load(t, cointegrated, dsge.Options{}), nil, nil, sloppy.ExactSettings{})
	want := map[string]string{"trend": "has a unit root", "y": "has a unit root", "walk": "moves a unit root", "one": "unit root", "unused": "no effect", "off": "is 0"}
	for _, o := range res.LeftOut {
		if reason, ok := want[o.Name]; !ok || !strings.Contains(o.Reason, reason) {
			t.Errorf("%s is left out because %s", o.Name, o.Reason)
		}
	}
	if len(res.LeftOut) != len(want) {
		t.Errorf("left out: %v", res.LeftOut)
	}
}

func TestNullDirectionsStandApartFromSloppyOnes(t *testing.T) {
	// Only a·b² and c·d matter. The effect of weak is real, though 16 decades below that of r.
	m := load(t, `var x y z; varexo e; parameters r a b c d weak; r = 0.99999; a = 2; b = 3; c = 4; d = 5; weak = 1e-3;
		model; x = r*x(-1) + e; y = a*b^2*e + weak*a*b^2*e(-1); z = c*d*e; end; shocks; var e = 1; end;`, dsge.Options{})
	res := exact(t, m, nil, nil, sloppy.ExactSettings{})
	if res.Exact.Rank != 4 || len(res.Exact.Null) != 2 || res.Exact.Decades < 15 {
		t.Fatalf("the eigenvalues are %v", res.Eigenvalues)
	}
	want := map[string][]float64{"a b": {2 / math.Sqrt(5), -1 / math.Sqrt(5)}, "c d": {math.Sqrt(0.5), -math.Sqrt(0.5)}}
	for _, null := range res.Exact.Null {
		if !floats.EqualApprox(null.Components, want[strings.Join(null.Parameters, " ")], 1e-6) {
			t.Errorf("a null direction is %v", null)
		}
	}
}

func TestDerivativeAtTheEdgeOfTheSteadyStateIsOneSided(t *testing.T) {
	m := load(t, "var x; varexo e; parameters p q; p = 1; q = 0*p + p + (p - 1)^4.5; model; x = q*e; end; shocks; var e = 1; end;", dsge.Options{})
	near(t, "the curvature", exact(t, m, nil, nil, sloppy.ExactSettings{}).Eigenvalues[0], 1, 1e-8)
}

// A term premium is zero at first order, as the difference of two long chains of
// bond prices. Its rounding error must not become an output.
func TestCancellingOutputsAreLeftOut(t *testing.T) {
	m := load(t, `var r premium
@#for k in 0:40
 p@{k} q@{k}
@#endfor
; varexo e; parameters rho slope; rho = 0.9; slope = 0.7;
model; r = rho*r(-1) + e; p0 = 0; q0 = 0; premium = 1e6*(p40 - q40);
@#for k in 1:40
 p@{k} = p@{k-1}(+1) - slope*r;
 3*q@{k} = 3*q@{k-1}(+1) - 3*slope*r;
@#endfor
end; shocks; var e = 1; end;`, dsge.Options{})
	res := exact(t, m, nil, []string{"premium", "p40"}, sloppy.ExactSettings{})
	if !slices.Equal(res.Setup.Outputs, []string{"p40"}) || res.Exact.Rank != 2 {
		t.Fatalf("the rank is %d on %v", res.Exact.Rank, res.Setup.Outputs)
	}
	near(t, "the curvature along a parameter that scales the output", res.Hessian[1][1], 1, 1e-9)
}

func TestHessianIgnoresJobs(t *testing.T) {
	m := gali.Chapter8()
	req := model.HessianRequest{Values: m.Describe().Setup().Values, Outputs: []string{"y", "pi"}, Vary: []model.Varied{{Index: 0, Unit: 1}, {Index: 1, Unit: 1}, {Index: 4, Unit: 1}}}
	var results [2]*model.Hessian
	for i := range results {
		req.Jobs = 1 + 2*i
		var err error
		if results[i], err = m.Hessian(t.Context(), req); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Error("the Hessian depends on the number of jobs")
	}
}

// simulationError is the largest relative error of a simulated eigenvalue.
func simulationError(tb testing.TB, m *dsge.Model, seeds, steps int, seed uint64) (worst float64) {
	want, setup := exact(tb, m, nil, nil, sloppy.ExactSettings{}), m.Describe().Setup()
	setup.Seeds, setup.Steps, setup.Seed = seeds, setup.BurnIn+steps, seed
	sp, err := space.New(m.Describe(), setup.Values, space.Choice{})
	if err != nil {
		tb.Fatal(err)
	}
	got, err := sloppy.Simulated(tb.Context(), runner.New(m, runner.Options{}), setup, sp, sloppy.PathSettings{})
	if err != nil {
		tb.Fatal(err)
	}
	for k, value := range want.Eigenvalues[:want.Exact.Rank] {
		worst = max(worst, math.Abs(got.Eigenvalues[k]/value-1))
	}
	return worst
}

// The error should fall as the root of the sample, so by 8 here.
func TestSimulatedHessianConvergesToTheExactOne(t *testing.T) {
	m := loadFile(t, "testdata/growth.mod", nil)
	var short, long float64
	for seed := range uint64(6) {
		short += simulationError(t, m, 4, 250, seed) / 6
		long += simulationError(t, m, 4, 16000, seed) / 6
	}
	if long > 0.03 || long > short/4 {
		t.Errorf("the error falls from %.2g to only %.2g", short, long)
	}
}
