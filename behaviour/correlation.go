package behaviour

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// readCorrelation fills in the memory and the rhythm from the autocorrelation.
func (p *Profile) readCorrelation(c []float64) {
	p.Memory = float64(len(c))
	if lag := slices.IndexFunc(c, func(r float64) bool { return r < 1/math.E }); lag > 0 {
		p.Memory = float64(lag) - (1/math.E-c[lag])/(c[lag-1]-c[lag])
	}
	down := slices.IndexFunc(c, func(r float64) bool { return r < 0 })
	if down < 0 {
		return
	}
	up := down + slices.IndexFunc(c[down:], func(r float64) bool { return r > 0 })
	if up < down {
		return
	}
	// A cycle with harmonics has lesser peaks before the one at its period.
	window := c[up:min(len(c), 3*up)]
	highest := floats.Max(window)
	peak := up + slices.IndexFunc(window, func(r float64) bool { return r >= 0.9*highest })
	for peak+1 < len(c) && c[peak+1] > c[peak] {
		peak++
	}
	// Bartlett's standard error of a correlation beyond the first decay.
	chance := math.Sqrt((2*floats.Dot(c[:down], c[:down]) - 1) / float64(p.Steps))
	height := c[peak] * float64(p.Steps) / float64(p.Steps-peak)
	if margin := min(3*chance, 0.8); height > margin {
		p.Rhythm = min((height-margin)/(1-margin), 1)
		p.Period = float64(peak)
		if peak+1 < len(c) {
			if bend := c[peak-1] - 2*c[peak] + c[peak+1]; bend < 0 {
				p.Period += (c[peak-1] - c[peak+1]) / (2 * bend) // the top of the parabola through three lags
			}
		}
	}
}
