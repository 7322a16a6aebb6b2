package regime

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/stats"
)

// What a step must amount to, once the smooth effect of the parameters is taken out.
const (
	jumpShare     = 0.4  // of the difference between the classes beside it
	leastJump     = 0.05 // of the whole range
	leastGain     = 0.05 // of the variance that was unexplained without it
	slightPenalty = 1e-6 // only keeps a regression solvable
)

// What the values beside a cut must look like, in shares of the difference between the two classes.
const (
	plateauWidth = 0.2  // of the middle half of a class that is a plateau
	gapWidth     = 0.25 // of a stretch about the cut that is all but empty
	strayShare   = 0.03 // of the two classes' runs that may lie in it, a quarter of an even share
)

// byJumps cuts runs where a feature has a gap or a valley. A grid or a steered
// search makes those too, so a cut is taken only if the step across it is larger
// than blur and is not just the parameters' smooth effect.
func (s scale) byJumps(members []*Observation, feature, blur func(behaviour.Profile) float64) (func(*Observation) int, int) {
	values := s.values(members, feature)
	cuts := s.jumpsAmong(members, candidateCuts(values, !s.diesOut), feature, blur)
	// Branches that leave a middle class both ways, as at a pitchfork, share no trend. So
	// the cuts within each must also stand against a trend of its own.
	if middle := sort.SearchFloat64s(cuts, stats.Quantile(values, 0.5)); 0 < middle && middle < len(cuts) {
		within := func(lo, hi float64, cuts []float64) []float64 {
			return s.jumpsAmong(slices.DeleteFunc(slices.Clone(members), func(o *Observation) bool {
				v := feature(o.Profiles[s.output])
				return v <= lo || v > hi
			}), cuts, feature, blur)
		}
		below, above := within(math.Inf(-1), cuts[middle-1], cuts[:middle-1]), within(cuts[middle], math.Inf(1), cuts[middle+1:])
		cuts = slices.Concat(below, cuts[middle-1:middle+1], above)
	}
	return func(o *Observation) int { return sort.SearchFloat64s(cuts, feature(o.Profiles[s.output])) }, len(cuts) + 1
}

// jumpsAmong returns the candidate cuts that are jumps.
func (s scale) jumpsAmong(members []*Observation, candidates []float64, feature, blur func(behaviour.Profile) float64) []float64 {
	if len(candidates) == 0 {
		return nil
	}
	judged := thinned(members, s.values(members, feature), candidates)
	values, blurs := s.values(judged, feature), s.values(judged, blur)
	// In units of their size, the squares of very large or small values stay in range.
	_, exponent := math.Frexp(floats.Norm(values, math.Inf(1)))
	lifted := floats.ScaleTo(make([]float64, len(values)), math.Ldexp(1, -exponent), values)
	if s.diesOut {
		floats.AddConst(leastJump*(floats.Max(lifted)-floats.Min(lifted)), lifted) // or the last few runs before 0 would decide the fit
	}
	trends := trendsOf(judged, lifted)
	swinging := s.shapeOf(s.typical(judged)) == largeSwings // their means wander into any gap
	distinct := func(cuts []float64, j int) bool {
		below, above := beside(values, cuts, j)
		// The floor of an output that dies out is 0, and those runs have their own group.
		flat := plateau(above, below) || plateau(below, above) && (j > 0 || !s.diesOut)
		return parted(below, above, cuts[j]) || s.leads(members) && (swinging || flat)
	}
	cuts := chooseCuts(candidates, values, blurs, trends, distinct)
	if cuts == nil {
		// Runs in passage between two levels can blur both ends of a valley, and still leave its middle a jump.
		cuts = chooseCuts(midpoints(candidates, values), values, blurs, trends, distinct)
	}
	return cuts
}

// thinned draws the runs by which cuts are judged, if there are very many. A small
// class between two cuts stays whole, so a larger search does not hide a rare regime.
func thinned(members []*Observation, values, cuts []float64) []*Observation {
	const most, fewest = 2000, 4
	if len(members) <= most {
		return members
	}
	left := make([]int, len(cuts)+1) // by class
	for _, v := range values {
		left[sort.SearchFloat64s(cuts, v)]++
	}
	wanted := make([]int, len(left))
	for class, n := range left {
		wanted[class] = max(n*most/len(members), fewest)
	}
	// Runs come in patterns, which a stride could follow.
	rng := rand.New(rand.NewPCG(1, 1))
	var drawn []*Observation
	for i, o := range members {
		class := sort.SearchFloat64s(cuts, values[i])
		if rng.IntN(left[class]) < wanted[class] {
			drawn = append(drawn, o)
			wanted[class]--
		}
		left[class]--
	}
	return drawn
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
func chooseCuts(candidates, values, blurs []float64, trends []trend, distinct func(cuts []float64, j int) bool) (cuts []float64) {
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
			if levels[j+1]-levels[j] <= max(widths[j], widths[j+1]) || !distinct(tried, j) {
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

// beside gives the values of the two classes that cut j parts.
func beside(values, cuts []float64, j int) (below, above []float64) {
	classes := classesOf(values, values, cuts)
	return classes[j], classes[j+1]
}

// parted reports whether hardly any runs lie near the cut between two classes.
// A steered search makes crowds, with valleys between them, on any slope.
func parted(below, above []float64, cut float64) bool {
	reach, strays := gapWidth/2*(stats.Quantile(above, 0.5)-stats.Quantile(below, 0.5)), 0.0
	for _, v := range slices.Concat(below, above) {
		if math.Abs(v-cut) < reach {
			strays++
		}
	}
	return strays <= strayShare*float64(len(below)+len(above))
}

// plateau reports whether a class keeps to one value, as an output does against
// a floor or a ceiling. Runs may then reach it from the next class without a gap.
func plateau(class, next []float64) bool {
	return stats.Quantile(class, 0.75)-stats.Quantile(class, 0.25) <= plateauWidth*math.Abs(stats.Quantile(next, 0.5)-stats.Quantile(class, 0.5))
}

// classesOf sorts y into the classes that cuts make of values.
func classesOf(y, values, cuts []float64) [][]float64 {
	classes := make([][]float64, len(cuts)+1)
	for i, v := range values {
		class := sort.SearchFloat64s(cuts, v)
		classes[class] = append(classes[class], y[i])
	}
	return classes
}

// medians gives the median of y in each of those classes.
func medians(y, values, cuts []float64) (out []float64) {
	for _, class := range classesOf(y, values, cuts) {
		out = append(out, stats.Quantile(class, 0.5))
	}
	return out
}
