package regime

import (
	"slices"
	"sort"

	"github.com/brink/brink/behaviour"
)

// What a step must amount to, once the smooth effect of the parameters is taken out.
const (
	jumpShare     = 0.4  // of the difference between the classes beside it
	leastJump     = 0.05 // of the whole range
	leastGain     = 0.05 // of the variance that was unexplained without it
	slightPenalty = 1e-6 // only keeps a regression solvable
)

// byJumps cuts runs where a feature has a gap or a valley. A grid or a steered
// search makes those too, so a cut is taken only if the step across it is larger
// than blur and is not just the parameters' smooth effect.
func (s scale) byJumps(members []Observation, feature, blur func(behaviour.Profile) float64) (func(Observation) int, int) {
	values, blurs := s.values(members, feature), s.values(members, blur)
	candidates := candidateCuts(values)
	if len(candidates) == 0 {
		return nil, 0
	}
	trends := trendsOf(members, values)
	cuts := chooseCuts(candidates, values, blurs, trends)
	if cuts == nil {
		// Runs in passage between two levels can blur both ends of a valley, and still leave its middle a jump.
		cuts = chooseCuts(midpoints(candidates, values), values, blurs, trends)
	}
	return func(o Observation) int { return sort.SearchFloat64s(cuts, feature(o.Profiles[s.output])) }, len(cuts) + 1
}

// midpoints lie half way between neighbouring cuts.
func midpoints(cuts, values []float64) []float64 {
	var middles []float64
	for j := 1; j < len(cuts); j++ {
		middle := (cuts[j-1] + cuts[j]) / 2
		if slices.ContainsFunc(values, func(v float64) bool { return cuts[j-1] < v && v <= middle }) { // so no class is empty
			middles = append(middles, middle)
		}
	}
	return middles
}

// chooseCuts adds the candidate that explains most, for as long as one is a jump.
func chooseCuts(candidates, values, blurs []float64, trends []trend) (cuts []float64) {
	for len(cuts) < maxGroups {
		var best []float64
		smooth, least := bestTrend(trends, values, cuts)
		least *= 1 - leastGain
		for _, cut := range candidates {
			j, taken := slices.BinarySearch(cuts, cut)
			if taken {
				continue
			}
			tried := slices.Insert(slices.Clone(cuts), j, cut)
			levels, widths := medians(values, values, tried), medians(blurs, values, tried)
			if levels[j+1]-levels[j] <= max(widths[j], widths[j+1]) {
				continue
			}
			if fit := smooth.with(values, tried); fit.Unexplained < least && smooth.jumps(fit, values, tried, j) {
				best, least = tried, fit.Unexplained
			}
		}
		if best == nil {
			break
		}
		cuts = best
	}
	return cuts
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
