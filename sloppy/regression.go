package sloppy

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/internal/ridge"
)

// jackknifeGroups is how many parts the runs are left out in.
const jackknifeGroups = 12

// Regress estimates the stiff directions over a whole region from runs scattered
// in it: the Hessian is Σββᵀ over the least-squares slopes β of the features.
// Points has one row per run, and features one column per feature. A jackknife
// over runs removes the bias that noise in β adds, and gives the intervals. It
// returns nil when the runs are too few or no feature varies.
func Regress(parameters []string, points, features [][]float64) *Spectrum {
	n, p := len(points), len(parameters)
	if n < max(2*p, p+jackknifeGroups) || len(features) == 0 {
		return nil
	}
	// Runs of a grid come in a pattern, which groups must not follow.
	shuffled := rand.New(rand.NewPCG(1, 1)).Perm(n)
	without := func(group int) *mat.SymDense {
		var rows [][]float64
		for i, x := range points {
			if shuffled[i]%jackknifeGroups != group {
				rows = append(rows, x)
			}
		}
		design, h := ridge.New(rows, 1e-6), mat.NewSymDense(p, nil)
		for _, feature := range features {
			var y []float64
			for i, v := range feature {
				if shuffled[i]%jackknifeGroups != group {
					y = append(y, v)
				}
			}
			h.SymRankOne(h, 1, mat.NewVecDense(p, design.Fit(y).Slopes))
		}
		return h
	}
	whole := without(-1)
	whole.ScaleSym(jackknifeGroups, whole)
	pseudoValues := make([]*mat.SymDense, jackknifeGroups)
	for group := range pseudoValues {
		h := without(group)
		h.ScaleSym(1-jackknifeGroups, h)
		h.AddSym(h, whole)
		pseudoValues[group] = h
	}
	s, err := NewSpectrum(parameters, meanOf(pseudoValues))
	if err != nil || s.Eigenvalues[0] <= 0 {
		return nil
	}
	s.addSamplingError(pseudoValues)
	for k := range s.Resolved {
		if s.High[k] > math.E*s.Eigenvalues[k] { // its margin reaches zero
			s.Resolved = min(s.Resolved, k)
		}
	}
	return &s
}
