// Package behaviour describes a series by features that ignore timing, so that
// two runs of the same chaotic or cycling model look alike.
package behaviour

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// QuantileLevels are the probabilities of Profile.Quantiles.
var QuantileLevels = [...]float64{0.05, 0.25, 0.5, 0.75, 0.95}

// Profile is the behaviour of one series. Times are in steps.
type Profile struct {
	Steps     int
	Mean, SD  float64
	Quantiles [len(QuantileLevels)]float64
	// Fifths are the means of the lowest fifth of the values, the next fifth and
	// so on. Unlike quantiles, they change smoothly when the values are whole
	// numbers or fall in separate clusters.
	Fifths [5]float64
	// Trend is the rise of the least-squares line from the first step to the last.
	Trend float64
	// Memory is the lag at which the autocorrelation first falls below 1/e.
	Memory float64
	// Rhythm is how far the autocorrelation swings back after its first trough,
	// beyond what chance gives: 1 for a pure cycle, 0 for none. Period is the
	// lag of that return, or 0.
	Rhythm, Period float64
	// Bimodality is 1 for a series with two values, 2/3 for a sine, 5/9 for a
	// uniform and 1/3 for a normal distribution (Sarle's coefficient).
	Bimodality float64
	Skewness   float64
}

// Of describes a series of at least one finite value.
func Of(y []float64) Profile {
	p := Profile{Steps: len(y), Mean: stat.Mean(y, nil)}
	sorted := stats.Sorted(y)
	for i, level := range QuantileLevels {
		at, share := math.Modf(level * float64(len(y)-1))
		below := sorted[int(at)]
		p.Quantiles[i] = below + share*(sorted[min(int(at)+1, len(y)-1)]-below)
	}
	p.readFifths(sorted)
	width := sorted[len(y)-1] - sorted[0]
	if width <= 1e-13*math.Abs(p.Mean) { // constant but for rounding
		return p
	}
	// Deviations are taken in units of the width, so that fourth powers cannot overflow.
	deviations := sorted
	var m2, m3, m4, slope float64
	n := float64(len(y))
	for t, v := range y {
		z := (v - p.Mean) / width
		deviations[t] = z
		m2, m3, m4 = m2+z*z, m3+z*z*z, m4+z*z*z*z
		slope += z * (float64(t) - (n-1)/2)
	}
	m2, m3, m4 = m2/n, m3/n, m4/n
	p.SD = width * math.Sqrt(m2)
	p.Trend = width * slope * 12 / (n * (n + 1))
	p.Skewness = m3 / (m2 * math.Sqrt(m2))
	p.Bimodality = (p.Skewness*p.Skewness + 1) * m2 * m2 / m4
	p.readCorrelation(autocorrelation(deviations))
	return p
}

// readFifths shares a value that straddles two fifths between them.
func (p *Profile) readFifths(sorted []float64) {
	size := float64(len(sorted)) / float64(len(p.Fifths))
	for i := range p.Fifths {
		from, to := float64(i)*size, float64(i+1)*size
		for t := int(from); t < len(sorted) && float64(t) < to; t++ {
			p.Fifths[i] += sorted[t] * (min(float64(t+1), to) - max(float64(t), from)) / size
		}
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
