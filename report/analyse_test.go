package report

import (
	"strings"
	"testing"

	"github.com/brink/brink/sloppy"
)

func TestANoisyZeroIsNotCalledNoEffect(t *testing.T) {
	for high, want := range map[float64]string{0.5: "not resolved", 0: "No parameter that was varied has a measurable effect"} {
		res := &sloppy.Result{Spectrum: sloppy.Spectrum{Eigenvalues: []float64{0}, High: []float64{high}}, Behaviour: &sloppy.BehaviourChecks{}}
		if got := sloppySentence(res); !strings.Contains(got, want) {
			t.Errorf("with λ₁ up to %v: %q, want %q", high, got, want)
		}
	}
}
