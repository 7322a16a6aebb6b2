package sloppy

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/stats"
)

const (
	// resolvedAngle is how far, in radians, a direction may be in doubt and still
	// count as resolved: a cosine of 0.95.
	resolvedAngle = 0.318
	// roundingFloor is the share of the largest eigenvalue below which the
	// eigensolver's rounding decides the value.
	roundingFloor = 1e-13
)

// Spectrum is a Hessian's eigenvalues and eigenvectors, the stiffest first.
type Spectrum struct {
	Parameters   []string    `json:"parameters"`
	Eigenvalues  []float64   `json:"eigenvalues"`
	Eigenvectors [][]float64 `json:"eigenvectors"` // one per eigenvalue, with its largest component positive
	// Resolved is how many of the leading directions the runs pin down.
	Resolved int         `json:"resolved"`
	Relative []float64   `json:"relative"` // each eigenvalue over the largest
	Cosines  []float64   `json:"cosines"`  // of each eigenvector with the nearest parameter axis
	Hessian  [][]float64 `json:"hessian"`

	// Low and High bound each eigenvalue with 95% confidence. They are absent
	// when there is no sampling error, or no second seed to measure it with.
	Low  []float64 `json:"eigenvalues_low,omitempty"`
	High []float64 `json:"eigenvalues_high,omitempty"`
	// VectorsLow and VectorsHigh do the same for each component of the resolved
	// eigenvectors. Only the behaviour loss gives them.
	VectorsLow  [][]float64 `json:"eigenvectors_low,omitempty"`
	VectorsHigh [][]float64 `json:"eigenvectors_high,omitempty"`
}

// NewSpectrum decomposes a Hessian that has no sampling error. Every direction
// that stands above rounding is resolved.
func NewSpectrum(parameters []string, h mat.Symmetric) (Spectrum, error) {
	var eigen mat.EigenSym
	if size := mat.Norm(h, 1); !stats.Finite(size) || !eigen.Factorize(h, true) {
		return Spectrum{}, fmt.Errorf("%w: the Hessian is too large for the arithmetic; leave out the outputs that explode, or take their logarithm", ErrNoHessian)
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	s := Spectrum{Parameters: parameters, Eigenvalues: eigen.Values(nil)}
	slices.Reverse(s.Eigenvalues)
	for k, value := range aboveRounding(s.Eigenvalues) {
		if value > 0 {
			s.Resolved++
		}
		s.addDirection(mat.Col(nil, len(parameters)-1-k, &vectors))
		s.Hessian = append(s.Hessian, mat.Row(nil, k, h))
	}
	return s, nil
}

// aboveRounding makes 0 those of the falling eigenvalues that rounding decides, and returns them all.
func aboveRounding(values []float64) []float64 {
	for k, value := range values {
		if math.Abs(value) <= roundingFloor*values[0] {
			values[k] = 0
		}
	}
	return values
}

// addDirection appends the eigenvector of the next eigenvalue.
func (s *Spectrum) addDirection(v []float64) {
	if floats.Max(v) < -floats.Min(v) {
		floats.Scale(-1, v)
	}
	s.Relative = append(s.Relative, s.Eigenvalues[len(s.Eigenvectors)]/s.Eigenvalues[0])
	s.Eigenvectors, s.Cosines = append(s.Eigenvectors, v), append(s.Cosines, floats.Max(v))
}
