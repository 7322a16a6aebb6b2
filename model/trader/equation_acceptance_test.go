//go:build acceptance

package trader_test

import (
	"testing"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model/trader"
)

func series(t *testing.T, name string, steps int, settings ...map[string]float64) [][]float64 {
	m, err := catalog.Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	d := m.Describe()
	setup := d.Setup()
	setup.Steps = steps
	for _, set := range settings {
		for parameter, v := range set {
			if err := d.Set(&setup, parameter, v); err != nil {
				t.Fatal(err)
			}
		}
	}
	run, err := m.Run(t.Context(), d.Request(setup, setup.Values, 0))
	if err != nil || run.Steps != steps {
		t.Fatal(err, run.Outcome)
	}
	return run.Series
}

// Far from the default parameters, the agents match the large-N equation.
func TestAcceptanceOtherParameters(t *testing.T) {
	for _, set := range []map[string]float64{
		{"g": 5, "gamma": 2.3, "eps_plus": 0.16, "eps_minus": -0.13, "nu_ex": 14, "dt": 0.4},
		{"g": 15, "gamma": 0.7, "eps_plus": 0.046, "eps_minus": -0.05, "nu_ex": 45, "dt": 0.35},
		{"g": 1.5, "gamma": 1.15, "eps_plus": 0.35, "eps_minus": -0.28, "nu_ex": 3, "dt": 0.25},
	} {
		t.Log(set)
		agents := series(t, "trader", 3100, set, map[string]float64{"agents": 500_000})
		for k, exact := range series(t, "trader-fp", 200, set, map[string]float64{"exact": 1}) {
			trader.Agree(t, trader.Model{}.Describe().Outputs[k].Name, agents[k][100:], exact[199], 0)
		}
	}
}
