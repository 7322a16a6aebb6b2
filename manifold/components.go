package manifold

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
)

// Components are the principal axes of a cloud of points.
type Components struct {
	Mean   []float64   `json:"mean"`
	Axes   [][]float64 `json:"axes"`   // orthonormal, the widest first
	Spread []float64   `json:"spread"` // the standard deviation along each
}

// Principal finds at most count components, leaving out those along which the
// points vary only by rounding.
func Principal(points [][]float64, count int) (Components, error) {
	if err := checkPoints(points, 2, math.MaxInt); err != nil {
		return Components{}, err
	}
	c := Components{Mean: meanOf(points)}
	centred := dense.New[float64](len(points), len(c.Mean))
	for i, p := range points {
		floats.SubTo(centred.Row(i), p, c.Mean)
	}
	squares, axes := eigen(times(centred.T(), centred))
	for k, axis := range columns(axes)[:min(count, len(squares))] {
		if !(squares[k] > 1e-10*squares[0]) {
			break
		}
		floats.Scale(math.Copysign(1, floats.Max(axis)+floats.Min(axis)), axis)
		c.Axes, c.Spread = append(c.Axes, axis), append(c.Spread, math.Sqrt(squares[k]/float64(len(points))))
	}
	return c, nil
}

// Scores places a point along each axis, in standard deviations.
func (c Components) Scores(point []float64) []float64 {
	centred, scores := floats.SubTo(make([]float64, len(point)), point, c.Mean), make([]float64, len(c.Axes))
	for k, axis := range c.Axes {
		scores[k] = floats.Dot(axis, centred) / c.Spread[k]
	}
	return scores
}
