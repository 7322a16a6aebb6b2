package sloppy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// AbruptChange is the cause of a jump between runs that all ended well.
const AbruptChange = "abrupt change"

const (
	// Across a jump, the slope over half steps is twice that over whole steps or
	// none of it, so they differ by the slope's whole size. jumpShare is the
	// share of that from which a response counts as a jump.
	jumpShare = 0.5
	// smallestJump, as a share of the largest change along any axis, keeps
	// steps too small to matter from being reported.
	smallestJump = 0.05
)

// Jump is a change beside the point that no slope describes. Slopes along its
// parameter come from the other side.
type Jump struct {
	Parameter string  `json:"parameter"`
	From      float64 `json:"from"`  // the parameter's value just before it, seen from the point
	To        float64 `json:"to"`    // and just after
	Cause     string  `json:"cause"` // an outcome, or AbruptChange
	// Size is the change of behaviour across an abrupt change, where 1 is the output's whole size.
	Size float64 `json:"size,omitzero"`
	// Runs of the Tried at To ended with the outcome.
	Runs  int `json:"runs,omitzero"`
	Tried int `json:"tried,omitzero"`
}

// squaredMean estimates |E x|² from independent samples of a vector x, with the
// jackknife's standard error. Products of different samples only are used, so
// noise adds nothing. It needs three samples.
func squaredMean(samples [][]float64) (value, se float64) {
	n := float64(len(samples))
	total := make([]float64, len(samples[0]))
	for _, x := range samples {
		floats.Add(total, x)
	}
	withOthers := make([]float64, len(samples))
	for i, x := range samples {
		withOthers[i] = (floats.Dot(x, total) - floats.Dot(x, x)) / (n - 1)
	}
	return floats.Sum(withOthers) / n, jackknifeFactor(len(samples)) * standardError(withOthers)
}

// jackknifeFactor turns the scatter of each sample's mean product with the others
// into that of the jackknife's pseudo-values.
func jackknifeFactor(n int) float64 { return 2 * float64(n-1) / float64(n-2) }

// value is an axis's parameter at a probe, or at the centre for -1.
func (s *survey) value(axis, probe int) float64 {
	if probe < 0 {
		return s.setup.Values[s.space.Axes[axis].Index]
	}
	return s.probes[probe].values[s.space.Axes[axis].Index]
}

// outwards lists the probes on one side of an axis, the nearest first.
func (s *survey) outwards(axis int, side float64) []int {
	places := slices.DeleteFunc(slices.Clone(s.byAxis[axis]), func(i int) bool { return s.probes[i].offset*side < 0 })
	if side < 0 {
		slices.Reverse(places)
	}
	return places
}

// failures finds the nearest probe on each side of an axis at which runs gave no statistics.
func (s *survey) failures(axis int) (jumps []Jump) {
	for _, side := range []float64{-1, 1} {
		inner := -1
		for _, i := range s.outwards(axis, side) {
			jump := Jump{Parameter: s.space.Axes[axis].Name, From: s.value(axis, inner), To: s.value(axis, i)}
			for _, st := range s.stars {
				if i >= len(st.arms) {
					break
				}
				if jump.Tried++; st.arms[i].profiles == nil && (jump.Runs == 0 || st.arms[i].cause() == jump.Cause) {
					jump.Runs, jump.Cause = jump.Runs+1, st.arms[i].cause()
				}
			}
			if inner = i; jump.Runs > 0 {
				jumps = append(jumps, jump)
				break
			}
		}
	}
	return jumps
}

// abrupt reports whether whole steps and half steps disagree along an axis, beyond noise.
func (s *survey) abrupt(m metric, axis int) bool {
	var slopes, excesses [][]float64
	for _, st := range s.stars[:min(len(s.stars), halfStepSeeds)] {
		if slope, excess, _ := s.slope(m, st, axis, 0); excess != nil {
			slopes, excesses = append(slopes, slope), append(excesses, excess)
		}
	}
	if len(excesses) < minSeeds {
		return false
	}
	slope, _ := squaredMean(slopes)
	excess, se := squaredMean(excesses)
	return excess > square(jumpShare)*slope && excess > student(len(excesses), miss)*se
}

// largestChange finds the neighbouring probes of an axis between which behaviour
// changes most, and the side that they are on.
func (s *survey) largestChange(m metric, axis int) (largest Jump, side float64) {
	for _, towards := range []float64{-1, 1} {
		inner := -1
		for _, i := range s.outwards(axis, towards) {
			var changes [][]float64
			for _, st := range s.stars[:min(len(s.stars), halfStepSeeds)] {
				from := st.centre
				if inner >= 0 {
					from = st.arms[inner].profiles
				}
				if to := st.arms[i].profiles; from != nil && to != nil {
					changes = append(changes, m.change(from, to, 1))
				}
			}
			if len(changes) >= minSeeds {
				if squared, _ := squaredMean(changes); squared > square(largest.Size) {
					largest, side = Jump{Parameter: s.space.Axes[axis].Name, From: s.value(axis, inner), To: s.value(axis, i), Cause: AbruptChange, Size: math.Sqrt(squared)}, towards
				}
			}
			inner = i
		}
	}
	return largest, side
}

// jumps lists the jumps beside the point, and for each axis the side that an
// abrupt change bars from its slope.
func (s *survey) jumps(m metric) (jumps []Jump, barred []float64) {
	changes, barred := make([]Jump, len(s.byAxis)), make([]float64, len(s.byAxis))
	largest := 0.0
	for axis := range changes {
		changes[axis], barred[axis] = s.largestChange(m, axis)
		largest = max(largest, changes[axis].Size)
	}
	for axis, change := range changes {
		jumps = append(jumps, s.failures(axis)...)
		if change.Size > max(smallestJump*largest, roundingSlope) && s.abrupt(m, axis) {
			jumps = append(jumps, change)
		} else {
			barred[axis] = 0
		}
	}
	return jumps, barred
}
