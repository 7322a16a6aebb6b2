// Package behaviour describes a series by features that ignore timing, so that
// two runs of the same chaotic or cycling model look alike.
package behaviour

import (
	"math"
	"sync"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// Profile is the behaviour of one series. Times are in steps.
type Profile struct {
	Steps     int
	Mean, SD  float64
	Low, High float64 // the 5% and 95% quantiles
	// Fifths are the means of the lowest fifth of the values, the next fifth and
	// so on. Unlike quantiles, they change smoothly when the values are whole
	// numbers or fall in separate clusters.
	Fifths [5]float64
	// Trend is the rise of the least-squares line from the first step to the last.
	Trend float64
	// Growth is the lesser of the factors by which the greatest size rises from one
	// third of the series to the next: about 1 at rest, and under 1.7 on a straight line.
	Growth float64
	// Memory is the lag at which the autocorrelation first falls below 1/e.
	Memory float64
	// Rhythm is how far the autocorrelation swings back after its first trough,
	// beyond what chance gives: 1 for a pure cycle, 0 for none. Period is the
	// lag of that return, or 0.
	Rhythm, Period float64
	// Bimodality is 1 for a series with two values, 2/3 for a sine, 5/9 for a
	// uniform and 1/3 for a normal distribution (Sarle's coefficient).
	Bimodality float64
}

var transforms = sync.Pool{New: func() any { return new(transform) }}

// Of describes a series of at least one finite value.
func Of(y []float64) Profile {
	n := float64(len(y))
	sum, lo, hi := extent(y)
	p := Profile{Steps: len(y), Mean: sum / n, Low: lo, High: hi, Fifths: [5]float64{lo, lo, lo, lo, lo}}
	if lo == hi {
		p.Mean = lo
		return p
	}
	p.readRanks(y, lo, hi)
	width := hi - lo
	if width <= 1e-13*math.Abs(p.Mean) || width < 1e-307 { // constant but for rounding
		return p
	}
	t := transforms.Get().(*transform)
	defer transforms.Put(t)
	lags := len(y)/3 + 1 // longer ones rest on too few cycles to mean anything
	z := t.padded(len(y), lags)
	// Deviations are taken in units of the width, so that fourth powers cannot overflow.
	m2, m3, m4, slope := deviations(z, y, p.Mean, 1/width)
	m2, m3, m4 = m2/n, m3/n, m4/n
	p.SD = width * math.Sqrt(m2)
	p.Trend = width * slope * 12 / (n * (n + 1))
	p.Growth = growth(y)
	p.Bimodality = (m3*m3/m2 + m2*m2) / m4
	p.readCorrelation(autocorrelation(z, lags, t.moduli))
	return p
}

func growth(y []float64) float64 {
	const fewestSteps = 12
	if len(y) < fewestSteps {
		return 0
	}
	var peaks [3]float64
	for i := range peaks {
		_, lo, hi := extent(y[i*len(y)/3 : (i+1)*len(y)/3])
		peaks[i] = max(hi, -lo)
	}
	if min(peaks[0], peaks[1]) == 0 {
		return 0
	}
	return min(peaks[1]/peaks[0], peaks[2]/peaks[1], math.MaxFloat64)
}

// readRanks fills in the quantiles and the fifths of y, which runs from lo to hi.
func (p *Profile) readRanks(y []float64, lo, hi float64) {
	const tail = 0.05
	n := float64(len(y))
	low, lowShare := math.Modf(tail * (n - 1))
	high, highShare := math.Modf((1 - tail) * (n - 1))
	last := func(fifth float64) float64 { return math.Ceil(fifth*n/5) - 1 }
	at := [...]float64{low, low + 1, last(1), last(2), last(3), last(4), high, high + 1}
	stats.Ranked(y, lo, hi, at[:])
	p.Low, p.High = at[0]+lowShare*(at[1]-at[0]), at[6]+highShare*(at[7]-at[6])

	// Held between the ends of a fifth, the values below it add nothing to its floor,
	// and those above it add its whole height. One that straddles two is thus shared.
	ends := [...]float64{lo, at[2], at[3], at[4], at[5], hi}
	for i := range p.Fifths {
		floor, height := ends[i], ends[i+1]-ends[i]
		p.Fifths[i] = floor + min(max(5*excess(y, floor, height)/n-float64(4-i)*height, 0), height)
	}
}

// OfRun describes the first outputs series of a run after its burn-in. It
// returns nil for a run without statistics.
func OfRun(req model.Request, run model.Run, outputs int) []Profile {
	if run.Mean == nil {
		return nil
	}
	profiles := make([]Profile, outputs)
	for k := range profiles {
		profiles[k] = Of(run.Series[k][req.BurnIn:])
	}
	return profiles
}
