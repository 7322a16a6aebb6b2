package behaviour

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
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
		"line trend": {line.Trend, -100, 1e-9}, "line tail": {line.Low, -90, 1e-9}, "line rhythm": {line.Rhythm, 0, 0},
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
		for _, f := range append(p.Fifths[:], p.Low, p.High, p.Mean, p.SD, p.Trend, p.Memory, p.Rhythm, p.Period, p.Bimodality) {
			if f-f != 0 {
				t.Fatalf("%+v", p)
			}
		}
	})
}

func TestFeaturesAgreeWithTheirDefinitions(t *testing.T) {
	for _, n := range []int{2, 3, 7, 8, 9, 12, 13, 24, 25, 97, 384, 385, 1531} {
		for name, y := range map[string][]float64{
			"noise":  autoregression(n, 0.9, 1),
			"counts": series(n, func(t float64) float64 { return math.Round(3 * math.Sin(t)) }),
			"decay":  series(n, func(t float64) float64 { return math.Exp(-t / 9) }),
		} {
			near := func(what string, got, want float64) {
				if !(math.Abs(got-want) <= 1e-11) {
					t.Errorf("%d steps of %s: %s is %v, want %v", n, name, what, got, want)
				}
			}
			p, sorted := Of(y), slices.Sorted(slices.Values(y))
			mean, sd := stat.PopMeanStdDev(y, nil)
			_, slope := stat.LinearRegression(series(n, func(t float64) float64 { return t }), y, nil, false)
			near("the mean", p.Mean, mean)
			near("the spread", p.SD, sd)
			near("the trend", p.Trend, slope*float64(n-1))
			near("bimodality", p.Bimodality, (math.Pow(stat.Moment(3, y, nil)/(sd*sd*sd), 2)+1)*sd*sd*sd*sd/stat.Moment(4, y, nil))
			for i, fifth := range p.Fifths {
				fivefold := series(n, func(t float64) float64 { return sorted[(i*n+int(t))/5] })
				near("a fifth", fifth, stat.Mean(fivefold, nil))
			}
			var w transform
			z := w.padded(n, n/3+1)
			copy(z, y)
			for lag, c := range autocorrelation(z, n/3+1, w.moduli) {
				near("a correlation", c, floats.Dot(y[lag:], y[:n-lag])/floats.Dot(y, y))
			}
		}
	}
}

func BenchmarkOf(b *testing.B) {
	for _, n := range []int{50, 400, 3000, 20_000, 1_000_000} {
		// A processor learns the branches of one series, so several take turns.
		var runs [][]float64
		for seed := range 1 + 100_000/n {
			runs = append(runs, autoregression(n, 0.9, uint64(seed)))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				Of(runs[i%len(runs)])
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/value")
		})
	}
}
