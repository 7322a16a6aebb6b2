package explore

import (
	"context"
	"slices"
)

const (
	batchGrowth = 4 // a batch may be a quarter of the runs so far
	// openingPoints is how many points are drawn blind before there is anything to learn from.
	openingPoints = 8
)

// guide searches the box, then spends the last of the budget on finding how near
// each regime comes to the user's values.
func (s *search) guide(ctx context.Context) error {
	g := newGuide(len(s.Axes), s.rng)
	reserved := 0
	var points [][]float64
	if s.inBox(s.Setup.Values) {
		points, reserved = [][]float64{s.Setup.Values}, approachShare(s.pointsLeft())
	}
	for s.pointsLeft() > reserved {
		done := len(s.Runs) / s.Setup.Seeds
		size := min(max((s.Batch+s.Setup.Seeds-1)/s.Setup.Seeds, done/batchGrowth), s.pointsLeft()-reserved)
		if done >= openingPoints {
			g.learn(s.cube(), s.Runs)
		}
		for len(points) < size {
			points = append(points, s.space.Across(g.propose()))
		}
		if err := s.visit(ctx, points); err != nil {
			return err
		}
		points = nil
	}
	s.endSearch()
	return s.approach(ctx)
}

func (s *search) inBox(values []float64) bool {
	return slices.Equal(s.space.Values(s.space.Coordinates(values)), values)
}

// cube gives the position of each run in the box, from −1 to 1 along each axis.
func (s *search) cube() [][]float64 {
	positions := make([][]float64, len(s.Coordinates))
	for i, x := range s.Coordinates {
		positions[i] = make([]float64, len(x))
	}
	for j, a := range s.Axes {
		lo, hi := a.Across(0), a.Across(1)
		for i, x := range s.Coordinates {
			positions[i][j] = 2*(x[j]-lo)/(hi-lo) - 1
		}
	}
	return positions
}
