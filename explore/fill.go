package explore

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/brink/brink/internal/sobol"
)

// fill spends the whole budget on points spread evenly over the box.
func (s *search) fill(ctx context.Context) error {
	cube := evenPoints(s.Method, s.pointsLeft(), len(s.Axes), s.rng)
	for i, u := range cube {
		cube[i] = s.space.Across(u)
	}
	return s.visit(ctx, cube)
}

// evenPoints spreads n points over the unit cube.
func evenPoints(method Method, n, dimensions int, rng *rand.Rand) [][]float64 {
	points := make([][]float64, n)
	if method == LHS {
		batch := mat.NewDense(n, dimensions, nil)
		samplemv.LatinHypercube{Q: distmv.NewUnitUniform(dimensions, nil), Src: rng}.Sample(batch)
		for i := range points {
			points[i] = batch.RawRowView(i)
		}
		return points
	}
	sequence := sobol.New(dimensions, rng)
	for i := range points {
		points[i] = sequence.Next()
	}
	return points
}
