//go:build unix

package manifold

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/peer"
)

// bumps are noisy histograms of 40 cells, which differ in place and width.
func bumps(n int) [][]float64 {
	rng, points := rand.New(rand.NewPCG(1, 1)), make([][]float64, n)
	for i := range points {
		centre, width := 12+16*rng.Float64(), 3+3*rng.Float64()
		for j := range 40 {
			points[i] = append(points[i], math.Exp(-math.Pow((float64(j)-centre)/width, 2)/2)+0.01*rng.NormFloat64())
		}
	}
	return points
}

func BenchmarkDiffusionAgainstSciPy(b *testing.B) {
	points := bumps(10_000)
	for _, kernel := range []struct {
		name     string
		quantile float64
	}{{"wide", 0.5}, {"narrow", 0.005}} {
		for _, precision := range []string{"float64", "float32"} {
			b.Run(kernel.name+"/"+precision, func(b *testing.B) {
				s := Settings{Bandwidth: SquaredDistance(points, kernel.quantile)}
				scipy := peer.Python(b, "scipy", "testdata/diffusion.py", points, s.Bandwidth, precision)
				peer.Compare(b, scipy, func() {
					if m, err := Diffuse(points, s); err != nil || !floats.EqualApprox(m.Eigenvalues, scipy.Values, 2e-5) {
						b.Fatal(err, m.Eigenvalues, scipy.Values)
					}
				})
			})
		}
	}
}

func BenchmarkProcessAgainstScikitLearn(b *testing.B) {
	inputs, targets := twoMatter(1000, 6)
	rows := make([][]float64, len(inputs))
	for i, x := range inputs {
		rows[i] = append(x[:len(x):len(x)], targets[i])
	}
	sklearn := peer.Python(b, "sklearn", "testdata/relevance.py", rows)
	peer.Compare(b, sklearn, func() {
		if p, err := FitProcess(inputs, targets); err != nil || p.Loss > sklearn.Values[0]+0.05 {
			b.Fatal(err, p.Loss, sklearn.Values)
		}
	})
}
