package sloppy

import (
	"math"
	"slices"

	"github.com/brink/brink/behaviour"
)

// A feature is one number that describes an output. Most are in the output's own
// unit. Their weights make the loss close to half the mean square difference
// between two runs after the best reordering of their steps.
type feature struct {
	name   string
	weight float64
	// timing features are logarithms of times. They count in proportion to how
	// much the output fluctuates, so the period of a faint ripple counts little.
	timing bool
	read   func(behaviour.Profile) float64 // NaN if the run has none
}

var features = []feature{
	{"level", 1, false, func(p behaviour.Profile) float64 { return p.Mean }},
	{"spread", 0.5, false, func(p behaviour.Profile) float64 { return p.SD }},
	fifth("lowest fifth", 0), fifth("second fifth", 1), fifth("middle fifth", 2), fifth("fourth fifth", 3), fifth("highest fifth", 4),
	// A line that rises by 1 has a variance of 1/12.
	{"trend", 1.0 / 12, false, func(p behaviour.Profile) float64 { return p.Trend }},
	{"memory", 0.25, true, func(p behaviour.Profile) float64 { return logTime(p.Memory) }},
	{"period", 0.25, true, func(p behaviour.Profile) float64 { return logTime(p.Period) }},
}

func fifth(name string, i int) feature {
	return feature{name, 0.1, false, func(p behaviour.Profile) float64 { return p.Fifths[i] - p.Mean }}
}

func logTime(steps float64) float64 {
	if steps <= 0 {
		return math.NaN()
	}
	return math.Log(steps)
}

// Feature says how one feature of one output enters the loss, which is half the
// sum of Weight·(change/Scale)².
type Feature struct {
	Output string  `json:"output"`
	Name   string  `json:"feature"`
	Weight float64 `json:"weight"`
	Scale  float64 `json:"scale"`
	// Share is the feature's part of the largest eigenvalue.
	Share float64 `json:"share"`

	output int
	kind   *feature
}

// metric measures changes of behaviour from that at one point.
type metric struct {
	features []Feature
	// influence is, by seed and feature, the relative change of 1/Scale that the
	// seed stands for. Intervals need it because scales come from runs too.
	influence [][]float64
}

// metric measures each output against its root mean square at the point. Those
// that wander are left out, unless they are all there is.
func (s *survey) metric() (m metric, leftOut []Omission) {
	centres := make([][]behaviour.Profile, len(s.stars))
	for i, st := range s.stars {
		centres[i] = st.centre
	}
	m.influence = make([][]float64, len(centres))
	for k, output := range s.setup.Outputs {
		if slices.Contains(s.wandering, output) && !s.allWander() {
			leftOut = append(leftOut, Omission{Name: output, Reason: "it wanders like a random walk, so its statistics depend on the length of the run", Wanders: true})
			continue
		}
		var size, spread float64
		for _, c := range centres {
			size, spread = math.Hypot(size, math.Hypot(c[k].Mean, c[k].SD)), math.Hypot(spread, c[k].SD)
		}
		if size == 0 {
			leftOut = append(leftOut, Omission{Name: output, Reason: "it stays at 0 here, so its changes have no scale"})
			continue
		}
		n := float64(len(centres))
		for i := range features {
			f := Feature{Output: output, Name: features[i].name, Weight: features[i].weight, Scale: size / math.Sqrt(n), output: k, kind: &features[i]}
			if !f.presentIn(centres) {
				continue
			}
			if f.kind.timing {
				f.Scale = size / spread
			}
			m.features = append(m.features, f)
			for seed, c := range centres {
				part := 1.0
				if f.kind.timing {
					part = n * square(c[k].SD/spread)
				}
				m.influence[seed] = append(m.influence[seed], (part-n*square(math.Hypot(c[k].Mean, c[k].SD)/size))/2)
			}
		}
	}
	return m, leftOut
}

func (f Feature) presentIn(runs [][]behaviour.Profile) bool {
	for _, run := range runs {
		if math.IsNaN(f.kind.read(run[f.output])) {
			return false
		}
	}
	return true
}

// change is the weighted change of each feature from one run to another, over distance.
func (m metric) change(from, to []behaviour.Profile, distance float64) []float64 {
	change := make([]float64, len(m.features))
	for i, f := range m.features {
		// A cycle that has gone has no period; its other features show the change.
		if d := f.kind.read(to[f.output]) - f.kind.read(from[f.output]); !math.IsNaN(d) {
			change[i] = math.Sqrt(f.Weight) * d / f.Scale / distance
		}
	}
	return change
}

func square(x float64) float64 { return x * x }
