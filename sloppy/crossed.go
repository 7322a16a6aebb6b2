package sloppy

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/stats"
)

const (
	// roundingSlope is the relative change per unit of distance below which
	// rounding in the model's own arithmetic may be all there is.
	roundingSlope = 1e-10
	// FlatEigenvalue is the eigenvalue of that slope. A smaller one counts as 0.
	FlatEigenvalue = roundingSlope * roundingSlope
	// truncationSafety allows for the error of a finite difference being itself an estimate.
	truncationSafety = 1.5
)

// crossed is a Hessian made of Jacobians from different seeds only,
// Σ JₛᵀJₛ′ / (S(S − 1)) over s ≠ s′, whose expectation has no noise term.
type crossed struct {
	jacobians []*mat.Dense // by seed; features by axes
	errors    []*mat.Dense // the finite differences' own, for the seeds with half steps
	bends     []float64    // the sizes of those errors that the runs show, by axis
	step      float64
}

func sum(matrices []*mat.Dense) *mat.Dense {
	total := mat.DenseCopyOf(matrices[0])
	for _, m := range matrices[1:] {
		total.Add(total, m)
	}
	return total
}

// withOthers is, for each seed, the mean of its symmetric products with the others.
func withOthers(jacobians []*mat.Dense) []*mat.Dense {
	total := sum(jacobians)
	products := make([]*mat.Dense, len(jacobians))
	for s, j := range jacobians {
		var others, product mat.Dense
		others.Sub(total, j)
		product.Mul(j.T(), &others)
		products[s] = new(mat.Dense)
		products[s].Add(&product, product.T())
		products[s].Scale(0.5/float64(len(jacobians)-1), products[s])
	}
	return products
}

// spectrum decomposes the Hessian. Noise can take an estimate below 0, where no
// true eigenvalue lies, so those are given as 0.
func (c crossed) spectrum(names []string) (Spectrum, error) {
	h := mat.NewSymDense(len(names), nil)
	n := float64(len(c.jacobians))
	h.SymOuterK(1/max(n*(n-1), 1), sum(c.jacobians).T())
	if n > 1 {
		for _, j := range c.jacobians {
			h.SymRankK(h, -1/(n*(n-1)), j.T())
		}
	}
	s, err := NewSpectrum(names, h)
	s.Resolved = 0
	for k, value := range s.Eigenvalues {
		if value < FlatEigenvalue {
			s.Eigenvalues[k], s.Relative[k] = 0, 0
		}
	}
	return s, err
}

// along is each matrix times v.
func along(matrices []*mat.Dense, v []float64) [][]float64 {
	products := make([][]float64, len(matrices))
	for s, m := range matrices {
		var product mat.VecDense
		product.MulVec(m, mat.NewVecDense(len(v), v))
		products[s] = product.RawVector().Data
	}
	return products
}

// truncation is the error of the slope along v that comes from the size of the
// step: what the half steps prove, and what to allow for. Where their noise
// hides it, the allowance is step² of the steepest slope, as for a power law
// with an exponent of 2.5.
func (c crossed) truncation(v []float64, steepest float64) (proven, allowed float64) {
	guess := square(c.step) * steepest
	if proven = errorAlong(v, c.bends); len(c.errors) < minSeeds {
		return proven, max(guess, truncationSafety*proven)
	}
	squared, se := squaredMean(along(c.errors, v))
	margin := stats.Student(float64(len(c.errors)-1), miss) * se
	proven = max(proven, math.Sqrt(max(squared-margin, 0)))
	return proven, truncationSafety * max(proven, min(guess, math.Sqrt(max(squared, 0)+margin)))
}

// verdict adds to a spectrum what more seeds could and could not change.
type verdict struct {
	truncation []float64 // proven, by direction
	hopeless   bool      // the step, not the noise, keeps the leading direction from being resolved
}

// addIntervals gives intervals that miss with the given chance, and counts the
// leading directions whose eigenvalue is clear of 0 and whose angle is small.
func (c crossed) addIntervals(s *Spectrum, chance float64) verdict {
	e := c.sampling(s, chance)
	v := verdict{truncation: make([]float64, len(s.Eigenvalues))}
	for k, value := range s.Eigenvalues {
		var allowed float64
		v.truncation[k], allowed = c.truncation(s.Eigenvectors[k], math.Sqrt(s.Eigenvalues[0]))
		up, down := e.repulsion(s.Eigenvalues, k)
		low := math.Sqrt(max(value-e.margin(k, k)-up, 0))
		high := math.Sqrt(value + e.margin(k, k) + down + square(e.t*slopeError(along(c.jacobians, s.Eigenvectors[k]))))
		s.Low, s.High = append(s.Low, square(max(low-allowed, 0))), append(s.High, square(high+allowed))
	}
	// Noise may have swapped two eigenvalues, so their bounds must fall in step.
	for k, last := 1, len(s.Low)-1; k <= last; k++ {
		s.Low[k], s.High[last-k] = min(s.Low[k], s.Low[k-1]), max(s.High[last-k], s.High[last-k+1])
	}
	bias := s.bias(v.truncation)
	for k := range s.Eigenvalues {
		if !(s.Low[k] > 0 && s.angle(k, e.margin)+s.angle(k, bias) < resolvedAngle) {
			break
		}
		s.Resolved++
		s.addComponents(e, k, s.angle(k, bias))
	}
	v.hopeless = s.Resolved == 0 && s.angle(0, e.margin) < resolvedAngle/2 &&
		(s.angle(0, bias) >= resolvedAngle || square(truncationSafety*v.truncation[0]) > s.Eigenvalues[0])
	return v
}

// sampling uses the jackknife's pseudo-values as the samples.
func (c crossed) sampling(s *Spectrum, chance float64) sampling {
	basis := s.basis()
	rotated := make([]*mat.Dense, len(c.jacobians))
	for i, j := range c.jacobians {
		rotated[i] = new(mat.Dense)
		rotated[i].Mul(j, basis.T())
	}
	e := sampling{rotated: withOthers(rotated), t: stats.Student(float64(len(rotated)-1), chance)}
	for _, h := range e.rotated {
		h.Scale(jackknifeFactor(len(rotated)), h)
	}
	return e
}

// repulsion is how far noise may have pushed eigenvalue k up and down, away from
// its neighbours: sorting noisy eigenvalues spreads them. It is the second-order
// term of the perturbation, bounded where two are too close to tell apart.
func (e sampling) repulsion(values []float64, k int) (up, down float64) {
	for j, other := range values {
		se := e.margin(j, k) / e.t
		if j == k || se == 0 {
			continue
		}
		if push := se * se / max(math.Abs(values[k]-other), se); j > k {
			up += push
		} else {
			down += push
		}
	}
	return up, down
}

// slopeError is the standard error of the length of the samples' mean. An
// eigenvalue is that length squared, so its interval reaches further up than down.
func slopeError(samples [][]float64) float64 {
	total := make([]float64, len(samples[0]))
	for _, x := range samples {
		floats.Add(total, x)
	}
	length := floats.Norm(total, 2)
	if length == 0 {
		return 0
	}
	projected := make([]float64, len(samples))
	for s, x := range samples {
		projected[s] = floats.Dot(x, total) / length
	}
	return standardError(projected)
}

// addComponents gives an interval to each component of direction k, which a bias
// may have turned by the given angle.
func (s *Spectrum) addComponents(e sampling, k int, bias float64) {
	v := s.Eigenvectors[k]
	turns := mat.NewDense(len(e.rotated), len(v), nil)
	for i, h := range e.rotated {
		for j, other := range s.Eigenvalues {
			if gap := s.Eigenvalues[k] - other; gap != 0 {
				floats.AddScaled(turns.RawRowView(i), h.At(j, k)/gap, s.Eigenvectors[j])
			}
		}
	}
	shrink := square(s.angle(k, e.margin)) / 2 // a turn shortens the components that it does not move
	low, high := make([]float64, len(v)), make([]float64, len(v))
	for i, component := range v {
		margin := e.t*standardError(mat.Col(nil, i, turns)) + bias*math.Sqrt(max(1-square(component), 0)) + shrink*math.Abs(component)
		low[i], high[i] = max(component-margin, -1), min(component+margin, 1)
	}
	s.VectorsLow, s.VectorsHigh = append(s.VectorsLow, low), append(s.VectorsHigh, high)
}
