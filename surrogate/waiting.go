package surrogate

import (
	"math"

	"github.com/brink/brink/internal/dense"
)

// Passage is a first passage from Start to Exit at one value of the parameter. On
// the other side of Start, paths are reflected at the edge of the data.
type Passage struct{ Parameter, Start, Exit float64 }

// wall is the reflecting end.
func (s *SDE) wall(pass Passage) float64 {
	if pass.Exit > pass.Start {
		return s.State.Min
	}
	return s.State.Max
}

// Covers reports whether the passage lies within the data.
func (s *SDE) Covers(pass Passage) bool {
	return s.State.Contains(pass.Start) && s.State.Contains(pass.Exit) && s.Parameter.Contains(pass.Parameter) && pass.Start != pass.Exit
}

// Waiting gives the mean and standard deviation of the time that a passage takes,
// by quadrature of μT′ + ½σ²T″ = −1. Both are NaN outside the data.
func (s *SDE) Waiting(pass Passage) (mean, sd float64) {
	if !s.Covers(pass) {
		return math.NaN(), math.NaN()
	}
	const cells = 2 * dense.Height
	wall := unit(s.State, s.wall(pass))
	dz, p := (unit(s.State, pass.Exit)-wall)/cells, evenly(unit(s.Parameter, pass.Parameter), 0)
	// Across a cell, the slope of a moment is multiplied by carry, and gains gain times the source.
	var carry, gain [cells]float64
	for first := 0; first < cells; first += dense.Height {
		var mu, logVariance dense.Column
		z := evenly(wall+(float64(first)+0.5)*dz, dz)
		s.Drift.over(&mu, z, p)
		s.LogVariance.over(&logVariance, z, p)
		crossCells((*dense.Column)(carry[first:]), (*dense.Column)(gain[first:]), &mu, &logVariance, dz)
	}
	// integrate replaces the source at the edges of the cells by its moment.
	integrate := func(m *[cells + 1]float64) {
		var slope [cells + 1]float64
		for i, last := 0, 0.0; i < cells; i++ {
			last = last*carry[i] + gain[i]*(m[i]+m[i+1])
			slope[i+1] = last
		}
		m[cells] = 0
		for i, last := cells-1, 0.0; i >= 0; i-- {
			last += (slope[i] + slope[i+1]) / 2
			m[i] = last
		}
	}
	place := (unit(s.State, pass.Start) - wall) / dz
	i := min(int(place), cells-1)
	share := place - float64(i)
	var moment [cells + 1]float64
	for i := range moment {
		moment[i] = 0.5
	}
	integrate(&moment)
	mean = (1-share)*moment[i] + share*moment[i+1]
	integrate(&moment)
	return mean, math.Sqrt((1-share)*moment[i] + share*moment[i+1] - mean*mean)
}
