package tipping

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
)

func TestKnownAnswers(t *testing.T) {
	for _, k := range knownCases() {
		t.Run(k.name, func(t *testing.T) {
			res := k.run(t, 1, 40, 2, surrogate.Polynomial)
			if len(res.Folds) != 1 || !res.Escapes[0].Resolved {
				t.Fatalf("not resolved: %s %+v", res.Why, res.Escapes)
			}
			// The misses are allowed one and a half half-widths, which is three standard errors.
			f, e, truth := res.Folds[0], res.Escapes[0], k.trueWait(res)
			if width := f.High - f.Low; math.Abs(f.Parameter-k.fold) > 0.75*width || width > 0.03*(k.over.Max-k.over.Min) {
				t.Errorf("fold %+v, want %v", f, k.fold)
			}
			if width := math.Log(e.High / e.Low); math.Abs(math.Log(e.Mean/truth)) > 0.75*width || width > 2 {
				t.Errorf("wait %v (%v to %v), want %v", e.Mean, e.Low, e.High, truth)
			}
			if res.Steps > 1.25e3*40 {
				t.Errorf("%d steps were spent of a budget of 40,000", res.Steps)
			}
		})
	}
}

// Thinning a large budget's samples must not take them a relaxation time apart.
func TestALargeBudgetKeepsSamplesClose(t *testing.T) {
	k := knownCases()[0]
	s, err := newStudy(runner.New(k.toy, runner.Options{}), k.Describe().Setup(), Settings{Parameter: "p", Range: k.over, Budget: MaxBudget})
	if err != nil {
		t.Fatal(err)
	}
	res := newResult("p", k.over)
	if _, err := s.bracket(t.Context(), res); err != nil {
		t.Fatal(err)
	}
	if s.thin > 3 || s.budget/s.thin > 4e6 || len(res.Notes) != 1 {
		t.Errorf("every %d of %d steps is kept; notes %q", s.thin, s.budget, res.Notes)
	}
}

func TestJobsDoNotMatter(t *testing.T) {
	k := knownCases()[0]
	one, many := k.run(t, 2, 20, 1, surrogate.Polynomial), k.run(t, 2, 20, 5, surrogate.Polynomial)
	if one.Learnt == nil {
		t.Fatal(one.Why, one.Check)
	}
	if string(one.Learnt.Encode()) != string(many.Learnt.Encode()) || one.Check.Observed != many.Check.Observed {
		t.Error("the result depends on the number of jobs")
	}
}

func TestNoNumberWithoutAFold(t *testing.T) {
	cycle := toy{start: [2]float64{1}, restarts: true, noise: func(float64) float64 { return 0.1 }, drift: func(s [2]float64, p float64) [2]float64 {
		growth := p - s[0]*s[0] - s[1]*s[1]
		return [2]float64{growth*s[0] - 2*s[1], growth*s[1] + 2*s[0]}
	}}
	// Its fast variable jumps between two branches, as if at folds.
	relaxation := toy{start: [2]float64{1}, restarts: true, noise: func(float64) float64 { return 0.1 }, drift: func(s [2]float64, p float64) [2]float64 {
		return [2]float64{2 * (s[0] - s[0]*s[0]*s[0] - s[1]), 0.1 * (s[0] - 0.3*p)}
	}}
	// Its fold is at 0.5, but that of an equation in x alone is earlier.
	coloured := scalar(-1, 0.1, nil)
	coloured.hiddenNoise, coloured.drift = 0.2, func(s [2]float64, p float64) [2]float64 { return [2]float64{p - 0.5 + s[0]*s[0] + s[1], -s[1]} }
	for name, c := range map[string]struct {
		toy
		why string
	}{
		"Hopf":       {cycle, "one dimension is not enough"},
		"relaxation": {relaxation, "one dimension is not enough"},
		"slow noise": {coloured, "not enough to place the fold"},
		"linear":     {scalar(0, 0.1, func(x, p float64) float64 { return p - x }), "no fold"},
		"steep":      {scalar(0, 0.05, func(x, p float64) float64 { return math.Tanh(30*(p-0.1)) - x }), "no fold"},
		"fold later": {scalar(-1, 0.05, func(x, p float64) float64 { return p - 1.3 + x*x }), "no fold"},
		"all gone":   {scalar(0, 0.1, func(x, _ float64) float64 { return 1 + x*x }), "ends early"},
		"no noise":   {scalar(0, 0, func(x, p float64) float64 { return 3 * (p - x) }), "does not fluctuate"},
	} {
		res := known{toy: c.toy, over: model.Between(-1, 1), at: 0.5}.run(t, 1, 30, 1, surrogate.Polynomial)
		if len(res.Folds) > 0 || len(res.Escapes) > 0 && res.Escapes[0].Resolved || !strings.Contains(res.Why, c.why) {
			t.Errorf("%s: folds %v, escapes %v, because %q", name, res.Folds, res.Escapes, res.Why)
		}
	}
}

func TestBadSettings(t *testing.T) {
	k := knownCases()[0]
	for want, change := range map[string]func(*Settings){
		"unknown parameter": func(s *Settings) { s.Parameter = "q" },
		"--range p=":        func(s *Settings) { s.Range = model.Range{} },
		"widen it":          func(s *Settings) { s.At = []float64{9} },
		"budget":            func(s *Settings) { s.Budget = 1 },
		"unknown side":      func(s *Settings) { s.Side = "left" },
		"unknown output":    func(s *Settings) { s.From = map[string]float64{"y": 1} },
		"unknown form":      func(s *Settings) { s.Fit.Form = "spline" },
	} {
		s := Settings{Parameter: "p", Range: k.over, Budget: 20}
		change(&s)
		if _, err := Run(t.Context(), runner.New(k.toy, runner.Options{}), k.Describe().Setup(), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one about %s", err, want)
		}
	}
}

// record samples a toy at uneven times and with gaps, while p moves from lo to hi and back.
func record(m toy, samples int, lo, hi float64) *table.Series {
	rng, x, now := rand.New(rand.NewPCG(1, 1)), m.start[0], 0.0
	r := table.Record{Values: make([][]float64, 2)}
	for i := range samples {
		p := lo + (hi-lo)*math.Abs(2*float64(i)/float64(samples)-1)
		for range 5 + rng.IntN(11) {
			x, now = x+0.01*m.drift([2]float64{x}, p)[0]+0.1*m.noise(x)*rng.NormFloat64(), now+0.01
		}
		r.Times, r.Values[0], r.Values[1] = append(r.Times, now), append(r.Values[0], x), append(r.Values[1], p)
		if rng.IntN(50) == 0 {
			r.Values[0][i] = math.NaN()
		}
	}
	return &table.Series{Names: []string{"x", "p"}, Step: 0.1, Records: []table.Record{r}}
}

func TestDoubleWellFromData(t *testing.T) {
	well := scalar(1, 0.5, func(x, p float64) float64 { return p + x - x*x*x })
	res, err := OfData(t.Context(), record(well, 60_000, -0.5, 0.5), "well", Settings{Parameter: "p", At: []float64{0}, Fit: surrogate.SDESettings{Form: surrogate.Polynomial}})
	if err != nil {
		t.Fatal(err)
	}
	if len(res.Folds) != 2 || stableCount(res) != 2 || len(res.Escapes) != 2 {
		t.Fatalf("folds %v, states %v, because %q", res.Folds, res.States, res.Why)
	}
	for _, f := range res.Folds {
		if miss := math.Abs(f.Parameter) - 2/math.Sqrt(27); math.Abs(miss) > 0.75*(f.High-f.Low) {
			t.Errorf("fold %+v is off by %v", f, miss)
		}
	}
	for _, e := range res.Escapes {
		if truth := well.exactWait(0, -1, 1); !(math.Abs(math.Log(e.Mean/truth)) < 0.75*math.Log(e.High/e.Low)) {
			t.Errorf("wait %v (%v to %v), want %v", e.Mean, e.Low, e.High, truth)
		}
	}
}

func TestErrorsOfMeasurementWidenTheWait(t *testing.T) {
	well := scalar(1, 0.5, func(x, _ float64) float64 { return x - x*x*x })
	series, rng := record(well, 60_000, 0, 0), rand.New(rand.NewPCG(2, 2))
	series.Names, series.Records[0].Values = series.Names[:1], series.Records[0].Values[:1]
	for i := range series.Records[0].Values[0] {
		series.Records[0].Values[0][i] += 0.1 * rng.NormFloat64()
	}
	res, err := OfData(t.Context(), series, "well", Settings{Fit: surrogate.SDESettings{Form: surrogate.Polynomial}})
	if err != nil || len(res.Escapes) != 2 {
		t.Fatalf("escapes %v, error %v", res.Escapes, err)
	}
	for _, e := range res.Escapes {
		if truth := well.exactWait(0, -1, 1); !e.Resolved || truth < e.Low || truth > e.High {
			t.Errorf("wait %v (%v to %v), want %v; %s", e.Mean, e.Low, e.High, truth, e.Why)
		}
	}
}

// The histogram has two peaks, because the noise is weak near ±1, but the drift has one zero.
func TestOrderFromNoiseIsOneState(t *testing.T) {
	school := scalar(0, 0, func(x, _ float64) float64 { return -0.2 * x })
	school.noise = func(x float64) float64 { return math.Sqrt(0.6*max(0, 1-x*x) + 0.01) }
	series := record(school, 20_000, 0, 0)
	series.Names, series.Records[0].Values = series.Names[:1], series.Records[0].Values[:1]
	res, err := OfData(t.Context(), series, "school", Settings{Fit: surrogate.SDESettings{Form: surrogate.Polynomial}})
	if err != nil || stableCount(res) != 1 {
		t.Errorf("states %v, error %v", res.States, err)
	}
}

func TestMeasuredSeries(t *testing.T) {
	for _, c := range []struct {
		file   string
		opts   table.SeriesOptions
		stable int
	}{
		{"ngrip_10yr.csv", table.SeriesOptions{Columns: []string{"Ca"}, Log: []string{"Ca"}}, 2},
		{"ngrip_10yr.csv", table.SeriesOptions{Columns: []string{"d18O"}}, 1},
		{"fish_polarisation.csv", table.SeriesOptions{Step: 0.12}, 1},
		{"fish_polarisation.csv", table.SeriesOptions{Step: 0.12, Columns: []string{"2"}}, 1},
	} {
		path := filepath.Join("..", "..", "shared", "reference", "series", c.file)
		if _, err := os.Stat(path); err != nil {
			t.Skip("the measured series are not here:", err)
		}
		read, err := table.ReadFile(path, table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		series, err := read.Series(c.opts)
		if err != nil {
			t.Fatal(err)
		}
		var s Settings
		if lanes.Bits() == 0 { // networks train slowly on one lane
			s.Fit.Form = surrogate.Polynomial
		}
		res, err := OfData(t.Context(), series, c.file, s)
		if err != nil || stableCount(res) != c.stable {
			t.Errorf("%s %v: states %v, because %q, error %v", c.file, c.opts.Columns, res.States, res.Why, err)
		}
	}
}
