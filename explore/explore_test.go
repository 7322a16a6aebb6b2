package explore_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/explore"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
	"github.com/brink/brink/table"
)

// cliff jumps to a high level where ln(a²/b) passes 1.5, and fails where ln c passes 0.9.
var cliff = model.Func{
	Description: model.Description{
		Name: "cliff", Outputs: []model.Output{{Name: "y"}}, Steps: 60, BurnIn: 10,
		Parameters: []model.Parameter{{Name: "a", Value: 1}, {Name: "b", Value: 1}, {Name: "c", Value: 1}, {Name: "idle", Value: 1}},
	},
	Start: func(p []float64, rng *rand.Rand) func([]float64) {
		x := math.Log(p[0] * p[0] / p[1])
		level := 2 + 0.2*x
		if x > 1.5 {
			level += 5
		}
		if math.Log(p[2]) > 0.9 {
			level = math.NaN()
		}
		return func(out []float64) { out[0] = level + 0.01*rng.NormFloat64() }
	},
}

func mustRun(t *testing.T, m model.Model, seeds, jobs int, settings explore.Settings) *explore.Result {
	t.Helper()
	setup := m.Describe().Setup()
	setup.Seeds = seeds
	res, err := explore.Run(context.Background(), runner.New(m, runner.Options{Jobs: jobs}), setup, settings)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func TestGuidedSearchLocatesAndExplainsEachRegime(t *testing.T) {
	res := mustRun(t, cliff, 0, 0, explore.Settings{})
	if len(res.Regimes) != 3 || len(res.Runs) != explore.DefaultBudget || res.Home != res.Runs[0].Regime {
		t.Fatalf("%d runs, home %q, regimes %+v", len(res.Runs), res.Home, res.Regimes)
	}
	for _, r := range res.Regimes {
		distance, driver := 1.5/math.Sqrt(5), "a"
		if r.Name == string(model.NotFinite) {
			distance, driver = 0.9, "c"
		}
		if r.Name == res.Home {
			continue
		}
		if r.Nearest.Distance < distance || r.Nearest.Distance > 1.1*distance {
			t.Errorf("%s is %v away, want %v", r.Name, r.Nearest.Distance, distance)
		}
		if len(r.Drivers) == 0 || r.Drivers[0].Parameter != driver || !r.Drivers[0].Higher {
			t.Errorf("%s has drivers %+v, want high %s first", r.Name, r.Drivers, driver)
		}
	}
	if cosine := floats.Dot(res.Stiff.Eigenvectors[0], []float64{2, -1, 0, 0}) / math.Sqrt(5); cosine < 0.97 || res.Stiff.Resolved != 1 {
		t.Errorf("stiff direction %v, %d resolved", res.Stiff.Eigenvectors[0], res.Stiff.Resolved)
	}
}

func TestRulesLabelAndNeverSteer(t *testing.T) {
	named := cliff
	named.Rules = []model.Rule{{Name: "odd", When: []model.Condition{{Statistic: model.Mean, Output: "y", In: model.Between(1.7, 1.8)}}}}
	with, without := mustRun(t, named, 0, 0, explore.Settings{Budget: 100}), mustRun(t, cliff, 0, 0, explore.Settings{Budget: 100})
	if !reflect.DeepEqual(with.Coordinates[:with.SearchRuns], without.Coordinates[:without.SearchRuns]) {
		t.Error("the rule changed the search")
	}
	if !slices.ContainsFunc(with.Regimes, func(r explore.Regime) bool { return r.Name == "odd" }) {
		t.Errorf("no run is labelled: %+v", with.Regimes)
	}
}

func TestEveryMethodKeepsToItsBudgetAndIgnoresJobs(t *testing.T) {
	for _, method := range []explore.Method{explore.Guided, explore.Walk, explore.LHS, explore.Sobol} {
		settings := explore.Settings{Method: method, Budget: 151, Space: space.Choice{Within: 0.8}}
		one, many := mustRun(t, cliff, 2, 1, settings), mustRun(t, cliff, 2, 5, settings)
		if !reflect.DeepEqual(one.Runs, many.Runs) || len(one.Runs) > 151 || method != explore.Walk && len(one.Runs) != 150 {
			t.Errorf("%s: %d runs with one job, %d with five, or they differ", method, len(one.Runs), len(many.Runs))
		}
		for _, x := range one.Coordinates {
			if floats.Norm(x, math.Inf(1)) > 0.8+1e-12 {
				t.Fatalf("%s left the box: %v", method, x)
			}
		}
	}
}

func TestWalkFollowsTheStiffDirectionBothWays(t *testing.T) {
	res := mustRun(t, cliff, 2, 0, explore.Settings{Method: explore.Walk, Walk: explore.WalkSettings{Steps: 3, MostLikely: true, BothWays: true}})
	if len(res.Walks) != 2 || len(res.Regimes) != 2 {
		t.Fatalf("walks %+v, regimes %+v", res.Walks, res.Regimes)
	}
	// λ₁ = 5·(0.2/2)² at the start, so the first step is 0.1/√λ₁ long.
	if got := res.Walks[0].Points[0].Length; math.Abs(got-1/math.Sqrt(5)) > 0.005 {
		t.Errorf("the first step is %v long", got)
	}
	var ends []float64
	for _, trail := range res.Walks {
		end := trail.Points[3].Coordinates
		ends = append(ends, floats.Dot(end, []float64{2, -1, 0, 0})/math.Sqrt(5)/floats.Norm(end, 2))
	}
	if slices.Sort(ends); ends[0] > -0.999 || ends[1] < 0.999 {
		t.Errorf("cosines of the ends with the stiff direction: %v", ends)
	}
}

func TestRandomWalkTakesTheSecondDirectionInProportion(t *testing.T) {
	// Two outputs, a² and b, give eigenvalues in the ratio 4 to 1 everywhere.
	m := model.Func{
		Description: model.Description{Parameters: cliff.Parameters[:2], Outputs: []model.Output{{Name: "u"}, {Name: "v"}}, Steps: 8, Deterministic: true},
		Start: func(p []float64, _ *rand.Rand) func([]float64) {
			return func(out []float64) { out[0], out[1] = p[0]*p[0], p[1] }
		},
	}
	res := mustRun(t, m, 0, 0, explore.Settings{Method: explore.Walk, Walk: explore.WalkSettings{Steps: 20, Starts: 25}})
	second := 0.0
	for _, trail := range res.Walks {
		for _, point := range trail.Points {
			if point.Followed == 2 {
				second++
			}
		}
	}
	if share := second / 500; math.Abs(share-0.2) > 3*math.Sqrt(0.16/500) {
		t.Errorf("took the second direction in %v of steps, want 0.2", share)
	}
}

func TestWalkStopsWhereRunsFail(t *testing.T) {
	broken := cliff
	broken.Parameters = slices.Clone(cliff.Parameters)
	broken.Parameters[2].Value = 3
	res := mustRun(t, broken, 2, 0, explore.Settings{Method: explore.Walk})
	if trail := res.Walks[0]; len(trail.Points) != 1 || !strings.Contains(trail.Stopped, "not finite") {
		t.Errorf("%+v", trail)
	}
}

func TestGuidedSearchBeatsSobolOnAHiddenRareRegime(t *testing.T) {
	var guided, sobol []int
	for seed := range uint64(5) {
		guided = append(guided, toys[0].runsUntilAll(20, seed, explore.Settings{Budget: 300}))
		sobol = append(sobol, toys[0].runsUntilAll(20, seed, explore.Settings{Budget: 300, Method: explore.Sobol}))
	}
	if 3*median(guided) > median(sobol) {
		t.Errorf("guided %v, Sobol %v", guided, sobol)
	}
}

func TestSweepGivesTheSameAccountAsTheSearchThatMadeIt(t *testing.T) {
	made := mustRun(t, cliff, 0, 0, explore.Settings{Method: explore.Sobol, Budget: 128})
	sweep := &table.Sweep{Parameters: cliff.ParameterNames(), Outputs: []string{"y"}}
	for _, rec := range made.Runs {
		req := model.Request{Values: rec.Values, Seed: rec.Seed, Steps: cliff.Steps, Outputs: sweep.Outputs}
		run, _ := cliff.Run(context.Background(), req)
		sweep.Runs = append(sweep.Runs, table.Run{Values: req.Values, Series: run.Series})
	}
	read, _, err := explore.Sweep("sweep", sweep, cliff.BurnIn)
	if err != nil {
		t.Fatal(err)
	}
	for i, run := range read.Runs {
		if run.Regime != made.Runs[i].Regime {
			t.Fatalf("run %d is in %s, and was in %s", i, run.Regime, made.Runs[i].Regime)
		}
	}
	if cosine := floats.Dot(read.Stiff.Eigenvectors[0], []float64{2, -1, 0, 0}) / math.Sqrt(5); cosine < 0.97 {
		t.Errorf("stiff direction %v", read.Stiff.Eigenvectors[0])
	}
}

func TestARegimeMetInTheLastRunsIsReported(t *testing.T) {
	late, runs := cliff, 0
	late.Start = func(_ []float64, rng *rand.Rand) func([]float64) {
		level := 2.0
		if runs++; runs > 97 {
			level = 7
		}
		return func(out []float64) { out[0] = level + 0.01*rng.NormFloat64() }
	}
	if res := mustRun(t, late, 0, 1, explore.Settings{Budget: 100}); len(res.Regimes) != 2 || res.SearchRuns != 100 {
		t.Errorf("%d runs of search found %+v", res.SearchRuns, res.Regimes)
	}
}

// counted is a model that counts its runs.
type counted struct {
	model.Model
	runs atomic.Int64
}

func (m *counted) Run(ctx context.Context, req model.Request) (model.Run, error) {
	m.runs.Add(1)
	return m.Model.Run(ctx, req)
}

func TestEveryExampleHasItsSeriesWithinTheBudget(t *testing.T) {
	late, runs := cliff, 0
	late.Start = func(p []float64, rng *rand.Rand) func([]float64) {
		if runs++; runs == 2900 {
			return func(out []float64) { out[0] = 4.5 + 0.01*rng.NormFloat64() } // between the two levels
		}
		return cliff.Start(p, rng)
	}
	m := &counted{Model: late}
	res := mustRun(t, m, 0, 1, explore.Settings{Method: explore.Sobol, Budget: 3000})
	if len(res.Regimes) != 4 || m.runs.Load() != 3000 {
		t.Errorf("%d runs found %d regimes", m.runs.Load(), len(res.Regimes))
	}
	for _, r := range res.Regimes {
		example := res.Runs[r.Example]
		if len(r.Sketches) != 1 || example.Regime != r.Name || example.Mean != nil && math.Abs(r.Sketches[0].Values[0]-example.Mean[0]) > 0.1 {
			t.Errorf("%s has the wrong example or sketch: %+v", r.Name, example)
		}
	}
}

func TestWhatCannotFitIsRefusedBeforeAnyRun(t *testing.T) {
	wide := cliff
	for k := range 300 {
		wide.Outputs = append(slices.Clip(wide.Outputs), model.Output{Name: fmt.Sprint("y", k)})
	}
	for _, method := range []explore.Method{explore.Guided, explore.Sobol, explore.Walk} {
		m := &counted{Model: wide}
		settings := explore.Settings{Method: method, Budget: 100_000, Walk: explore.WalkSettings{Starts: 1000}}
		_, err := explore.Run(t.Context(), runner.New(m, runner.Options{}), wide.Setup(), settings)
		if err == nil || !strings.Contains(err.Error(), "use fewer runs") || m.runs.Load() > 0 {
			t.Errorf("%s: %d runs, then %v", method, m.runs.Load(), err)
		}
	}
}

func TestRunsAreWrittenAsRecords(t *testing.T) {
	res := mustRun(t, cliff, 0, 0, explore.Settings{Budget: 30})
	text, err := json.Marshal(res)
	var read struct{ Runs []model.Record }
	if err := errors.Join(err, json.Unmarshal(text, &read)); err != nil {
		t.Fatal(err)
	}
	if first := read.Runs[0]; len(read.Runs) != 30 || first.Parameters["idle"] != 1 || first.Mean["y"] != res.Runs[0].Mean[0] || first.Regime != res.Home {
		t.Errorf("%+v", first)
	}
}

func TestMoreSeedsAtAPointMakeNoFalseDrivers(t *testing.T) {
	const trials = 20
	m, wrong, right := cliff, 0, 0
	for j := range 8 {
		m.Parameters = append(slices.Clip(m.Parameters), model.Parameter{Name: fmt.Sprint("idle", j), Value: 1})
	}
	for trial := range uint64(trials) {
		setup := m.Setup()
		setup.Seed, setup.Seeds, setup.Steps = trial, 5, 20
		res, err := explore.Run(t.Context(), runner.New(m, runner.Options{}), setup, explore.Settings{Method: explore.LHS})
		if err != nil {
			t.Fatal(err)
		}
		for _, driver := range res.Regimes[0].Drivers {
			if strings.HasPrefix(driver.Parameter, "idle") {
				wrong++
			} else if driver.Parameter == "a" {
				right++
			}
		}
	}
	if wrong > 3 || right < trials*3/4 {
		t.Errorf("%d false and %d true drivers in %d trials", wrong, right, trials)
	}
}

func TestTwoStatesAtYourValuesAreNoticed(t *testing.T) {
	m := cliff
	m.Start = func(_ []float64, rng *rand.Rand) func([]float64) {
		level := float64(rng.IntN(2))
		return func(out []float64) { out[0] = level + 0.01*rng.NormFloat64() }
	}
	if other := mustRun(t, m, 0, 0, explore.Settings{}).NearestOther(); other == nil || other.Nearest.Distance != 0 {
		t.Errorf("%+v", other)
	}
}
