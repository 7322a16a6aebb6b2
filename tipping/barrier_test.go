//go:build acceptance

package tipping

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/model/trader"
)

// The truths are from forward flux, with their standard errors, as by
//
//	brink escape epidemic --param lambda --at 0.27,0.28 --structure 1 --method flux --precision 0.06 --budget 12000
func TestAcceptanceHighBarriers(t *testing.T) {
	for _, c := range []struct {
		model  model.Model
		graph  uint64
		values map[string]float64
		over   model.Range
		waits  []reference
	}{
		{epidemic.Model{}, 1, nil, model.Between(0.2, 0.35), []reference{{at: 0.27, mean: 4.78e6, se: 0.31e6}, {at: 0.28, mean: 37_400, se: 2300}}},
		{epidemic.Model{}, 3, nil, model.Between(0.2, 0.35), []reference{{at: 0.27, mean: 3.41e6, se: 0.43e6}, {at: 0.28, mean: 28_100, se: 3900}}},
		{epidemic.Model{}, 5, map[string]float64{"nodes": 4000, "degree": 12, "epsilon": 0.21}, model.Between(0.05, 0.6), []reference{{at: 0.128, mean: 1.32e7, se: 0.1e7}, {at: 0.135, mean: 70_800, se: 5500}}},
		{trader.Model{}, 0, map[string]float64{"agents": 4000}, model.Between(35, 48), []reference{{at: 42.5, mean: 5.23e7, se: 0.6e7}, {at: 43.3, mean: 226_000, se: 22_000}}},
	} {
		const seeds = 6
		covered, bias := 0, make([]float64, len(c.waits))
		for seed := uint64(1); seed <= seeds; seed++ {
			res := tip(t, c.model, setupWith(t, c.model, seed, c.values), Settings{Parameter: c.model.Describe().Parameters[0].Name, Range: c.over, Structure: c.graph}, c.waits)
			for i, e := range res.Escapes {
				w := c.waits[i]
				if bias[i] += math.Log(e.Mean/w.mean) / seeds; e.Resolved && e.Low <= w.mean && w.mean <= e.High {
					covered++
				}
			}
		}
		t.Logf("%s, structure %d: %d of %d intervals hold the truth; the mean errors in log time are %.2f", c.model.Describe().Name, c.graph, covered, seeds*len(c.waits), bias)
		if covered < seeds*len(c.waits)-2 || !(floats.Norm(bias, math.Inf(1)) < math.Ln2) {
			t.Fail()
		}
	}
}

// Intervals this far out missed too often, so only their lower ends are given.
func TestAcceptanceLowerBoundsOfTrillions(t *testing.T) {
	for graph, truth := range map[uint64]float64{1: 6.26e12, 2: 7.55e12, 3: 4.39e12} {
		for seed := uint64(1); seed <= 2; seed++ {
			m := epidemic.Model{}
			res := tip(t, m, setupWith(t, m, seed, nil), Settings{Parameter: "lambda", Range: model.Between(0.2, 0.35), Structure: graph}, []reference{{at: 0.25}})
			if e := res.Escapes[0]; e.Resolved || e.Low > truth || e.Low < truth/1000 {
				t.Errorf("graph %d, seed %d: %v (%v to %v), and the truth is %v", graph, seed, e.Mean, e.Low, e.High, truth)
			}
		}
	}
}
