package surrogate

import (
	"math"
	"slices"

	"github.com/brink/brink/model"
)

// each visits the pairs of the fit that do not overlap.
func (f *SDEFit) each(visit func(b *batch, said *forecast, i int)) {
	e := estimator{SDE: f.SDE, guide: f.guide}
	e.each(f.separate, visit)
}

// Visits counts the groups of the data in which the coordinate crosses z.
func (f *SDEFit) Visits(z float64) int {
	visited, level := map[int]bool{}, unit(f.SDE.State, z)
	for _, path := range f.data.stretches {
		values := path.of(f.Coordinate.z)
		if !visited[path.Group] && slices.ContainsFunc(values, func(v float64) bool { return v < level }) && slices.ContainsFunc(values, func(v float64) bool { return v > level }) {
			visited[path.Group] = true
		}
	}
	return len(visited)
}

// Pull is the evidence that the data have any drift between two levels: twice the log
// of the likelihood ratio against a random walk. About a stable state it is half the
// number of relaxation times spent there.
func (f *SDEFit) Pull(over model.Range) (sum float64) {
	low, high := unit(f.SDE.State, over.Min), unit(f.SDE.State, over.Max)
	f.each(func(b *batch, said *forecast, i int) {
		if low <= b.z[i] && b.z[i] <= high {
			sum += b.h[i] * said.mu[i] * said.mu[i] * math.Exp(-said.logVariance[i])
		}
	})
	return sum
}

// Scatter gives the first output and the coordinate at up to count samples of the data.
func (f *SDEFit) Scatter(count int) (y, z []float64) {
	for t := 0; t < len(f.data.y); t += 1 + len(f.data.y)/count {
		if at := f.Coordinate.z[t]; inUnit(at) {
			y, z = append(y, f.data.y[t]), append(z, Along(f.SDE.State, (at+1)/2))
		}
	}
	return y, z
}

// Bin is the mean drift and noise of the data in one stretch of the coordinate,
// moved along the fitted equation to one value of the parameter.
type Bin struct{ Z, Drift, DriftError, Sigma float64 }

// Bins summarise the data, for drawing beside the equation at p.
func (f *SDEFit) Bins(p float64) []Bin {
	const count = 24
	var sums [count]struct{ n, z, r, squares, spread float64 }
	f.each(func(b *batch, said *forecast, i int) {
		s, r := &sums[bin(b.z[i], count)], said.residual[i]
		s.n, s.z, s.r, s.squares, s.spread = s.n+1, s.z+b.z[i], s.r+r, s.squares+r*r, s.spread+math.Sqrt(said.variance[i])/b.h[i]
	})
	var bins []Bin
	for _, s := range sums {
		if s.n >= 10 {
			z, perResidual := Along(f.SDE.State, (s.z/s.n+1)/2), f.SDE.halfWidth()*s.spread/s.n
			size := math.Sqrt(s.squares / s.n)
			bins = append(bins, Bin{z, f.SDE.Mu(z, p) + perResidual*s.r/s.n, perResidual * size / math.Sqrt(s.n), f.SDE.Sigma(z, p) * size})
		}
	}
	return bins
}
