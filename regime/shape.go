package regime

import (
	"math"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/internal/stats"
)

// shape is the character of one series.
type shape int

const (
	steady shape = iota
	smallCycles
	largeCycles
	largeSwings
	exploding
	vanishing
	shapes
)

// What it takes to have a shape.
const (
	largeShare    = 0.25 // of the output's whole range, covered by three standard deviations
	clearRhythm   = 0.8  // for cycles that are small
	someRhythm    = 0.5  // for swings that are large to count as cycles
	cleanRhythm   = 0.95 // for cycles to be one regime as they grow
	pureRhythm    = 0.98 // and at any size
	vanishingSize = 1e-3 // of the output's whole range, and of the run's own highest values
	explodingSize = 1e4  // times the size of the median run
	fastGrowth    = 2    // from each third of a run to the next
	steadyGrowth  = 1.15 // likewise, for a straight line
	outgrownSize  = 3    // times that of any run without such growth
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
	output int
	runs   int
	// ceiling is the size above which a run has exploded, and outgrown that for one that grows fast.
	ceiling, outgrown float64
	width             float64 // of the values that the other runs cover
	calmest           float64 // the least standard deviation
	// diesOut means that some runs vanish. Levels on the way there have ratios of any size, which mean nothing.
	diesOut bool
}

func size(p behaviour.Profile) float64 { return math.Abs(p.Mean) + p.SD }

// scalesOf gives one for each output, or none if there are no runs.
func scalesOf(all []*Observation) (scales []scale) {
	for k := 0; len(all) > 0 && k < len(all[0].Profiles); k++ {
		scales = append(scales, scaleOf(all, k))
	}
	return scales
}

func scaleOf(all []*Observation, output int) scale {
	s := scale{output: output, runs: len(all), ceiling: math.Inf(1), outgrown: math.Inf(1), calmest: math.Inf(1)}
	// Runs that grow fast can be of any size and number, so the others set the scale.
	usual := slices.DeleteFunc(slices.Clone(all), func(o *Observation) bool { return grows(o.Profiles[output]) })
	if len(usual) > 0 {
		s.outgrown = outgrownSize * slices.Max(s.values(usual, size))
		if typical := s.quantile(usual, 0.5, size); typical > 0 {
			s.ceiling = max(explodingSize*typical, 30*s.quantile(usual, 0.9, size))
		}
	}
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, o := range all {
		if p := o.Profiles[output]; !s.explodes(p) {
			lo, hi = min(lo, p.Low, p.Mean-p.SD), max(hi, p.High, p.Mean+p.SD)
			s.calmest = min(s.calmest, p.SD)
		}
	}
	s.width = hi - lo
	s.diesOut = slices.ContainsFunc(all, func(o *Observation) bool { return s.vanishes(o.Profiles[output]) })
	return s
}

// leads reports whether the output may part members on slighter evidence: it is
// the first, or no other has parted them. Outputs move together, so the later
// ones would each cut the same slope again.
func (s scale) leads(members []*Observation) bool { return s.output == 0 || len(members) == s.runs }

func (s scale) values(runs []*Observation, feature func(behaviour.Profile) float64) []float64 {
	values := make([]float64, len(runs))
	for i, o := range runs {
		values[i] = feature(o.Profiles[s.output])
	}
	return values
}

func (s scale) quantile(runs []*Observation, level float64, feature func(behaviour.Profile) float64) float64 {
	return stats.Quantile(s.values(sample(runs), feature), level)
}

// sample is enough of runs to place a quantile within a percent or so. Steps of the
// golden ratio follow no pattern that the runs may have.
func sample(runs []*Observation) []*Observation {
	const enough = 2000
	if len(runs) <= enough {
		return runs
	}
	drawn := make([]*Observation, enough)
	for i := range drawn {
		_, share := math.Modf(float64(i) * math.Phi)
		drawn[i] = runs[int((float64(i)+share)*float64(len(runs))/enough)]
	}
	return drawn
}

// typical is the profile with the median of each feature that shapes rest on.
func (s scale) typical(runs []*Observation) behaviour.Profile {
	runs = sample(runs)
	median := func(feature func(behaviour.Profile) float64) float64 { return s.quantile(runs, 0.5, feature) }
	return behaviour.Profile{
		Steps:      runs[0].Profiles[s.output].Steps,
		Mean:       median(level),
		SD:         median(spread),
		Trend:      median(func(p behaviour.Profile) float64 { return p.Trend }),
		Growth:     median(func(p behaviour.Profile) float64 { return p.Growth }),
		Memory:     median(func(p behaviour.Profile) float64 { return p.Memory }),
		Rhythm:     median(func(p behaviour.Profile) float64 { return p.Rhythm }),
		Period:     median(period),
		Bimodality: median(func(p behaviour.Profile) float64 { return p.Bimodality }),
	}
}

func level(p behaviour.Profile) float64  { return p.Mean }
func spread(p behaviour.Profile) float64 { return p.SD }
func period(p behaviour.Profile) float64 { return p.Period }

func (s scale) isLarge(sd float64) bool { return 3*sd > largeShare*s.width }

func (s scale) shapeOf(p behaviour.Profile) shape {
	switch large := s.isLarge(p.SD); {
	case s.explodes(p):
		return exploding
	case s.vanishes(p):
		return vanishing
	case climbs(p):
		return largeSwings // however small it is still
	case large && p.Rhythm > someRhythm:
		return largeCycles
	case large:
		return largeSwings
	case p.Rhythm > clearRhythm && p.SD > 1e-6*s.width: // not the last trace of a damped cycle
		return smallCycles
	}
	return steady
}

func grows(p behaviour.Profile) bool { return p.Growth > fastGrowth }

// climbs reports whether a series moves away from 0 with no sign of settling, as an
// overloaded queue does. The rise of a straight line is 3.5 standard deviations.
func climbs(p behaviour.Profile) bool {
	return grows(p) || p.Growth > steadyGrowth && math.Abs(p.Trend) > 3.2*p.SD
}

func (s scale) explodes(p behaviour.Profile) bool {
	return size(p) > s.ceiling || grows(p) && size(p) > s.outgrown
}

// Exploded returns a test of whether one output of a run dwarfs that of most of the
// observations, so that no common scale could show both.
func Exploded(observations []Observation, output int) func(*Observation) bool {
	s := scaleOf(measured(observations), output)
	return func(o *Observation) bool { return o.Profiles != nil && s.explodes(o.Profiles[output]) }
}

// vanishes reports whether a series stays at 0, or is decaying to it.
func (s scale) vanishes(p behaviour.Profile) bool {
	const fewestSteps = 10 // fewer may all be 0 by chance
	const rounding = 1e-15
	decays := p.Fifths[0] > 0 && p.Fifths[0] < vanishingSize*p.Fifths[4] && p.Trend < -p.SD/2
	return p.Steps >= fewestSteps && !grows(p) && size(p) < vanishingSize*s.width && (decays || size(p) < rounding*s.width)
}

func (s scale) allVanish(runs []*Observation) bool {
	return !slices.ContainsFunc(runs, func(o *Observation) bool { return !s.vanishes(o.Profiles[s.output]) })
}

func drifts(p behaviour.Profile) bool { return math.Abs(p.Trend) > 2*p.SD }

// switchedOff reports whether each of runs has a parameter at 0 that some of all have not.
func switchedOff(runs, all []*Observation) bool {
	var varied []int
	for j := range all[0].Values {
		if slices.ContainsFunc(all, func(o *Observation) bool { return o.Values[j] != 0 }) {
			varied = append(varied, j)
		}
	}
	return !slices.ContainsFunc(runs, func(o *Observation) bool {
		return !slices.ContainsFunc(varied, func(j int) bool { return o.Values[j] == 0 })
	})
}

// byShape sorts runs by shape, and rejoins the classes that do not really differ.
func (s scale) byShape(members []*Observation) (func(*Observation) int, int) {
	classOf := func(o *Observation) shape {
		p := o.Profiles[s.output]
		class := s.shapeOf(p)
		if !s.leads(members) && (class == vanishing || class == largeSwings && drifts(p)) {
			return steady // the end of a slope, or a slow passage along it
		}
		return class
	}
	var classes [shapes][]*Observation
	for _, o := range members {
		classes[classOf(o)] = append(classes[classOf(o)], o)
	}
	part := [shapes]shape{steady, smallCycles, largeCycles, largeSwings, exploding, vanishing}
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
	if classes[steady] == nil || s.sameCycle(classes[smallCycles], classes[largeCycles]) {
		join(smallCycles, largeCycles, true)
	}
	join(smallCycles, steady, false)
	join(largeCycles, steady, false)
	// An output that is 0 only where a parameter is 0 has just reached the end of a slope.
	if classes[vanishing] != nil && switchedOff(classes[vanishing], members) {
		for _, other := range []shape{steady, largeSwings, largeCycles} {
			if part[vanishing] == vanishing { // until one takes them
				join(vanishing, other, true)
			}
		}
	}
	return func(o *Observation) int { return int(part[classOf(o)]) }, int(shapes)
}

// sameCycle reports whether the small cycles are clean, and grow into the large ones:
// where the two classes meet, they have one period and no leap in size. Ragged ones may
// be kept up by noise alone. The cleanest may leap, as they do on a grid of runs.
func (s scale) sameCycle(small, large []*Observation) bool {
	const edge = 0.2
	if small == nil || large == nil {
		return false
	}
	a, b := s.typical(small), s.typical(large)
	if a.Rhythm < cleanRhythm {
		return false
	}
	if min(a.Rhythm, b.Rhythm) > pureRhythm && math.Abs(a.Period-b.Period) < a.Period/10 {
		return true
	}
	from, to := s.quantile(small, 1-edge, spread), s.quantile(large, edge, spread)
	middle := func(runs []*Observation) behaviour.Profile {
		return s.typical(slices.DeleteFunc(slices.Clone(runs), func(o *Observation) bool {
			return o.Profiles[s.output].SD < from || o.Profiles[s.output].SD > to
		}))
	}
	a, b = middle(small), middle(large)
	return ratio(a.Period, b.Period) < periodsApart && ratio(a.SD, b.SD) < swingsApart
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
// if their swings hardly overlap. Those in passage between regimes have no level.
func (s scale) byLevel(members []*Observation) (func(*Observation) int, int) {
	typical := s.typical(members)
	inPassage := s.shapeOf(typical) == largeSwings && drifts(typical) && len(members) < s.runs
	if s.shapeOf(typical) == exploding || grows(typical) || inPassage || s.allVanish(members) {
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
func (s scale) byPeriod(members []*Observation) (func(*Observation) int, int) {
	if s.quantile(members, 0.1, func(p behaviour.Profile) float64 { return p.Rhythm }) < clearRhythm {
		return nil, 0
	}
	return s.byJumps(members, period, func(p behaviour.Profile) float64 { return p.Period / 5 })
}
