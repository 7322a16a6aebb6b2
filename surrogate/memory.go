package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// Period is that of an oscillation in an evenly sampled series, in samples, or 0 if
// there is none. A diffusion in one dimension is reversible, so its autocorrelation
// is never negative: a clear trough rules it out. One that is shallower than a half
// belongs to a swing that dies within its first turn, and is not counted. NaN is a gap.
func Period(y []float64) float64 {
	var known []float64
	for _, v := range y {
		if stats.Finite(v) {
			known = append(known, v)
		}
	}
	mean, variance := stat.PopMeanVariance(known, nil)
	if !(variance > 1e-20*mean*mean) {
		return 0
	}
	squares := 1.0 // Bartlett's sum, up to the first lag at which the correlation is negative
	trough, at := 0.0, 0
	for lag, before := 1, 0; lag < len(y)/3; lag, before = lag+1+lag/12, lag {
		var sum float64
		for t, v := range y[lag:] {
			if product := (v - mean) * (y[t] - mean); stats.Finite(product) {
				sum += product
			}
		}
		rho := sum / (variance * float64(len(known)))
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

// Unexplained is the memory that the chosen lag and the longer ones show beyond
// chance. It is about the share by which σ² may be wrong.
func (c Candidate) Unexplained() float64 {
	return totalExcess(c.Memory[slices.IndexFunc(c.Memory, func(m Memory) bool { return m.Lag == c.Lag }):])
}

// Momentum is the highest autocorrelation of the residuals at any lag. Near 1, the
// coordinate's motion is set by a variable that it leaves out.
func (c Candidate) Momentum() (highest float64) {
	for _, m := range c.Memory {
		highest = max(highest, m.Autocorrelation-2*m.Error)
	}
	return highest
}

// Visits counts the groups of d, the data of the fit, in which the coordinate crosses z.
func (f *SDEFit) Visits(d Data, z float64) int {
	visited := map[int]bool{}
	for i, values := range f.z {
		if slices.ContainsFunc(values, func(v float64) bool { return v < z }) && slices.ContainsFunc(values, func(v float64) bool { return v > z }) {
			visited[d.Paths[i].Group] = true
		}
	}
	return len(visited)
}

// Pull is the evidence that d, the data of the fit, have any drift between two levels:
// twice the log of the likelihood ratio against a random walk. About a stable state it
// is half the number of relaxation times spent there.
func (f *SDEFit) Pull(d Data, over model.Range) (sum float64) {
	for _, q := range d.pairs(f.z, f.SDE, f.Coordinate.lag, false) {
		if over.Contains(Along(f.SDE.State, (q.z+1)/2)) {
			mu := f.SDE.Drift.at(q.z, q.p)
			sum += q.h * mu * mu * math.Exp(-f.SDE.LogVariance.at(q.z, q.p))
		}
	}
	return sum
}
