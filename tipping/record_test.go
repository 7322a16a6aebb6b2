package tipping

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
)

// sampled is dx = drift dt + noise dW at even steps. The drift also gets the share of the record gone by.
func sampled(seed uint64, samples int, step, noise float64, drift func(x, share float64) float64) *table.Series {
	rng, x, parts := rand.New(rand.NewPCG(seed, 2)), 0.0, math.Ceil(step/0.05)
	r := table.Record{Values: make([][]float64, 1)}
	for i := range samples {
		for range int(parts) {
			x += drift(x, float64(i)/float64(samples))*step/parts + noise*math.Sqrt(step/parts)*rng.NormFloat64()
		}
		r.Times, r.Values[0] = append(r.Times, float64(i)*step), append(r.Values[0], x)
	}
	return &table.Series{Names: []string{"x"}, Step: step, Records: []table.Record{r}}
}

func ofData(t *testing.T, series *table.Series, parameter string) *Result {
	t.Helper()
	res, err := OfData(t.Context(), series, "test", Settings{Parameter: parameter, Fit: surrogate.SDESettings{Form: surrogate.Polynomial}})
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func twoWells(x, _ float64) float64 { return x - x*x*x }

func TestARandomWalkHasNoStableState(t *testing.T) {
	for seed := range uint64(10) {
		if res := ofData(t, sampled(seed, 1000, 0.05, 1, func(_, _ float64) float64 { return 0 }), ""); stableCount(res) > 0 {
			t.Errorf("seed %d: states %v", seed, res.States)
		}
	}
}

func TestWaitsNeedPassagesInTheData(t *testing.T) {
	for name, c := range map[string]struct {
		series *table.Series
		why    string
	}{
		"two wells": {sampled(1, 5000, 0.1, 0.5, twoWells), ""},
		"one shift": {sampled(1, 3000, 0.1, 1, func(x, share float64) float64 { return 4*math.Round(share) - x }), "change of conditions"},
		"coarse":    {sampled(1, 3000, 3, 0.5, twoWells), "faster than it is sampled"},
	} {
		res := ofData(t, c.series, "")
		if len(res.Escapes) != 2 {
			t.Errorf("%s: states %v, because %q", name, res.States, res.Why)
		}
		for _, e := range res.Escapes {
			if e.Resolved != (c.why == "") || !strings.Contains(e.Why, c.why) || !e.Resolved && !math.IsNaN(e.Mean) {
				t.Errorf("%s: a wait of %v, because %q", name, e.Mean, e.Why)
			}
		}
	}
}

func TestTheDataCanContradictAWait(t *testing.T) {
	series := sampled(1, 10_000, 0.1, 0.5, twoWells)
	res := ofData(t, series, "")
	e := res.Escapes[0]
	e.Mean, e.Low, e.High = e.Mean/5, e.Low/5, e.High/5
	if why := res.unseen(series, e, false); !strings.Contains(why, "far longer") {
		t.Errorf("a wait five times too short: %q", why)
	}
}

func TestSeriesThatCannotShowStates(t *testing.T) {
	switched := sampled(1, 2000, 0.1, 0.5, twoWells)
	for i, v := range switched.Records[0].Values[0] {
		switched.Records[0].Values[0][i] = math.Copysign(1, v)
	}
	coded := sampled(1, 5000, 0.1, 0.5, twoWells)
	coded.Records[0].Values[0][2500] = -999
	for want, series := range map[string]*table.Series{"only 2 values": switched, "dwarf all others": coded, "faster than it is sampled": sampled(1, 1000, 30, 0.7, twoWells)} {
		if res := ofData(t, series, ""); len(res.States) > 0 || res.Learnt != nil || !strings.Contains(res.Why, want) {
			t.Errorf("states %v, because %q; want %q", res.States, res.Why, want)
		}
	}
}

func TestTwoValuesOfTheParameterRuleOutNoFold(t *testing.T) {
	series := sampled(1, 2000, 0.1, 0.5, func(x, share float64) float64 { return math.Round(share) - x })
	p := make([]float64, 2000)
	series.Names, series.Records[0].Values = []string{"x", "p"}, append(series.Records[0].Values, p)
	if _, err := OfData(t.Context(), series, "test", Settings{Parameter: "p"}); err == nil || !strings.Contains(err.Error(), "does not vary") {
		t.Errorf("a constant parameter: %v", err)
	}
	for i := range 1000 {
		p[1000+i] = 1
	}
	if res := ofData(t, series, "p"); !strings.Contains(res.Why, "only 2 values") {
		t.Errorf("folds %v, because %q", res.Folds, res.Why)
	}
}
