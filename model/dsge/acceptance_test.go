//go:build acceptance

package dsge_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/sloppy"
)

func TestAcceptanceSimulatedSpectrumOfSmetsWouters(t *testing.T) {
	m := withReferenceSizes(t, "smets_wouters2007")
	short, long := simulationError(t, m, 4, 2000, 1), simulationError(t, m, 100, 5000, 1)
	t.Logf("worst eigenvalue error: %.3f with 4 runs of 2000 periods, %.3f with 100 of 5000", short, long)
	if long > 0.05 || long > short/2 {
		t.Error("the simulated spectrum does not approach the exact one")
	}
}

// Every reference model that has shocks, not only those with a reference spectrum.
func TestAcceptanceClosedFormOnEveryReferenceModel(t *testing.T) {
	for _, name := range references(t, "expected.json") {
		m := loadFile(t, referencePath(t, name), nil)
		s := solved(t, m)
		correlated := slices.ContainsFunc(s.ShockCovariance, func(row []float64) bool { return floats.Norm(row, 1) != floats.Max(row) })
		if correlated || !slices.ContainsFunc(s.SD, func(sd float64) bool { return sd > 0 }) {
			continue
		}
		slowest, _ := slices.BinarySearch(s.Roots, 1-2e-6)
		periods := 50
		if slowest > 0 {
			periods += int(-10 / math.Log(s.Roots[slowest-1]))
		}
		if periods > 4000 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			res := exact(t, m, nil, nil, sloppy.ExactSettings{})
			if slices.ContainsFunc(res.LeftOut, func(o sloppy.Omission) bool { return strings.Contains(o.Reason, "not resolved") }) {
				t.Skip("the model is too ill conditioned for differences of its responses to be a check")
			}
			for i, row := range summedHessian(t, m, res, periods) {
				near(t, "the curvature along "+res.Parameters[i], res.Hessian[i][i], row[i], 1e-4*row[i]+1e-12)
			}
			t.Logf("rank %d of %d; left out: %v", res.Exact.Rank, len(res.Parameters), res.LeftOut)
		})
	}
}

// The logit of p changes by 1/(1 − p) for each unit of log p.
func TestAcceptanceLeadOfPersistenceDependsOnTheScale(t *testing.T) {
	leads := map[bool]int{}
	for _, name := range references(t, "sloppy.json") {
		res := exact(t, withReferenceSizes(t, name), nil, nil, sloppy.ExactSettings{})
		h := mat.NewSymDense(len(res.Axes), nil)
		rate := func(i int) float64 {
			if p := res.Axes[i].Origin; p > 0 && p < 1 {
				return 1 - p
			}
			return 1
		}
		for i, row := range res.Hessian {
			for j, entry := range row {
				h.SetSym(i, j, entry*rate(i)*rate(j))
			}
		}
		logit, err := sloppy.NewSpectrum(res.Parameters, h)
		if err != nil {
			t.Fatal(err)
		}
		gap := 0.0
		for k := 1; k < res.Exact.Rank; k++ {
			gap = max(gap, math.Log10(res.Eigenvalues[k-1]/res.Eigenvalues[k]))
		}
		onLog, onLogit := res.Parameters[floats.MaxIdx(res.Eigenvectors[0])], res.Parameters[floats.MaxIdx(logit.Eigenvectors[0])]
		t.Logf("%s: rank %d of %d, %.1f decades, widest gap %.1f; led by %s (%.2f), or by %s on the logit scale",
			name, res.Exact.Rank, len(res.Axes), res.Exact.Decades, gap, onLog, res.Cosines[0], onLogit)
		for isLogit, leader := range map[bool]string{false: onLog, true: onLogit} {
			if strings.Contains(leader, "rho") {
				leads[isLogit]++
			}
		}
	}
	if leads[false] != 6 || leads[true] != 0 {
		t.Errorf("a persistence leads %d spectra on the log scale and %d on the logit scale", leads[false], leads[true])
	}
}
