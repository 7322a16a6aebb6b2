package analyse_test

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/boundary"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// plane is a model with a state of two numbers, of which the first is its output. It can restart.
type plane struct {
	model.Description
	start [2]float64
	step  func(p []float64, state [2]float64, rng *rand.Rand) [2]float64
}

func (m plane) Describe() model.Description { return m.Description }

func (m plane) Run(_ context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.Description, req)
	if err != nil {
		return model.Run{}, err
	}
	state, rng := m.start, rand.New(rand.NewPCG(req.Seed, 1))
	if req.Start != nil {
		_, _ = binary.Decode(req.Start, binary.LittleEndian, &state)
	}
	for more := true; more; more = rec.Add(state[:1]) {
		state = m.step(req.Values, state, rng)
	}
	run := rec.Run()
	run.State, err = binary.Append(nil, binary.LittleEndian, state)
	return run, err
}

func described(names ...string) model.Description {
	d := model.Description{Name: "toy", Outputs: []model.Output{{Name: "x"}}, Steps: 600, BurnIn: 300, Restarts: true}
	for _, name := range names {
		d.Parameters = append(d.Parameters, model.Parameter{Name: name, Value: 1})
	}
	return d
}

// wells leaves its lower state at a fold, where the tilt is 2/√27.
func wells(tilt func(p []float64) float64, names ...string) plane {
	return plane{described(names...), [2]float64{-1}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		return [2]float64{s[0] + 0.1*(s[0]-s[0]*s[0]*s[0]+tilt(p)) + 0.01*rng.NormFloat64()}
	}}
}

var foldTilt = 2 / math.Sqrt(27)

func mustRun(t *testing.T, m model.Model, jobs int, settings analyse.Settings) *analyse.Result {
	t.Helper()
	res, err := analyse.Run(context.Background(), runner.New(m, runner.Options{Jobs: jobs}), m.Describe().Setup(), settings)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func mustBoundary(t *testing.T, res *analyse.Result, kind boundary.Kind, along boundary.Along) *boundary.Result {
	t.Helper()
	b := res.Boundary
	if b == nil {
		t.Fatalf("no boundary: %v", res.Skipped)
	}
	if b.Kind != kind || b.Line.Along != along {
		t.Fatalf("a %s along a %s, from %+v to %+v; want a %s along a %s", b.Kind, b.Line.Along, b.Before.Mean, b.After.Mean, kind, along)
	}
	return b
}

func TestFindsAFoldAlongTheParameterThatReachesItFirst(t *testing.T) {
	res := mustRun(t, wells(func(p []float64) float64 { return 0.25 * math.Pow(p[0], 0.2) / p[1] }, "weak", "strong", "idle"), 0, analyse.Settings{Budget: 1200})
	b := mustBoundary(t, res, boundary.Jump, boundary.Parameter)
	if b.Line.Name != "strong" || b.Hysteresis != boundary.Present || res.Tip == nil || len(res.Tip.Folds) != 1 {
		t.Fatalf("along %s, hysteresis %s, skipped %v", b.Line.Name, b.Hysteresis, res.Skipped)
	}
	if fold, want := res.Tip.Folds[0], 0.25/foldTilt; math.Abs(fold.Parameter/want-1) > 0.01 {
		t.Errorf("the fold is at %+v, want %v", fold, want)
	}
}

func TestFindsAFoldAlongTheStiffDirection(t *testing.T) {
	product := func(p []float64) float64 { return 0.2 * math.Sqrt(p[0]*p[1]*p[2]*p[3]*p[4]*p[5]) }
	res := mustRun(t, wells(product, "a", "b", "c", "d", "e", "f"), 0, analyse.Settings{Budget: 2000, Space: space.Choice{Within: 0.5}})
	mustBoundary(t, res, boundary.Jump, boundary.StiffDirection)
	if res.Tip == nil || len(res.Tip.Folds) != 1 {
		t.Fatalf("no fold: %v", res.Skipped)
	}
	if fold, want := res.Tip.Folds[0], 2*math.Log(foldTilt/0.2)/math.Sqrt(6); math.Abs(fold.Parameter/want-1) > 0.02 {
		t.Errorf("the fold is at %+v, want %v", fold, want)
	}
}

func TestFindsTheStartOfCycles(t *testing.T) {
	hopf := plane{described("gain", "idle"), [2]float64{0.1}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		grow := math.Exp(0.3*math.Log(p[0]/1.5) - 0.2*(s[0]*s[0]+s[1]*s[1]))
		sin, cos := math.Sincos(2 * math.Pi / 20)
		return [2]float64{grow*(cos*s[0]-sin*s[1]) + 0.003*rng.NormFloat64(), grow * (sin*s[0] + cos*s[1])}
	}}
	res := mustRun(t, hopf, 0, analyse.Settings{Budget: 1000})
	b := mustBoundary(t, res, boundary.CyclesStart, boundary.Parameter)
	if math.Abs(b.At/1.5-1) > 0.05 || math.Abs(b.After.Period-20) > 1 || b.Hysteresis != boundary.NotSeen || res.Skipped[analyse.Tip] == "" {
		t.Errorf("at %v with period %v, hysteresis %s, skipped %v", b.At, b.After.Period, b.Hysteresis, res.Skipped)
	}
}

// Noise makes the logistic map alternate well before its period doubles, at 3.
func TestPlacesTheOnsetOfCyclesBeyondTheRinging(t *testing.T) {
	d := described("r")
	d.Parameters[0].Value, d.Parameters[0].Search = 2.7, model.Between(2.5, 3.4)
	logistic := plane{d, [2]float64{0.5}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		return [2]float64{p[0]*s[0]*(1-s[0]) + 0.001*rng.NormFloat64()}
	}}
	b := mustBoundary(t, mustRun(t, logistic, 0, analyse.Settings{Budget: 2000}), boundary.CyclesStart, boundary.Parameter)
	if !(math.Abs(b.Onset-3) < 0.02) {
		t.Errorf("the boundary is at %v and the onset at %v", b.At, b.Onset)
	}
}

var smooth = plane{described("a", "b"), [2]float64{}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
	return [2]float64{0.5*s[0] + 0.5*p[0] + 0.02*rng.NormFloat64()}
}}

func TestCallsAThresholdOnASmoothModelACrossover(t *testing.T) {
	named := smooth
	named.Rules = []model.Rule{{Name: "high", When: []model.Condition{{Statistic: model.Mean, Output: "x", In: model.Above(1.4)}}}, {Name: "low"}}
	b := mustBoundary(t, mustRun(t, named, 0, analyse.Settings{Budget: 1000}), boundary.Crossover, boundary.Parameter)
	if b.From != "low" || b.To != "high" || math.Abs(b.At-1.4) > 0.01 || b.Hysteresis != boundary.NotSeen {
		t.Errorf("from %s to %s at %v, hysteresis %s", b.From, b.To, b.At, b.Hysteresis)
	}
}

func TestSaysWhyStagesAreSkipped(t *testing.T) {
	res := mustRun(t, smooth, 0, analyse.Settings{Budget: 500})
	if !strings.Contains(res.Skipped[analyse.Boundary], "one regime") || res.Skipped[analyse.Tip] == "" || res.Sloppy == nil {
		t.Errorf("with one regime: %v", res.Skipped)
	}
	res = mustRun(t, smooth, 0, analyse.Settings{Budget: analyse.MinBudget})
	if !strings.Contains(res.Skipped[analyse.Sloppy], "allows it only") || res.Explore == nil {
		t.Errorf("with the least budget: %v", res.Skipped)
	}
}

func TestGoesNoFurtherWithARandomWalk(t *testing.T) {
	walk := plane{described("a", "b"), [2]float64{}, func(p []float64, s [2]float64, rng *rand.Rand) [2]float64 {
		return [2]float64{s[0] + p[0]*p[1]*rng.NormFloat64()}
	}}
	if res := mustRun(t, walk, 0, analyse.Settings{Budget: 500}); res.Check.Fit || len(res.Skipped) != 4 || res.Sloppy != nil {
		t.Errorf("findings %v, skipped %v", res.Check.Findings, res.Skipped)
	}
}

func TestTheRecordedBudgetReproducesTheResult(t *testing.T) {
	m := wells(func(p []float64) float64 { return 0.25 * p[0] }, "a")
	m.Steps, m.BurnIn = 200, 100
	var texts [2]string
	for i, jobs := range []int{1, 3} {
		res := mustRun(t, m, jobs, analyse.Settings{Budget: 500})
		res.Check = nil // it holds timings
		text, err := result.JSON(res)
		if texts[i] = string(text); err != nil || res.Tip == nil {
			t.Fatal(err, res.Skipped)
		}
	}
	if texts[0] != texts[1] {
		t.Error("one job and three give different results")
	}
}
