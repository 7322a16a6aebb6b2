// Package stats holds the small statistics that several analyses need.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return !math.IsNaN(x - x) }

// NotFinite is its opposite, for searches of a slice.
func NotFinite(x float64) bool { return !Finite(x) }

// Quantile is the least of values that the given share of them do not exceed.
// They may be in any order, and are left in it.
func Quantile(values []float64, level float64) float64 {
	return ranked(values, max(int(math.Ceil(level*float64(len(values))))-1, 0))
}

// UpperMedian is the middle of values, or the greater of the middle two.
func UpperMedian(values []float64) float64 { return ranked(values, len(values)/2) }

func ranked(values []float64, rank int) float64 {
	found := [1]float64{float64(rank)}
	lo, hi := bounds(values)
	Ranked(values, lo, hi, found[:])
	return found[0]
}

// Sorted returns a sorted copy of values.
func Sorted(values []float64) []float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted
}

// Student is the multiple of a standard error, with the given degrees of
// freedom, that is exceeded in size with the given chance.
func Student(freedom, chance float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1 - chance/2)
}

// SquaredDistance is that between two points, summed in order.
func SquaredDistance(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
}
