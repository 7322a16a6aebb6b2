package ridge

import (
	"math"
	"testing"
)

func TestMatchesLeastSquaresByHand(t *testing.T) {
	d := New([][]float64{{0, 7}, {1, 7}, {2, 7}, {3, 7}, {4, 7}}, 1e-12)
	fit := d.Fit([]float64{1, 4, 3, 8, 9}) // 1 + 2x, with residuals 0, 1, −2, 1, 0
	got := []float64{fit.Slopes[0], fit.Slopes[1], fit.Unexplained, d.StandardErrors(fit)[0]}
	for i, want := range []float64{2, 0, 6.0 / 46, math.Sqrt(6.0 / 2 / 10)} {
		if math.Abs(got[i]-want) > 1e-9 {
			t.Errorf("figure %d is %v, want %v", i, got[i], want)
		}
	}
}
