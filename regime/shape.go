package regime

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/behaviour"
)

// shape is the character of one series.
type shape int

const (
	steady shape = iota
	smallCycles
	largeCycles
	largeSwings
	exploding
	shapes
)

// What it takes to have a shape.
const (
	largeShare    = 0.25 // of the output's whole range, covered by three standard deviations
	clearRhythm   = 0.8  // for cycles that are small
	someRhythm    = 0.5  // for swings that are large to count as cycles
	explodingSize = 1e4  // times the size of the median run
)

// What it takes for two classes of runs to be different regimes, and not one
// regime that straddles a threshold above.
const (
	rhythmApart     = 0.4
	bimodalityApart = 0.15
	ratioApart      = 10.0 // of memories, or of swings
)

// scale is the size of one output over all runs, against which a single run is
// large or small.
type scale struct {
	output  int
	ceiling float64 // the size above which a run has exploded
	width   float64 // of the values that the other runs cover
}

func size(p behaviour.Profile) float64 { return math.Abs(p.Mean) + p.SD }

func scaleOf(all []Observation, output int) scale {
	s := scale{output: output, ceiling: math.Inf(1)}
	if typical := s.quantile(all, 0.5, size); typical > 0 {
		s.ceiling = max(explodingSize*typical, 30*s.quantile(all, 0.9, size))
	}
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, o := range all {
		if p := o.Profiles[output]; size(p) <= s.ceiling {
			lo, hi = min(lo, p.Quantiles[0], p.Mean-p.SD), max(hi, p.Quantiles[len(p.Quantiles)-1], p.Mean+p.SD)
		}
	}
	s.width = hi - lo
	return s
}

func (s scale) values(runs []Observation, feature func(behaviour.Profile) float64) []float64 {
	values := make([]float64, len(runs))
	for i, o := range runs {
		values[i] = feature(o.Profiles[s.output])
	}
	return values
}

func (s scale) quantile(runs []Observation, level float64, feature func(behaviour.Profile) float64) float64 {
	return quantile(s.values(runs, feature), level)
}

func quantile(values []float64, level float64) float64 {
	return stat.Quantile(level, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// typical is the profile with the median of each feature that shapes rest on.
func (s scale) typical(runs []Observation) behaviour.Profile {
	median := func(feature func(behaviour.Profile) float64) float64 { return s.quantile(runs, 0.5, feature) }
	return behaviour.Profile{
		Steps:      runs[0].Profiles[s.output].Steps,
		Mean:       median(level),
		SD:         median(func(p behaviour.Profile) float64 { return p.SD }),
		Trend:      median(func(p behaviour.Profile) float64 { return p.Trend }),
		Memory:     median(func(p behaviour.Profile) float64 { return p.Memory }),
		Rhythm:     median(func(p behaviour.Profile) float64 { return p.Rhythm }),
		Period:     median(period),
		Bimodality: median(func(p behaviour.Profile) float64 { return p.Bimodality }),
	}
}

func level(p behaviour.Profile) float64  { return p.Mean }
func period(p behaviour.Profile) float64 { return p.Period }

func (s scale) shapeOf(p behaviour.Profile) shape {
	switch large := 3*p.SD > largeShare*s.width; {
	case size(p) > s.ceiling:
		return exploding
	case large && p.Rhythm > someRhythm:
		return largeCycles
	case large:
		return largeSwings
	case p.Rhythm > clearRhythm && p.SD > 1e-6*s.width: // not the last trace of a damped cycle
		return smallCycles
	}
	return steady
}

// byShape sorts runs by shape, and rejoins the classes that do not really differ.
func (s scale) byShape(members []Observation) (func(Observation) int, int) {
	var classes [shapes][]Observation
	for _, o := range members {
		class := s.shapeOf(o.Profiles[s.output])
		classes[class] = append(classes[class], o)
	}
	part := [shapes]shape{steady, smallCycles, largeCycles, largeSwings, exploding}
	join := func(from, to shape, always bool) {
		from, to = part[from], part[to]
		if from == to || classes[from] == nil || classes[to] == nil || !always && apart(s.typical(classes[from]), s.typical(classes[to])) {
			return
		}
		classes[to], classes[from] = append(classes[to], classes[from]...), nil
		for class := range part {
			if part[class] == from {
				part[class] = to
			}
		}
	}
	join(largeSwings, steady, false)
	join(largeSwings, largeCycles, false)
	// A model that cycles everywhere has one regime, whatever the size of its cycles.
	if classes[steady] == nil {
		join(smallCycles, largeCycles, true)
	}
	join(smallCycles, steady, false)
	join(largeCycles, steady, false)
	return func(o Observation) int { return int(part[s.shapeOf(o.Profiles[s.output])]) }, int(shapes)
}

// apart reports whether two typical profiles show different behaviour. Size
// alone counts only if it differs both outright and for the level, since many
// models scale as a whole.
func apart(a, b behaviour.Profile) bool {
	far := func(x, y float64) bool { return max(x, y) > ratioApart*min(x, y) }
	return math.Abs(a.Rhythm-b.Rhythm) > rhythmApart ||
		math.Abs(a.Bimodality-b.Bimodality) > bimodalityApart ||
		far(a.Memory, b.Memory) ||
		far(a.SD, b.SD) && far(a.SD*size(b), b.SD*size(a))
}

// byLevel sorts runs by their mean. Runs with large swings differ in level only
// if their swings hardly overlap.
func (s scale) byLevel(members []Observation) (func(Observation) int, int) {
	if s.shapeOf(s.typical(members)) == exploding {
		return nil, 0
	}
	return s.byJumps(members, level, func(p behaviour.Profile) float64 {
		if class := s.shapeOf(p); class == largeCycles || class == largeSwings {
			return 4 * p.SD
		}
		return p.SD
	})
}

// byPeriod sorts clean cycles by their period.
func (s scale) byPeriod(members []Observation) (func(Observation) int, int) {
	if s.quantile(members, 0.1, func(p behaviour.Profile) float64 { return p.Rhythm }) < clearRhythm {
		return nil, 0
	}
	return s.byJumps(members, period, func(p behaviour.Profile) float64 { return p.Period / 5 })
}
