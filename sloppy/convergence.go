package sloppy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// convergenceTolerance is the relative change that leading eigenvalues may
	// show and still count as converged.
	convergenceTolerance = 0.1
	leadingChecked       = 3
)

// Convergence shows how the leading eigenvalues depend on a number of steps. It
// is read from parts of the same runs, so it costs none.
type Convergence struct {
	Converged bool `json:"converged"`
	// Change is the largest relative change among the resolved leading
	// eigenvalues (at least the first), from the settings used to the two nearest tried.
	Change      float64     `json:"change"`
	Steps       []int       `json:"steps"`       // the settings tried, the one used first
	Eigenvalues [][]float64 `json:"eigenvalues"` // the leading ones at each
}

// addConvergence repeats the spectrum as if the runs had been shorter, and as if
// their burn-in had been longer.
func (res *Result) addConvergence(seeds []seedHessian, axes []int) {
	kept := res.Setup.Steps - res.Setup.BurnIn
	try := func(c *Convergence, first, last, blocksIn int) {
		values := res.Eigenvalues
		if last-first < TimeBlocks {
			var eigen mat.EigenSym
			if !eigen.Factorize(meanOf(samplesOver(seeds, axes, first, last)), false) {
				return // cannot be: part of a finite sum of squares is finite
			}
			values = eigen.Values(nil)
			slices.Reverse(values)
		}
		c.Steps = append(c.Steps, res.Setup.BurnIn+blocksIn*kept/TimeBlocks)
		c.Eigenvalues = append(c.Eigenvalues, aboveRounding(values[:min(len(axes), leadingChecked)]))
	}
	for _, last := range []int{8, 6, 4, 2, 1} {
		try(&res.Path.Length, 0, last, last)
	}
	for _, first := range []int{0, 1, 2, 4} {
		try(&res.Path.BurnIn, first, TimeBlocks, first)
	}
	for _, c := range []*Convergence{&res.Path.Length, &res.Path.BurnIn} {
		used := c.Eigenvalues[0]
		for _, tried := range c.Eigenvalues[1:3] {
			for k := range min(max(res.Resolved, 1), len(used)) {
				if used[k] > 0 {
					c.Change = max(c.Change, math.Abs(tried[k]/used[k]-1))
				}
			}
		}
		c.Converged = c.Change <= convergenceTolerance && kept >= TimeBlocks
	}
}
