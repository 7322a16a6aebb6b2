package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRankedAgreesWithSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	odd := []float64{0, 1, math.NaN(), math.Inf(1), math.Inf(-1)}
	for name, draw := range map[string]func() float64{
		"normal":     rng.NormFloat64,
		"constant":   func() float64 { return 3 },
		"whole":      func() float64 { return float64(rng.IntN(4)) },
		"long tail":  func() float64 { return math.Exp(50 * rng.NormFloat64()) },
		"widest":     func() float64 { return math.MaxFloat64 * (2*rng.Float64() - 1) },
		"narrowest":  func() float64 { return math.SmallestNonzeroFloat64 * float64(rng.IntN(9)) },
		"not finite": func() float64 { return odd[rng.IntN(len(odd))] },
	} {
		for _, n := range []int{1, fewValues, fewValues + 1, 100, 3000} {
			values := make([]float64, n)
			for i := range values {
				values[i] = draw()
			}
			before := slices.Clone(values)
			var got, want []float64
			for _, rank := range []int{n - 1, 0, n / 2, n / 2, (n - 1) / 2, rng.IntN(n), 0} {
				got, want = append(got, float64(rank)), append(want, Sorted(values)[rank])
			}
			lo, hi := bounds(values)
			if Ranked(values, lo, hi, got); slices.CompareFunc(got, want, cmp.Compare) != 0 {
				t.Errorf("%d %s values: got %v, want %v", n, name, got, want)
			}
			if slices.Compare(values, before) != 0 {
				t.Errorf("%d %s values were changed", n, name)
			}
		}
	}
}

func TestKnownValues(t *testing.T) {
	for name, c := range map[string]struct{ got, want float64 }{
		"median":           {Quantile([]float64{4, 1, 3, 2}, 0.5), 2},
		"upper median":     {UpperMedian([]float64{4, 1, 3, 2}), 3},
		"Cauchy quartile":  {Student(1, 0.5), 1},
		"squared distance": {SquaredDistance([]float64{1, 1}, []float64{4, 5}), 25},
	} {
		if math.Abs(c.got-c.want) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}
