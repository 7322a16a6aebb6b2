package mark0

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/keyed"
)

// Each statistic is a sum over the firms of one step, scaled to be standard normal
// if the draws are independent. A weak hash shows in its spread or its tails even
// when its mean is right, and these sums are what drives the economy.
func TestFirmsDrawIndependently(t *testing.T) {
	const firms, steps, farthest = 1024, 2000, 610
	type draws struct{ price, wage, priceBefore [firms + farthest]float64 }
	statistics := map[string]func(d *draws, i int) float64{
		"price":           func(d *draws, i int) float64 { return d.price[i] },
		"wage":            func(d *draws, i int) float64 { return d.wage[i] },
		"price and wage":  func(d *draws, i int) float64 { return d.price[i] * d.wage[i] },
		"two steps":       func(d *draws, i int) float64 { return d.price[i] * d.priceBefore[i] },
		"next price":      func(d *draws, i int) float64 { return d.price[i] * d.price[i+1] },
		"next wage":       func(d *draws, i int) float64 { return d.wage[i] * d.wage[i+1] },
		"next group":      func(d *draws, i int) float64 { return d.wage[i] * d.wage[i+groupSize] },
		"512 firms on":    func(d *draws, i int) float64 { return d.wage[i] * d.wage[i+512] },
		"nearest counter": func(d *draws, i int) float64 { return d.price[i] * d.price[i+farthest] }, // a Fibonacci number
	}
	sums := map[string][]float64{}
	var d draws
	for step := range uint64(steps + 1) {
		d.priceBefore = d.price
		for i := range d.price {
			price, wage := firmDraws(keyed.Draw(1, step), i)
			d.price[i], d.wage[i] = (price-0.5)*math.Sqrt(12), (wage-0.5)*math.Sqrt(12)
		}
		for name, term := range statistics {
			var total float64
			for i := range firms {
				total += term(&d, i)
			}
			sums[name] = append(sums[name], total/math.Sqrt(firms))
		}
	}
	for name, x := range sums {
		mean, variance := stat.MeanVariance(x[1:], nil)
		kurtosis := stat.ExKurtosis(x[1:], nil)
		if z := max(math.Abs(mean), math.Abs(variance-1)/math.Sqrt2, math.Abs(kurtosis)/math.Sqrt(24)) * math.Sqrt(steps); z > 4 {
			t.Errorf("%s: mean %.3f, variance %.3f, excess kurtosis %.3f", name, mean, variance, kurtosis)
		}
	}
}
