package sloppy_test

import (
	"math/rand/v2"
	"testing"

	"github.com/brink/brink/sloppy"
)

// One feature 3a − 4b in noise, and one that is only noise, have the single eigenvalue 25.
func TestRegressionCoversTheTruthAndIgnoresNoise(t *testing.T) {
	const trials = 200
	covered, resolved := 0, map[int]int{}
	for trial := range uint64(trials) {
		rng := rand.New(rand.NewPCG(trial, 3))
		var points [][]float64
		features := make([][]float64, 2)
		for range 120 {
			x := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
			points = append(points, x)
			features[0], features[1] = append(features[0], 3*x[0]-4*x[1]+2*rng.NormFloat64()), append(features[1], 2*rng.NormFloat64())
		}
		s := sloppy.Regress([]string{"a", "b", "c"}, points, features)
		if resolved[s.Resolved]++; s.Low[0] <= 25 && 25 <= s.High[0] {
			covered++
		}
	}
	if covered < 0.9*trials || resolved[1] < 0.95*trials {
		t.Errorf("covered %d of %d; trials by directions resolved: %v", covered, trials, resolved)
	}
}
