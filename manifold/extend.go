package manifold

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/regress"
	"github.com/brink/brink/internal/stats"
)

// Restrict gives the coordinates of new points by Nyström's formula, in the shape
// of [Map.Coordinates]. At the map's own points it gives those coordinates back.
func (m *Map) Restrict(points [][]float64) [][]float64 {
	n, d, count := len(m.Points), len(m.Points[0]), len(m.Coordinates)
	// The exponent 2a·b − |b|² leaves out −|a|², which cancels in the weights.
	centre, b := meanOf(m.Points), make([]float64, d)
	right, weighted := dense.New[float64](d+1, n), dense.New[float32](n, count+1)
	for j, p := range m.Points {
		floats.SubTo(b, p, centre)
		for l, x := range b {
			right.Row(l)[j] = 2 * x / m.Bandwidth
		}
		right.Row(d)[j] = -floats.Dot(b, b) / m.Bandwidth
		for k, psi := range m.Coordinates {
			weighted.Row(j)[k] = float32(psi[j] / (m.Density[j] * m.Eigenvalues[k]))
		}
		weighted.Row(j)[count] = float32(1 / m.Density[j])
	}
	const batch = 24
	left, exponents := dense.New[float64](batch, d+1), dense.New[float64](batch, n)
	weights, sums := dense.New[float32](batch, n), dense.New[float32](batch, count+1)
	out := make([][]float64, count)
	for start := 0; start < len(points); start += batch {
		part := points[start:min(start+batch, len(points))]
		for i, p := range part {
			floats.SubTo(left.Row(i)[:d], p, centre)
			left.Row(i)[d] = 1
		}
		clear(exponents.Data)
		dense.MulAdd(exponents, left, right)
		for i := range part {
			top, row := floats.Max(exponents.Row(i)), weights.Row(i)
			for j, e := range exponents.Row(i) {
				row[j] = float32(e - top)
			}
		}
		dense.Exp(weights.Data)
		clear(sums.Data)
		dense.MulAdd(sums, weights, weighted)
		for i := range part {
			for k := range out {
				out[k] = append(out[k], float64(sums.At(i, k))/float64(sums.At(i, count)))
			}
		}
	}
	return out
}

// Lift builds a point at which the coordinates numbered which take the values psi.
// It is a local linear fit to the samples nearest there, so it keeps every linear
// constraint that they share, such as their total mass.
func (m *Map) Lift(which []int, psi []float64) []float64 {
	places := m.embedding(which, len(m.Points))
	squares := make([]float64, len(places))
	for i, p := range places {
		squares[i] = stats.SquaredDistance(p, psi)
	}
	order := make([]int, len(places))
	floats.Argsort(squares, order)
	near := min(len(order), 20*(len(which)+1))
	width := max(squares[near-1]/3, math.SmallestNonzeroFloat64)
	fit := regress.New(len(which)+1, len(m.Points[0]))
	for rank, i := range order[:near] {
		fit.Add(offset(places[i], psi), m.Points[i], math.Exp(-(squares[rank]-squares[0])/width))
	}
	var point []float64
	for _, weights := range fit.Solve(1e-9) {
		point = append(point, weights[0])
	}
	return point
}

// offset is the row (1, a − b) of a local linear fit about b.
func offset(a, b []float64) []float64 {
	row := make([]float64, len(a)+1)
	row[0] = 1
	floats.SubTo(row[1:], a, b)
	return row
}

// embedding lists the given coordinates of count points, evenly spread over all.
func (m *Map) embedding(which []int, count int) [][]float64 {
	places := make([][]float64, count)
	for i := range places {
		for _, k := range which {
			places[i] = append(places[i], m.Coordinates[k][i*len(m.Points)/count])
		}
	}
	return places
}

// Novelty gives, for each coordinate, the share of it that no function of the new
// directions before it predicts, by leave-one-out local linear regression (after
// Dsilva et al., 2018). A harmonic scores near 0 and a new direction near 1.
//
// Harmonics are not used as predictors: each holds a trace of the directions that
// come after it, which a local fit would magnify.
func (m *Map) Novelty() []float64 {
	count := min(len(m.Points), 400)
	novelty, directions := []float64{1}, []int{0}
	for k := 1; k < len(m.Coordinates); k++ {
		places, target := m.embedding(directions, count), m.embedding([]int{k}, count)
		width := SquaredDistance(places, 0.05)
		var missed, total float64
		row := offset(places[0], places[0])
		for i, here := range places {
			fit := regress.New(len(row), 1)
			for j, there := range places {
				if d := stats.SquaredDistance(here, there); j != i && d < 20*width {
					floats.SubTo(row[1:], there, here)
					fit.Add(row, target[j], math.Exp(-d/width))
				}
			}
			miss := target[i][0] - fit.Solve(1e-6)[0][0]
			missed, total = missed+miss*miss, total+target[i][0]*target[i][0]
		}
		if novelty = append(novelty, math.Sqrt(missed/total)); novelty[k] > newDirection {
			directions = append(directions, k)
		}
	}
	return novelty
}

// newDirection is the novelty above which a coordinate is no harmonic.
const newDirection = 0.5

// Parsimonious numbers the coordinates that are new directions of the data. Noise
// is new too, so a coordinate also needs an eigenvalue of 2% of the first.
func (m *Map) Parsimonious() []int {
	var kept []int
	for k, novelty := range m.Novelty() {
		if novelty > newDirection && m.Eigenvalues[k] > 0.02*m.Eigenvalues[0] {
			kept = append(kept, k)
		}
	}
	return kept
}
