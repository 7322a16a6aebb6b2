//go:build acceptance

package tipping_test

import (
	"testing"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/tipping"
)

// Far from the fold the learnt equation errs by more than its resampling shows. The
// graph here is not one of those that the allowance for that was measured on.
func TestAcceptanceHighBarriersBesideForwardFlux(t *testing.T) {
	const graph = 3
	r, at := runner.New(epidemic.Model{}, runner.Options{}), []float64{0.27, 0.28}
	setup := r.Describe().Setup()
	learnt, err := tipping.Run(t.Context(), r, setup, tipping.Settings{Parameter: "lambda", Range: model.Between(0.2, 0.35), At: at, Structure: graph})
	if err != nil {
		t.Fatal(err)
	}
	measured, err := escape.Run(t.Context(), r, setup, escape.Settings{Parameter: "lambda", At: at, Structure: graph, Method: escape.ForwardFlux, Precision: 0.3})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range measured.Escapes {
		got := learnt.Escapes[i]
		t.Logf("lambda %v: %.3g (%.3g to %.3g), forward flux %.3g (%.3g to %.3g)", at[i], got.Mean, got.Low, got.High, want.Mean, want.Low, want.High)
		if !want.Resolved || got.High < want.Low || got.Low > want.High {
			t.Errorf("at %v the intervals do not overlap", at[i])
		}
	}
}
