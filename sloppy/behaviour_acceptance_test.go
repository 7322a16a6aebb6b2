//go:build acceptance

package sloppy_test

import (
	"math"
	"testing"

	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/sloppy"
)

func TestAcceptanceBehaviourCoverage(t *testing.T) {
	const trials = 200
	for _, c := range []struct {
		idle         int
		slope, noise float64
	}{{0, 0.5, 0.02}, {0, 0.5, 0.22}, {0, 0.5, 0.6}, {0, 0.1, 0.6}, {12, 0.5, 0.1}, {12, 0.5, 0.4}, {0, 0, 0.5}, {12, 0, 0.5}} {
		got := measureCoverage(t, trials, c.idle, c.slope, c.noise)
		t.Logf("%+v: %+v", c, got)
		if got.stiff < 180 || got.null < 180 || 10*got.components < 9*got.resolved || got.falselyResolved > 10 || got.jumps > 10 {
			t.Errorf("%+v misses too often", c)
		}
	}
}

// Level and spread respond to different combinations, so there are two true
// eigenvalues and one of zero. The fifths of a normal distribution lie at known
// multiples of its spread.
func TestAcceptanceTwoDirectionsAreCovered(t *testing.T) {
	m := reshuffled(named("a", "b", "c"), 400, func(p []float64, z float64) float64 { return p[0]*p[1] + 0.5*p[2]*z })
	const size, fifths = 1.25, 2 * (1.3998*1.3998 + 0.5319*0.5319)
	truth := []float64{2 / size, 0.25 * (0.5 + 0.1*fifths) / size, 0}
	covered := make([]int, len(truth))
	for trial := range uint64(200) {
		s := newStudy(t, m, trial+1)
		s.setup.Seeds = 16
		res := s.behaviour(t, sloppy.BehaviourSettings{})
		for k, value := range truth {
			if res.Low[k] <= value && value <= res.High[k] {
				covered[k]++
			}
		}
	}
	if t.Log(covered); min(covered[0], covered[1], covered[2]) < 180 {
		t.Error("too few intervals cover the truth")
	}
}

func TestAcceptanceTheStartOfMark0OnlyReshufflesChaos(t *testing.T) {
	m := mark0.New()
	for seed := range uint64(10) {
		s := newStudy(t, m, seed+1, "R", "y_0")
		_ = m.Describe().Set(&s.setup, "theta", 2.5)
		_ = m.Describe().Set(&s.setup, "rho_star", 0.05)
		res := s.behaviour(t, sloppy.BehaviourSettings{})
		if res.Resolved != 1 || math.Abs(res.Eigenvectors[0][0]) < 0.99 || len(res.Behaviour.Jumps) > 0 {
			t.Errorf("seed %d: resolved %d, v₁ = %v, jumps %v", seed+1, res.Resolved, res.Eigenvectors[0], res.Behaviour.Jumps)
		}
	}
}
