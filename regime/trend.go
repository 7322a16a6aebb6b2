package regime

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/ridge"
	"github.com/brink/brink/internal/stats"
)

// trend is a linear model of a feature, or of a rising function of it.
type trend struct {
	inputs [][]float64 // by run
	target []float64
}

// trendsOf lists the smooth models to try. Values may enter as they are, as
// logarithms or as reciprocals, and the parameters in the first two ways.
func trendsOf(members []*Observation, values []float64) []trend {
	var plain, logged [][]float64 // by parameter
	for j := range members[0].Values {
		column := make([]float64, len(members))
		for i, o := range members {
			column[i] = o.Values[j]
		}
		// A parameter with only two values cannot show that its effect is smooth.
		if lo, hi := floats.Min(column), floats.Max(column); slices.ContainsFunc(column, func(v float64) bool { return lo < v && v < hi }) {
			plain, logged = append(plain, column), append(logged, logarithms(column))
		}
	}
	// With few runs any step can be fitted, so a trend is no evidence against it.
	if len(plain) == 0 || len(members) < len(plain)+4 {
		return []trend{{make([][]float64, len(members)), values}}
	}
	var trends []trend
	for _, columns := range [][][]float64{plain, logged} {
		rows := make([][]float64, len(members))
		for _, column := range withProducts(columns) {
			for i, v := range column {
				rows[i] = append(rows[i], v)
			}
		}
		for _, y := range [][]float64{values, logarithms(values), ofOneSign(values, func(v float64) float64 { return -1 / v })} {
			trends = append(trends, trend{rows, y})
		}
	}
	return trends
}

// withProducts adds the squares and products of a few columns, so that a trend
// can bend. A column's square needs more values than it takes to fit it exactly.
func withProducts(columns [][]float64) [][]float64 {
	const mostColumns, runsPerTerm, fewestValues = 8, 4, 4
	p, n := len(columns), len(columns[0])
	if p > mostColumns || n < runsPerTerm*p*(p+3)/2 {
		return columns
	}
	all := slices.Clone(columns)
	for i, a := range columns {
		for j, b := range columns[:i+1] {
			if j < i || len(slices.Compact(stats.Sorted(a))) >= fewestValues {
				all = append(all, floats.MulTo(make([]float64, n), a, b))
			}
		}
	}
	return all
}

// bestTrend picks the trend that leaves least unexplained, given the cuts so far.
func bestTrend(trends []trend, values, cuts []float64) (best trend, unexplained float64) {
	best, unexplained = trends[0], 1
	for _, t := range trends {
		if left := t.with(values, cuts).Unexplained; left < unexplained {
			best, unexplained = t, left
		}
	}
	return best, unexplained
}

// with fits the trend and a step at each cut. The steps are the first slopes.
func (t trend) with(values, cuts []float64) ridge.Fit {
	rows := make([][]float64, len(values))
	for i, v := range values {
		rows[i] = make([]float64, len(cuts)+1, len(cuts)+1+len(t.inputs[i])) // the spare column keeps a row from being empty
		for passed := range sort.SearchFloat64s(cuts, v) {
			rows[i][passed] = 1
		}
		rows[i] = append(rows[i], t.inputs[i]...)
	}
	return ridge.New(rows, slightPenalty).Fit(t.target)
}

// jumps reports whether the step at cut j is large enough to part two regimes.
func (t trend) jumps(fit ridge.Fit, values, cuts []float64, j int) bool {
	levels := medians(t.target, values, cuts)
	return fit.Slopes[j] >= max(jumpShare*(levels[j+1]-levels[j]), leastJump*(floats.Max(t.target)-floats.Min(t.target)))
}

// logarithms rise with values.
func logarithms(values []float64) []float64 {
	return ofOneSign(values, func(v float64) float64 { return math.Copysign(1, v) * math.Log(math.Abs(v)) })
}

// ofOneSign applies f to values if they all have one sign, and else returns them.
func ofOneSign(values []float64, f func(float64) float64) []float64 {
	if floats.Min(values) <= 0 && floats.Max(values) >= 0 {
		return values
	}
	mapped := make([]float64, len(values))
	for i, v := range values {
		mapped[i] = f(v)
	}
	return mapped
}
