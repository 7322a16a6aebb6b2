package check

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// toy is x ← x + rate·(level − x) + noise, with hooks through which to spoil it.
type toy struct {
	start         float64
	deterministic bool
	values        func(level, rate float64) (float64, float64)
	noise         func(rng *rand.Rand, x float64) float64
	spoil         func(req model.Request, run *model.Run)
}

func (m toy) Describe() model.Description {
	return model.Description{
		Name: "toy", Steps: 400, BurnIn: 80, Deterministic: m.deterministic, Outputs: []model.Output{{Name: "x"}},
		Parameters: []model.Parameter{{Name: "level", Value: 10, Search: model.Between(2, 40)}, {Name: "rate", Value: 0.4}},
	}
}

func (m toy) Run(_ context.Context, req model.Request) (model.Run, error) {
	level, rate := req.Values[0], req.Values[1]
	if m.values != nil {
		level, rate = m.values(level, rate)
	}
	rng, x, y := rand.New(rand.NewPCG(req.Seed, 1)), m.start, make([]float64, req.Steps)
	for t := range y {
		if x += rate * (level - x); m.noise == nil {
			x += 0.3 * rng.NormFloat64()
		} else {
			x += m.noise(rng, x)
		}
		y[t] = x
	}
	run := model.Run{Outcome: model.OK, Steps: req.Steps, Series: [][]float64{y}}
	if m.spoil != nil {
		m.spoil(req, &run)
	}
	return run, nil
}

func checked(t *testing.T, m model.Model, seed uint64) *Result {
	t.Helper()
	d := m.Describe()
	setup := d.Setup()
	setup.Seed = seed
	sp, err := space.New(d, setup.Values, space.Choice{})
	if err != nil {
		t.Fatal(err)
	}
	res, err := Run(t.Context(), runner.New(m, runner.Options{}), setup, sp.Axes)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// complaints lists the findings that are not passes, as "topic/level names".
func complaints(res *Result) (all []string) {
	for _, f := range res.Findings {
		if f.Level != Pass {
			all = append(all, strings.TrimSpace(fmt.Sprint(f.Topic, "/", f.Level, " ", strings.Join(f.Names, ","))))
		}
	}
	return all
}

func silent(*rand.Rand, float64) float64 { return 0 }

func TestEachFlawIsFoundAndNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		model toy
		want  []string
	}{
		"unseeded": {toy{noise: func(*rand.Rand, float64) float64 { return 0.01 * rand.NormFloat64() }, start: -1e4, values: func(l, r float64) (float64, float64) { return l * r, 0.4 }},
			[]string{"repeats/flaw"}},
		"seed ignored":           {toy{noise: silent}, []string{"seeds differ/caution"}},
		"falsely deterministic":  {toy{deterministic: true}, []string{"seeds differ/flaw"}},
		"unused parameter":       {toy{values: func(l, _ float64) (float64, float64) { return l, 0.4 }}, []string{"effects/caution rate"}},
		"threshold":              {toy{values: func(l, r float64) (float64, float64) { return math.Floor(l), r }}, []string{"steps/caution level"}},
		"threshold at the value": {toy{values: func(l, r float64) (float64, float64) { return math.Ceil(l), r }}, []string{"steps/caution level"}},
		"whole numbers only": {toy{spoil: func(req model.Request, run *model.Run) {
			if req.Values[0] != math.Round(req.Values[0]) {
				*run = model.Run{Outcome: model.Crash}
			}
		}}, []string{"types/flaw level"}},
		"crash at the end of a range": {toy{spoil: func(req model.Request, run *model.Run) {
			if req.Values[0] > 30 {
				*run = model.Run{Outcome: model.Crash}
			}
		}}, []string{"failures/flaw"}},
		"infinity at the end of a range": {toy{spoil: func(req model.Request, run *model.Run) {
			if req.Values[0] < 3 {
				run.Series[0][200] = math.Inf(1)
			}
		}}, []string{"finite/flaw x"}},
		"length depends on the seed": {toy{spoil: func(req model.Request, run *model.Run) {
			run.Outcome, run.Steps = "ended early", 100+int(req.Seed%50)
			run.Series[0] = run.Series[0][:run.Steps]
		}}, []string{"lengths/flaw", "transient/caution"}},
		"always crashes": {toy{spoil: func(_ model.Request, run *model.Run) { *run = model.Run{Outcome: model.Crash} }},
			[]string{"repeats/caution", "failures/flaw", "transient/caution"}},
		"reshuffled noise": {toy{noise: func(rng *rand.Rand, x float64) float64 {
			for rng.Float64() < math.Mod(math.Abs(x)*1e4, 0.5) { // as when the number of agents varies
			}
			return 0.3 * rng.NormFloat64()
		}, values: func(l, r float64) (float64, float64) { return l * r, 0.4 }}, []string{"smoothness/caution level,rate"}},
		"slow start":  {toy{start: -100, values: func(l, r float64) (float64, float64) { return l, r / 12 }}, []string{"transient/flaw x"}},
		"random walk": {toy{values: func(l, r float64) (float64, float64) { return l * r, 1e-5 }}, []string{"outputs/flaw x"}},
		"drift":       {toy{start: -100, values: func(l, r float64) (float64, float64) { return l, r / 200 }}, []string{"transient/caution x"}},
	} {
		res := checked(t, c.model, 1)
		if got := complaints(res); !slices.Equal(got, c.want) || res.Fit == strings.Contains(fmt.Sprint(c.want), "flaw") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSoundModelsRaiseNoAlarm(t *testing.T) {
	rewrite := func(f func(t int, x float64) float64) func(model.Request, *model.Run) {
		return func(_ model.Request, run *model.Run) {
			for t, x := range run.Series[0] {
				run.Series[0][t] = f(t, x)
			}
		}
	}
	for name, m := range map[string]toy{
		"plain":             {},
		"deterministic":     {noise: silent, deterministic: true},
		"slow noise":        {start: 10, values: func(l, r float64) (float64, float64) { return l, r / 20 }},
		"cycle":             {spoil: rewrite(func(t int, x float64) float64 { return x + 5*math.Sin(float64(t)/7) })},
		"three decimals":    {spoil: rewrite(func(_ int, x float64) float64 { return math.Round(x*1000) / 1000 })},
		"starts as 0/0":     {spoil: rewrite(func(t int, x float64) float64 { return x * float64(t) / float64(t) })},
		"far from zero":     {spoil: rewrite(func(_ int, x float64) float64 { return x + 1e6 })},
		"noiseless and odd": {noise: silent, deterministic: true, spoil: rewrite(func(t int, x float64) float64 { return x + math.Sin(float64(t)/9) })},
	} {
		for seed := range uint64(25) {
			if got := complaints(checked(t, m, seed)); got != nil {
				t.Errorf("%s, seed %d: %q", name, seed, got)
			}
		}
	}
}

func TestRecommendedBurnInRemovesTheStart(t *testing.T) {
	const rate = 0.4 / 12
	res := checked(t, toy{start: -100, values: func(l, r float64) (float64, float64) { return l, r / 12 }}, 1)
	left, sd := 110*math.Pow(1-rate, float64(res.Recommended.BurnIn)), 0.3/math.Sqrt(2*rate)
	if r := res.Recommended; left > 0.1*sd || r.BurnIn > 400 || r.Steps < 2*r.BurnIn {
		t.Errorf("%+v leaves %v of the start", r, left)
	}
}

func TestNoiseIsSeldomCalledAnEffect(t *testing.T) {
	// The rate only reseeds the noise.
	m := toy{values: func(l, _ float64) (float64, float64) { return l, 0.4 }, spoil: func(req model.Request, run *model.Run) {
		rng := rand.New(rand.NewPCG(req.Seed, math.Float64bits(req.Values[1])))
		for t := range run.Series[0] {
			run.Series[0][t] += 3 * rng.NormFloat64()
		}
	}}
	const trials = 100
	clear := 0
	for seed := range uint64(trials) {
		res := checked(t, m, seed)
		if !res.Parameters[0].Clear || res.Parameters[1].Response != Rough {
			t.Fatalf("seed %d: %+v", seed, res.Parameters)
		}
		if res.Parameters[1].Clear {
			clear++
		}
	}
	if clear > trials/20 {
		t.Errorf("noise passed for an effect in %d of %d checks", clear, trials)
	}
}
