package sloppy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// miss is the chance that an interval may have of missing the truth.
const miss = 0.05

func standardError(samples []float64) float64 {
	return stat.StdDev(samples, nil) / math.Sqrt(float64(len(samples)))
}

// squaredMean estimates |E x|² from independent samples of a vector x, with the
// jackknife's standard error. Products of different samples only are used, so
// noise adds nothing. It needs three samples.
func squaredMean(samples [][]float64) (value, se float64) {
	n := float64(len(samples))
	total := make([]float64, len(samples[0]))
	for _, x := range samples {
		floats.Add(total, x)
	}
	withOthers := make([]float64, len(samples))
	for i, x := range samples {
		withOthers[i] = (floats.Dot(x, total) - floats.Dot(x, x)) / (n - 1)
	}
	return floats.Sum(withOthers) / n, jackknifeFactor(len(samples)) * standardError(withOthers)
}

// jackknifeFactor turns the scatter of each sample's mean product with the others
// into that of the jackknife's pseudo-values.
func jackknifeFactor(n int) float64 { return 2 * float64(n-1) / float64(n-2) }

// shown is the length of the samples' mean, or 0 if noise alone gives that with
// more than about half the given chance.
func shown(samples [][]float64, chance float64) float64 {
	if len(samples) < minSeeds {
		return 0
	}
	squared, se := squaredMean(samples)
	if !(squared > stats.Student(float64(len(samples)-1), chance)*se) {
		return 0
	}
	return math.Sqrt(squared)
}

// sampling is the error of a Hessian that is the mean of independent samples,
// seen in the basis of its eigenvectors. To first order an error E moves λₖ by
// vₖᵀEvₖ and turns vₖ towards vⱼ by vⱼᵀEvₖ/(λₖ − λⱼ).
type sampling struct {
	rotated []*mat.Dense
	t       float64 // standard errors in a margin
}

// basis has the eigenvectors as its rows.
func (s *Spectrum) basis() *mat.Dense {
	return mat.NewDense(len(s.Parameters), len(s.Parameters), slices.Concat(s.Eigenvectors...))
}

// margin is half the interval of vⱼᵀHvₖ.
func (e sampling) margin(j, k int) float64 {
	entries := make([]float64, len(e.rotated))
	for i, h := range e.rotated {
		entries[i] = h.At(j, k)
	}
	return e.t * standardError(entries)
}

// angle is how far direction k is in doubt, in radians, given the doubt in each vⱼᵀHvₖ.
func (s *Spectrum) angle(k int, doubt func(j, k int) float64) float64 {
	angle := 0.0
	for j, other := range s.Eigenvalues {
		if m := doubt(j, k); j != k && m > roundingFloor*s.Eigenvalues[0] {
			angle = math.Hypot(angle, m/(s.Eigenvalues[k]-other))
		}
	}
	return angle
}

// addSamplingError gives intervals to the spectrum of the mean of independent
// samples of a Hessian, and counts as resolved only the leading directions that
// the samples agree on.
func (s *Spectrum) addSamplingError(samples []*mat.SymDense) {
	if len(samples) < 2 {
		s.Resolved = 0
		return
	}
	e, basis := sampling{t: stats.Student(float64(len(samples)-1), miss)}, s.basis()
	for _, h := range samples {
		var rotated mat.Dense
		rotated.Product(basis, h, basis.T())
		e.rotated = append(e.rotated, &rotated)
	}
	for k, value := range s.Eigenvalues {
		// Eigenvalues are skewed and positive, so the interval is formed in logarithms.
		factor := 1.0
		if value > 0 {
			factor = math.Exp(e.margin(k, k) / value)
		}
		s.Low, s.High = append(s.Low, value/factor), append(s.High, value*factor)
		if k < s.Resolved && !(s.angle(k, e.margin) < resolvedAngle) {
			s.Resolved = k
		}
	}
}
