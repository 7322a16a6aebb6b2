package regime

import (
	"maps"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/ridge"
)

// jumpShare is the part of the step between two classes that must be left after
// the smooth effect of the parameters is taken out.
const jumpShare = 0.4

// byJumps cuts runs where a feature has a gap or a valley. A grid or a steered
// search makes those too, so a cut stays only if the step across it is larger
// than blur and is not just the parameters' smooth effect.
func (s scale) byJumps(members []Observation, feature, blur func(behaviour.Profile) float64) (func(Observation) int, int) {
	values, blurs := s.values(members, feature), s.values(members, blur)
	cuts := candidateCuts(values)
	if len(cuts) == 0 {
		return nil, 0
	}
	inputs, target := bestTrend(members, values)
	for len(cuts) > 0 {
		strengths := jumpStrengths(inputs, target, values, cuts)
		levels, widths := medians(values, values, cuts), medians(blurs, values, cuts)
		for j := range cuts {
			if levels[j+1]-levels[j] <= max(widths[j], widths[j+1]) {
				strengths[j] = math.Inf(-1)
			}
		}
		weakest := floats.MinIdx(strengths)
		if strengths[weakest] >= jumpShare {
			break
		}
		cuts = slices.Delete(cuts, weakest, weakest+1)
	}
	return func(o Observation) int { return sort.SearchFloat64s(cuts, feature(o.Profiles[s.output])) }, len(cuts) + 1
}

// medians gives the median of y in each class that cuts make of values.
func medians(y, values, cuts []float64) []float64 {
	classes := make([][]float64, len(cuts)+1)
	for i, v := range values {
		class := sort.SearchFloat64s(cuts, v)
		classes[class] = append(classes[class], y[i])
	}
	out := make([]float64, len(classes))
	for c, class := range classes {
		out[c] = quantile(class, 0.5)
	}
	return out
}

// bestTrend picks the smooth model that explains values best: they and the
// parameters may each enter as they are or as logarithms.
func bestTrend(members []Observation, values []float64) (inputs [][]float64, target []float64) {
	var plain, logged [][]float64 // by parameter
	for _, name := range slices.Sorted(maps.Keys(members[0].Parameters)) {
		column := make([]float64, len(members))
		for i, o := range members {
			column[i] = o.Parameters[name]
		}
		if floats.Min(column) < floats.Max(column) {
			plain, logged = append(plain, column), append(logged, logarithms(column))
		}
	}
	// With few runs any step can be fitted, so a trend is no evidence against it.
	if len(plain) == 0 || len(members) < len(plain)+4 {
		return make([][]float64, len(members)), values
	}
	least := math.Inf(1)
	for _, columns := range [][][]float64{plain, logged} {
		rows := make([][]float64, len(members))
		for _, column := range columns {
			for i, v := range column {
				rows[i] = append(rows[i], v)
			}
		}
		design := ridge.New(rows, slightPenalty)
		for _, y := range [][]float64{values, logarithms(values)} {
			if left := design.Fit(y).Unexplained; left < least || inputs == nil {
				least, inputs, target = left, rows, y
			}
		}
	}
	return inputs, target
}

// slightPenalty only keeps a regression solvable.
const slightPenalty = 1e-6

// logarithms of values, rising with them, if they are all of one sign; else values.
func logarithms(values []float64) []float64 {
	if floats.Min(values) <= 0 && floats.Max(values) >= 0 {
		return values
	}
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Copysign(1, v) * math.Log(math.Abs(v))
	}
	return logs
}

// jumpStrengths fits target to the inputs plus a step at each cut, and gives each
// fitted step as a share of the whole difference between the classes beside it.
func jumpStrengths(inputs [][]float64, target, values, cuts []float64) []float64 {
	rows := make([][]float64, len(values))
	for i, v := range values {
		rows[i] = make([]float64, len(cuts), len(cuts)+len(inputs[i]))
		for j := range sort.SearchFloat64s(cuts, v) {
			rows[i][j] = 1
		}
		rows[i] = append(rows[i], inputs[i]...)
	}
	strengths := ridge.New(rows, slightPenalty).Fit(target).Slopes[:len(cuts)]
	levels := medians(target, values, cuts)
	for j := range strengths {
		strengths[j] /= levels[j+1] - levels[j]
	}
	return strengths
}
