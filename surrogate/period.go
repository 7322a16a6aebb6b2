package surrogate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// Period is that of an oscillation in an evenly sampled series, in samples, or 0 if
// there is none. A diffusion in one dimension is reversible, so its autocorrelation
// is never negative: a clear trough rules it out. One that is shallower than a half
// belongs to a swing that dies within its first turn, and is not counted. NaN is a gap.
func Period(y []float64) float64 {
	known := make([]float64, 0, len(y))
	for _, v := range y {
		if stats.Finite(v) {
			known = append(known, v)
		}
	}
	mean, variance := stat.PopMeanVariance(known, nil)
	if !(variance > 1e-20*mean*mean) {
		return 0
	}
	centred := make([]float64, len(y))
	for t, v := range y {
		if stats.Finite(v) {
			centred[t] = v - mean
		}
	}
	squares := 1.0 // Bartlett's sum, up to the first lag at which the correlation is negative
	trough, at := 0.0, 0
	for lag, before := 1, 0; lag < len(y)/3; lag, before = lag+1+lag/12, lag {
		rho := floats.Dot(centred[lag:], centred[:len(y)-lag]) / (variance * float64(len(known)))
		if at > 0 && rho > 0 {
			break
		}
		if rho < trough {
			trough, at = rho, lag
		}
		if at == 0 {
			squares += 2 * rho * rho * float64(lag-before)
		}
	}
	if trough > -max(0.5, 4.5*math.Sqrt(squares/float64(len(known)))) {
		return 0
	}
	return 2 * float64(at)
}
