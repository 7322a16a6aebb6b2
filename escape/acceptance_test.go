//go:build acceptance

package escape

import (
	"math"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/model/trader"
	"github.com/brink/brink/runner"
)

func TestAcceptanceBruteForceCoverage(t *testing.T) {
	for _, c := range bruteCases {
		checkCoverage(t, c, 1000)
	}
}

func TestAcceptanceForwardFluxCoverage(t *testing.T) {
	for _, c := range fluxCases {
		checkCoverage(t, c, 300)
	}
}

// The references are from independent programs: by brute force, but the last by forward flux.
func TestAcceptanceReferenceWaits(t *testing.T) {
	for _, c := range []struct {
		model    model.Model
		set      map[string]float64
		method   Method
		want, se float64
	}{
		{epidemic.Model{}, map[string]float64{"lambda": 0.3}, BruteForce, 234, 10},
		{epidemic.Model{}, map[string]float64{"lambda": 0.295}, BruteForce, 523, 35},
		{trader.Model{}, map[string]float64{"g": 45.25, "agents": 10_000}, BruteForce, 249.1, 6.5},
		{trader.Model{}, map[string]float64{"g": 45, "agents": 10_000}, BruteForce, 860.5, 40.4},
		{trader.Model{}, map[string]float64{"g": 45.5}, BruteForce, 299.5, 11.2},
		{trader.Model{}, map[string]float64{"g": 45.4}, BruteForce, 1100.4, 72.6},
		{trader.Model{}, map[string]float64{"g": 45.25}, ForwardFlux, 25_500, 3700},
	} {
		d := c.model.Describe()
		setup := d.Setup()
		for name, v := range c.set {
			if err := d.Set(&setup, name, v); err != nil {
				t.Fatal(err)
			}
		}
		res, err := Run(t.Context(), runner.New(c.model, runner.Options{}), setup, Settings{})
		if err != nil {
			t.Fatal(err)
		}
		e := res.Escapes[0]
		z := (e.Mean - c.want) / math.Hypot(e.SE, c.se)
		t.Logf("%s %v: %.4g ± %.2g by %s from %d, against %v: %+.1f standard errors; simulated %.3g", d.Name, c.set, e.Mean, e.SE, e.Method, e.Runs, c.want, z, e.Simulated)
		if !(math.Abs(z) <= 4) || e.Method != c.method || e.SE > 0.2*e.Mean {
			t.Fail()
		}
	}
}
