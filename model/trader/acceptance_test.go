//go:build acceptance

package trader

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/model"
)

func TestAcceptanceKernelAgreesWithPlainLoop(t *testing.T) { compareWithPlainLoop(t, 2500) }

// Agree fails unless the mean of a series is within four combined standard errors of
// want. Its own error is from 20 batches. The tests outside the package use it too.
func Agree(t *testing.T, name string, series []float64, want, wantSE float64) {
	t.Helper()
	const batches = 20
	var means []float64
	for b := range batches {
		means = append(means, stat.Mean(series[b*len(series)/batches:(b+1)*len(series)/batches], nil))
	}
	got, se := stat.Mean(series, nil), stat.StdDev(means, nil)/math.Sqrt(batches)
	z := (got - want) / math.Hypot(se, wantSE)
	t.Logf("%s: %.6g ± %.1g against %.6g, %+.1f standard errors", name, got, se, want, z)
	if !(math.Abs(z) <= 4) {
		t.Fail()
	}
}

// The reference is an independent event-driven program, over 8,000 time units.
func TestAcceptanceStationary(t *testing.T) {
	for _, c := range []struct {
		g        float64
		want, se [4]float64 // the three outputs, and the standard deviation of the mean over time
	}{
		{35, [4]float64{0.0909096, 0.0230842, 0.00402104, 0.00216167}, [4]float64{2.6e-5, 1e-5, 3e-6, 2.6e-5}},
		{40, [4]float64{0.106281, 0.0267588, 0.00350454, 0.00262462}, [4]float64{4.5e-5, 1.8e-5, 3.7e-6, 2.5e-5}},
		{42, [4]float64{0.115643, 0.0292198, 0.00320318, 0.00299962}, [4]float64{7.1e-5, 2.6e-5, 3e-6, 3.4e-5}},
		{44, [4]float64{0.12928, 0.0331245, 0.00281923, 0.00377453}, [4]float64{9.8e-5, 3.5e-5, 4.4e-6, 5.7e-5}},
		{45, [4]float64{0.141817, 0.0371758, 0.00248974, 0.00523923}, [4]float64{2.3e-4, 8.4e-5, 5.3e-6, 1.1e-4}},
	} {
		t.Log("g =", c.g)
		run := mustRun(t, request(map[string]float64{"g": c.g}, func(r *model.Request) { r.Steps, r.Seed = 32_400, uint64(c.g) }))
		for k, series := range run.Series {
			Agree(t, description.Outputs[k].Name, series[400:], c.want[k], c.se[k])
		}
		mean, squares := stat.Mean(run.Series[0][400:], nil), []float64{}
		for _, y := range run.Series[0][400:] {
			squares = append(squares, (y-mean)*(y-mean))
		}
		Agree(t, "variance of the mean", squares, c.want[3]*c.want[3], 2*c.want[3]*c.se[3])
	}
}

// Without feedback, the equation for the density is exact at any number of agents.
func TestAcceptanceFixedRates(t *testing.T) {
	p := parametersOf(description.Setup().Values)
	m, e := newMarket(1_000_000), newEngine(1)
	var means, buys, sells []float64
	for range 4060 {
		if err := e.window(t.Context(), m, p, 23, 21); err != nil {
			t.Fatal(err)
		}
		means, buys, sells = append(means, m.mean()), append(buys, m.buyRate), append(sells, m.sellRate)
	}
	Agree(t, "mean", means[60:], 0.163160, 0)
	Agree(t, "buy_rate", buys[60:], 0.050984, 0)
	Agree(t, "sell_rate", sells[60:], 0.0024545, 0)
}
