package phasemap_test

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// plain is a model on the unit square whose output stays at the level given.
func plain(level func(x, y float64, rng *rand.Rand) float64) model.Func {
	unit := model.Between(0, 1)
	return model.Func{
		Description: model.Description{
			Name: "plain", Outputs: []model.Output{{Name: "z"}}, Steps: 20,
			Parameters: []model.Parameter{{Name: "x", Value: 0.5, Search: unit}, {Name: "y", Value: 0.5, Search: unit}},
			Rules:      []model.Rule{{Name: "low", When: []model.Condition{{Statistic: model.Mean, Output: "z", In: model.Below(0)}}}, {Name: "high"}},
		},
		Start: func(p []float64, rng *rand.Rand) func([]float64) {
			z := level(p[0], p[1], rng)
			return func(out []float64) { out[0] = z }
		},
	}
}

func mapOf(t testing.TB, m model.Model, jobs int, settings phasemap.Settings) *phasemap.Result {
	t.Helper()
	r, setup := runner.New(m, runner.Options{Jobs: jobs}), m.Describe().Setup()
	res := mapWith(t, r, setup, space.Choice{}, settings)
	if res.RunCount != r.Done() || res.RunCount > res.Budget {
		t.Errorf("%d runs were made and %d counted, on a budget of %d", r.Done(), res.RunCount, res.Budget)
	}
	return res
}

func mapWith(t testing.TB, r *runner.Runner, setup model.Setup, choice space.Choice, settings phasemap.Settings) *phasemap.Result {
	t.Helper()
	box, err := space.NewBox(r.Describe(), setup.Values, choice)
	if err != nil {
		t.Fatal(err)
	}
	plane, err := phasemap.Across(box, setup.Values)
	if err != nil {
		t.Fatal(err)
	}
	res, err := phasemap.Make(context.Background(), r, setup, plane, settings)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// wrong is the share of the map that differs from the truth.
func wrong(res *phasemap.Result, truth func(x, y float64) string) (share float64) {
	for _, x := range res.Grid.X {
		for _, y := range res.Grid.Y {
			if res.At(x, y) != truth(x, y) {
				share += 1 / float64(len(res.Grid.X)*len(res.Grid.Y))
			}
		}
	}
	return share
}

func TestBoundariesPocketsAndOutcomes(t *testing.T) {
	truth := func(x, y float64) string {
		switch {
		case math.Hypot(x-0.72, y-0.23) < 0.06:
			return string(model.NotFinite)
		case y > 0.6+0.15*math.Sin(7*x):
			return "high"
		}
		return "low"
	}
	m := plain(func(x, y float64, _ *rand.Rand) float64 {
		return map[string]float64{"low": -1, "high": 1, string(model.NotFinite): math.NaN()}[truth(x, y)]
	})
	m.Deterministic = true
	res := mapOf(t, m, 0, phasemap.Settings{Budget: 400})
	even := 0.0 // what a 20 × 20 grid gets wrong
	for _, x := range res.Grid.X {
		for _, y := range res.Grid.Y {
			if truth((math.Floor(20*x)+0.5)/20, (math.Floor(20*y)+0.5)/20) != truth(x, y) {
				even += 1 / float64(len(res.Grid.X)*len(res.Grid.Y))
			}
		}
	}
	if share := wrong(res, truth); share > even/3 {
		t.Errorf("%.2f%% of the map is wrong, against %.2f%% of an even grid", 100*share, 100*even)
	}
	if len(res.Regimes) != 3 || math.Abs(res.Regimes[2].Area/(math.Pi*0.06*0.06)-1) > 0.15 || len(res.Boundaries) != 2 {
		t.Errorf("regimes %+v with %d boundaries", res.Regimes, len(res.Boundaries))
	}
	if again := mapOf(t, m, 5, phasemap.Settings{Budget: 400}); !reflect.DeepEqual(res.Points, again.Points) {
		t.Error("the points depend on the number of jobs")
	}
}

func TestRegimesAreFoundWithoutRules(t *testing.T) {
	m := plain(func(x, y float64, rng *rand.Rand) float64 {
		return 2 + math.Copysign(1, x+y-0.8) + 0.1*x + 0.01*rng.NormFloat64()
	})
	m.Rules = nil
	res := mapOf(t, m, 0, phasemap.Settings{Budget: 200})
	names := map[bool]string{false: res.At(0, 0), true: res.At(1, 1)}
	if share := wrong(res, func(x, y float64) string { return names[x+y > 0.8] }); len(res.Regimes) != 2 || share > 0.015 {
		t.Errorf("%d regimes, %.2f%% wrong", len(res.Regimes), 100*share)
	}
}

// Runs crowd along the true boundary, so their levels form clumps that a smooth slope does not have.
func TestRefinementDoesNotInventRegimes(t *testing.T) {
	m := plain(func(x, y float64, _ *rand.Rand) float64 { return 3 + 2*math.Copysign(1, y-0.3-0.4*x) + y })
	m.Rules, m.Deterministic = nil, true
	if res := mapOf(t, m, 0, phasemap.Settings{}); len(res.Regimes) != 2 {
		t.Errorf("%+v", res.Regimes)
	}
}

func TestSeedsDisagreeOnlyWhereThereAreTwoStates(t *testing.T) {
	res := mapOf(t, plain(func(x, _ float64, rng *rand.Rand) float64 { return x - 0.4 - 0.2*rng.Float64() }), 0, phasemap.Settings{Budget: 300})
	mixed := slices.DeleteFunc(res.Points, func(p phasemap.Point) bool { return !p.Mixed })
	if len(mixed) < 5 || slices.ContainsFunc(mixed, func(p phasemap.Point) bool { return p.X < 0.4 || p.X > 0.6 }) {
		t.Errorf("seeds disagree at %+v", mixed)
	}
}

func TestYourValuesAreRunHoweverSmallTheirRegime(t *testing.T) {
	m := plain(func(x, y float64, _ *rand.Rand) float64 { return math.Hypot(x-0.5, y-0.5) - 1e-3 })
	if yours := mapOf(t, m, 0, phasemap.Settings{Budget: 16}).YourRegimes(); !slices.Equal(yours, []string{"low"}) {
		t.Errorf("got %v", yours)
	}
}

func TestWholeNumbersAreRunOnce(t *testing.T) {
	m := plain(func(x, y float64, _ *rand.Rand) float64 { return x - 3.5 - y })
	m.Deterministic = true
	m.Parameters = []model.Parameter{{Name: "x", Type: model.Integer, Value: 2, Search: model.Between(1, 6)}, {Name: "y", Type: model.Switch}}
	res := mapOf(t, m, 0, phasemap.Settings{})
	if res.RunCount != 12 || res.At(4, 0) != "high" || res.At(4, 1) != "low" {
		t.Errorf("%d runs; at x = 4, %s and %s", res.RunCount, res.At(4, 0), res.At(4, 1))
	}
}

// relay is high above x = 0.5 from its own start. Restarted, it keeps its state
// while x is within width of that.
type relay struct {
	model.Func
	width float64
}

func (m relay) Run(ctx context.Context, req model.Request) (model.Run, error) {
	high := req.Values[0] > 0.5
	if req.Start != nil && math.Abs(req.Values[0]-0.5) < m.width {
		high = req.Start[0] == 1
	}
	state := map[bool]byte{true: 1}[high]
	m.Start = plain(func(float64, float64, *rand.Rand) float64 { return float64(state) - 0.5 }).Start
	run, err := m.Func.Run(ctx, req)
	run.State = []byte{state}
	return run, err
}

func TestHysteresis(t *testing.T) {
	for _, width := range []float64{0, 0.2} {
		m := relay{plain(nil), width}
		m.Restarts = true
		res := mapOf(t, m, 0, phasemap.Settings{Budget: 320})
		if len(res.Sweeps) != 2 {
			t.Fatalf("%d sweeps", len(res.Sweeps))
		}
		for _, s := range res.Sweeps {
			for i, place := range s.Places {
				if want := s.Axis == 0 && math.Abs(place-0.5) < width; s.Hysteresis[i] != want {
					t.Errorf("width %v, axis %d at %v: hysteresis is %v", width, s.Axis, place, s.Hysteresis[i])
				}
			}
		}
	}
}

func TestStiffDirectionsCrossTheContours(t *testing.T) {
	res := mapOf(t, plain(func(x, y float64, rng *rand.Rand) float64 { return 5 + 3*x + 4*y + 0.01*rng.NormFloat64() }), 0, phasemap.Settings{Budget: 200, Stiff: 2})
	if len(res.Stiffness) != 4 {
		t.Fatalf("%d places", len(res.Stiffness))
	}
	for _, s := range res.Stiffness {
		if v := s.Eigenvectors[0]; s.Resolved != 1 || math.Abs(v[0]-0.6) > 1e-6 || math.Abs(v[1]-0.8) > 1e-6 || s.Ratio > 1e-9 {
			t.Errorf("%+v", s)
		}
	}
}

func TestAPlaneOfStiffDirections(t *testing.T) {
	m := plain(func(x, y float64, _ *rand.Rand) float64 { return math.Log(x*y*y/0.125) + 1 })
	r, setup := runner.New(m, runner.Options{}), m.Setup()
	sp, err := space.New(m.Description, setup.Values, space.Choice{})
	if err != nil {
		t.Fatal(err)
	}
	res, err := phasemap.MakeAlong(context.Background(), r, setup, sp, [2]int{0, 1}, 1, phasemap.Settings{Budget: 300})
	if err != nil {
		t.Fatal(err)
	}
	share := wrong(res, func(v1, _ float64) string { return map[bool]string{true: "low", false: "high"}[v1 < -1/math.Sqrt(5)] })
	if share > 0.01 || res.RunCount != r.Done() || res.RunCount > 300 || res.Axes[0].Unresolved || !res.Axes[1].Unresolved {
		t.Errorf("%.2f%% wrong after %d runs; axes %+v", 100*share, res.RunCount, res.Axes)
	}
}

// BenchmarkMap is the search's own cost, on a model that costs next to nothing.
func BenchmarkMap(b *testing.B) {
	m := plain(func(x, y float64, _ *rand.Rand) float64 { return math.Hypot(x, y) - 0.7 })
	for b.Loop() {
		mapOf(b, m, 1, phasemap.Settings{})
	}
}
