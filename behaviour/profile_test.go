package behaviour

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func series(n int, y func(t float64) float64) []float64 {
	out := make([]float64, n)
	for t := range out {
		out[t] = y(float64(t))
	}
	return out
}

func autoregression(n int, rho float64, seed uint64) []float64 {
	rng, y := rand.New(rand.NewPCG(seed, 1)), 0.0
	return series(n, func(float64) float64 { y = rho*y + rng.NormFloat64(); return y })
}

func TestKnownSeries(t *testing.T) {
	sine := Of(series(4000, func(t float64) float64 { return 3 + 2*math.Sin(2*math.Pi*t/37.5) }))
	line := Of(series(101, func(t float64) float64 { return 5 - t }))
	noise := Of(autoregression(100_000, 0.9, 1))
	flip := Of(series(100, func(t float64) float64 { return math.Mod(t, 2) }))
	for what, c := range map[string][3]float64{
		"sine mean": {sine.Mean, 3, 0.01}, "sine sd": {sine.SD, math.Sqrt2, 0.01}, "sine period": {sine.Period, 37.5, 0.05},
		"sine rhythm": {sine.Rhythm, 1, 0.01}, "sine bimodality": {sine.Bimodality, 2.0 / 3, 0.01},
		"line trend": {line.Trend, -100, 1e-9}, "line quartile": {line.Quantiles[1], -70, 1e-9}, "line rhythm": {line.Rhythm, 0, 0},
		"noise memory": {noise.Memory, -1 / math.Log(0.9), 0.5}, "noise bimodality": {noise.Bimodality, 1.0 / 3, 0.02},
		"flip period": {flip.Period, 2, 0.01}, "flip bimodality": {flip.Bimodality, 1, 1e-9},
	} {
		if !(math.Abs(c[0]-c[1]) <= c[2]) {
			t.Errorf("%s = %v, want %v ± %v", what, c[0], c[1], c[2])
		}
	}
}

func TestNoiseHasNoRhythm(t *testing.T) {
	for seed := range uint64(100) {
		for _, rho := range []float64{0, 0.9, 0.99} {
			if p := Of(autoregression(1000, rho, seed)); p.Rhythm > 0.3 {
				t.Errorf("rho %v, seed %d: rhythm %v", rho, seed, p.Rhythm)
			}
		}
	}
}

func TestEveryFeatureIsFinite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Of(rapid.SliceOfN(rapid.Float64Range(-1e150, 1e150), 1, 40).Draw(t, "y"))
		for _, f := range append(p.Quantiles[:], p.Mean, p.SD, p.Trend, p.Memory, p.Rhythm, p.Period, p.Bimodality, p.Skewness) {
			if f-f != 0 {
				t.Fatalf("%+v", p)
			}
		}
	})
}

func BenchmarkOf(b *testing.B) {
	y := autoregression(3000, 0.9, 1)
	for b.Loop() {
		Of(y)
	}
}
