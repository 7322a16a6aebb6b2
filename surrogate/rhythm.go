package surrogate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// Rhythm has the time scales of an evenly sampled series, in samples.
type Rhythm struct {
	// Period is that of an oscillation, or 0 if there is none. A diffusion in one dimension
	// is reversible, so its autocorrelation is never negative: a clear trough rules it out. One
	// that is shallower than a half belongs to a swing that dies within its first turn.
	Period float64
	// Holds is the longest lag, at least 1, over which the autocorrelation stays above 0.9.
	// Samples that far apart still show the drift.
	Holds int
}

// RhythmOf measures a series, in which NaN is a gap.
func RhythmOf(y []float64) Rhythm {
	r := Rhythm{Holds: 1}
	known := make([]float64, 0, len(y))
	for _, v := range y {
		if stats.Finite(v) {
			known = append(known, v)
		}
	}
	mean, variance := stat.PopMeanVariance(known, nil)
	if !(variance > 1e-20*mean*mean) {
		return r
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
		if rho > 0.9 && r.Holds >= before {
			r.Holds = lag
		}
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
	if trough <= -max(0.5, 4.5*math.Sqrt(squares/float64(len(known)))) {
		r.Period = 2 * float64(at)
	}
	return r
}
