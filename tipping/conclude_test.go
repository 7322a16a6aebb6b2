package tipping

import (
	"math"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/surrogate"
)

// The drift z² + 0.25 − p² has a well until p = −0.5, and another from p = 0.5.
func TestTheFoldEndsTheFirstState(t *testing.T) {
	both := model.Between(-1, 1)
	sde := &surrogate.SDE{State: both, Parameter: both, Drift: surrogate.Function{Powers: []int{3, 1, 1}, Weights: []float64{0.25, 0, 1, 0, -1}}}
	for _, forward := range []float64{1, -1} {
		e := edge{safe: probe{level: []float64{-0.5}}, forward: forward, upward: 1, landing: math.NaN()}
		if _, p, ok := e.fold(sde); !ok || math.Abs(p+forward/2) > 1e-3 {
			t.Errorf("heading %v, the fold is at %v (%v)", forward, p, ok)
		}
	}
}

func TestOnlyAPlainCoordinateGivesEnormousWaits(t *testing.T) {
	for _, k := range []known{knownCases()[0], blurred("two variables", true)} {
		k.at = -0.19 // a barrier of 22
		res := k.run(t, 1, 60, 1, surrogate.Polynomial)
		e, truth := res.Escapes[0], k.exactWait(k.at, -math.Sqrt(-k.at), 0.8)
		if e.Resolved == k.reportsBoth || e.Low > truth || e.Low < truth/1000 {
			t.Errorf("%s: %v (%v to %v), and the truth is %v; %s", k.name, e.Mean, e.Low, e.High, truth, e.Why)
		}
	}
}

func TestARunThatFallsBackHasNotTipped(t *testing.T) {
	c := conclusion{
		sampler: &sampler{study: &study{step: 1}, edge: &edge{upward: 1}},
		exit:    2, threshold: model.Stop{Level: 4}, goal: model.Stop{Level: 4},
	}
	timed := func(y ...float64) timing {
		return c.time(model.Run{Outcome: model.OK, Series: [][]float64{y}}, surrogate.Passage{Start: 0, Exit: c.exit})
	}
	if got := timed(-1, 1, 3, -1, 1, 3, 1, 5, -1); got.Time != 4 || got.transit != 2 {
		t.Errorf("got %+v, want a wait of 4 and a transit of 2", got)
	}
	if got := timed(-1, 1, 3, -1, 1); got.Exit != "" {
		t.Errorf("got %+v, want it cut off", got)
	}
}
