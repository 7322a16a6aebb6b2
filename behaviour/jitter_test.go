package behaviour

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestOnlyNoiseJitters(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		next func(step, x float64) float64
		want bool
	}{
		"white noise":    {func(_, _ float64) float64 { return rng.NormFloat64() }, true},
		"random walk":    {func(_, x float64) float64 { return x + rng.NormFloat64() }, true},
		"counts":         {func(_, x float64) float64 { return x + float64(rng.IntN(3)-1) }, true},
		"rounded decay":  {func(step, _ float64) float64 { return math.Round(100 * math.Exp(-step/50)) }, false},
		"sine":           {func(step, _ float64) float64 { return math.Sin(step) }, false},
		"period two":     {func(_, x float64) float64 { return 1 - x }, false},
		"solver's error": {func(_, _ float64) float64 { return 3 + 1e-8*rng.NormFloat64() }, false},
	} {
		y := make([]float64, 200)
		for i := 1; i < len(y); i++ {
			y[i] = c.next(float64(i), y[i-1])
		}
		if got := Jitters(y[1:]); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
