//go:build acceptance

package coarse

import (
	"math"
	"testing"

	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/model/trader"
	"github.com/brink/brink/model/trader/density"
)

func TestAcceptanceCoverage(t *testing.T) {
	for _, c := range knownCases() {
		t.Run(c.name, func(t *testing.T) {
			if _, found, covered := coverage(t, c, 50, Settings{Budget: 2000}); found < 40 || float64(covered) < 0.9*float64(found) {
				t.Errorf("%d of %d intervals hold the fold", covered, found)
			}
		})
	}
}

func expectFold(t *testing.T, res *Result, want, tolerance float64) {
	t.Helper()
	if len(res.Folds) != 1 || math.Abs(res.Folds[0].Parameter-want) > tolerance {
		t.Fatalf("folds %v with notes %q, want %v ± %v", res.Folds, res.Notes, want, tolerance)
	}
	f, e := res.Folds[0], res.Estimates[0]
	t.Logf("fold %.5g (%.5g to %.5g), truth %.5g; healing %d, %d steps", f.Parameter, f.Low, f.High, want, e.Healing, res.Steps)
}

func TestAcceptanceTrader(t *testing.T) {
	for _, method := range []Method{Restart, Lift} {
		t.Run(string(method), func(t *testing.T) {
			expectFold(t, analyse(t, trader.Model{}, 1, 35, 48, Settings{Method: method}), 45.598, 0.05)
		})
	}
}

func TestAcceptanceEpidemic(t *testing.T) {
	for _, method := range []Method{Restart, Lift} {
		t.Run(string(method), func(t *testing.T) {
			for seed := range uint64(5) {
				expectFold(t, analyse(t, epidemic.Model{}, seed+1, 0.1, 0.35, Settings{Method: method}), 0.302, 0.005)
			}
		})
	}
}

// The large-N equation gives the truth for a market that crashes rather than bubbles.
func TestAcceptanceOtherTraders(t *testing.T) {
	market := []float64{30, 1.2, 0.083, -0.0912, 17, 0.25}
	truth := analyse(t, density.Model{}, 1, 10, 40, Settings{}, append(market, 1)...).Folds[0].Parameter
	expectFold(t, analyse(t, trader.Model{}, 1, 10, 40, Settings{}, market...), truth, 0.12)
}
