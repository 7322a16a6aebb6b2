package behaviour

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// transform is the working space for series that pad to one length.
type transform struct {
	fft      *fourier.FFT
	padded   []float64
	spectrum []complex128
}

// transforms are pooled by the logarithm of their length, since planning one
// costs more than using it.
var transforms [bits.UintSize]sync.Pool

// autocorrelation gives lags 0 to a third of the length, of a series with mean 0
// that is not constant. Longer lags rest on too few cycles to mean anything.
func autocorrelation(z []float64) []float64 {
	lags := len(z)/3 + 1
	order := bits.Len(uint(len(z) + lags - 1)) // padding keeps those lags from wrapping round
	w, _ := transforms[order].Get().(*transform)
	if w == nil {
		n := 1 << order
		w = &transform{fourier.NewFFT(n), make([]float64, n), make([]complex128, n/2+1)}
	}
	defer transforms[order].Put(w)
	clear(w.padded[copy(w.padded, z):])
	for i, c := range w.fft.Coefficients(w.spectrum, w.padded) {
		w.spectrum[i] = complex(real(c)*real(c)+imag(c)*imag(c), 0)
	}
	correlation := slices.Clone(w.fft.Sequence(w.padded, w.spectrum)[:lags])
	floats.Scale(1/correlation[0], correlation)
	return correlation
}

// readCorrelation fills in the memory and the rhythm.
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
