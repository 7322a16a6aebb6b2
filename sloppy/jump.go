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
	// outlierFactor is far enough out that normal noise does not reach it.
	outlierFactor = 10
)

// Jump is a change beside the point that no slope describes. With the behaviour
// loss, slopes along its parameter come from the other side.
type Jump struct {
	Parameter string  `json:"parameter"`
	From      float64 `json:"from"`  // the parameter's value just before it, seen from the point
	To        float64 `json:"to"`    // and just after
	Cause     string  `json:"cause"` // an outcome, or AbruptChange
	// Size is the change of behaviour across an abrupt change, where 1 is the output's whole size.
	Size float64 `json:"size,omitzero"`
	// Runs of the Tried seeds made the jump.
	Runs  int `json:"runs"`
	Tried int `json:"tried"`
}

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

// rise is the change of behaviour between neighbouring runs of one seed on an axis.
type rise struct {
	star         int
	inner, outer int // probes; -1 is the centre
	change       []float64
	size, length float64
}

// rises lists those of every seed, outwards from the centre as far as runs ended well.
func (s *survey) rises(m metric, axis int) (rises []rise) {
	for _, side := range []float64{-1, 1} {
		probes := s.outwards(axis, side)
		for i, st := range s.stars {
			inner, from := -1, point{0, st.centre}
			for _, outer := range probes {
				if outer >= len(st.arms) {
					continue
				}
				to := point{s.probes[outer].offset, st.arms[outer].profiles}
				if to.profiles == nil {
					break
				}
				change := m.change(from.profiles, to.profiles, 1)
				rises = append(rises, rise{i, inner, outer, change, floats.Norm(change, 2), math.Abs(to.offset - from.offset)})
				inner, from = outer, to
			}
		}
	}
	return rises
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

// breaks reports whether whole steps and half steps disagree along an axis as they
// would across a jump, beyond noise.
func (s *survey) breaks(m metric, axis int) bool {
	var slopes, excesses [][]float64
	for _, st := range s.stars[:min(len(s.stars), halfStepSeeds)] {
		if slope, excess, _ := s.slope(m, st, axis); excess != nil {
			slopes, excesses = append(slopes, slope), append(excesses, excess)
		}
	}
	return shown(excesses, miss) > jumpShare*shown(slopes, 1)
}

// largestShared finds the half step over which the seeds change most, and returns
// the rises that span it and their common size. They are nil unless that size is
// over twice their scatter, and twice that of any other half step.
func largestShared(rises []rise) (spanning []rise, size float64) {
	var largest, next, scatter float64 // all squared
	for _, first := range rises {
		if first.star != 0 {
			continue
		}
		same := slices.DeleteFunc(slices.Clone(rises), func(r rise) bool { return r.inner != first.inner || r.outer != first.outer })
		if len(same) < minSeeds {
			continue
		}
		var changes [][]float64
		total := 0.0
		for _, r := range same {
			changes, total = append(changes, r.change), total+square(r.size)/float64(len(same))
		}
		common, _ := squaredMean(changes)
		if next = max(next, min(common, largest)); common > largest {
			spanning, largest, scatter = same, common, total-common
		}
	}
	if largest <= 4*max(scatter, next) {
		spanning = nil
	}
	return spanning, math.Sqrt(largest)
}

// outliers finds the rises that dwarf the usual half step of their axis, and the
// differences between seeds at the centre. They show a jump that only some seeds make.
func (s *survey) outliers(rises []rise, scatter float64) []rise {
	var slopes []float64
	for _, r := range rises {
		if r.inner >= s.whole || r.outer >= s.whole {
			slopes = append(slopes, r.size/r.length)
		}
	}
	if len(slopes) < 2*minSeeds {
		return nil
	}
	slices.Sort(slopes)
	// One half step in four may be the jump, and two may be flat.
	usual := slopes[len(slopes)*5/8]
	least := math.Inf(1)
	for _, r := range rises {
		if r.size > max(outlierFactor*usual*r.length, 3*scatter) {
			least = min(least, r.size)
		}
	}
	// A rise of about the same size is the same jump, though a whole step makes it less steep.
	return slices.DeleteFunc(slices.Clone(rises), func(r rise) bool { return r.size < 0.7*least })
}

// scatter is the largest difference between the first seed and another at the centre.
func (s *survey) scatter(m metric) (largest float64) {
	for _, st := range s.stars {
		largest = max(largest, floats.Norm(m.change(s.stars[0].centre, st.centre, 1), 2))
	}
	return largest
}

// jumps lists the jumps beside the point, and marks the runs beyond abrupt ones
// so that no slope is taken across them.
func (s *survey) jumps(m metric, scatter float64) (jumps []Jump) {
	largest := 0.0
	for _, st := range s.stars {
		clear(st.beyond)
	}
	rises, shared := make([][]rise, len(s.byAxis)), make([][]rise, len(s.byAxis))
	for axis := range rises {
		rises[axis] = s.rises(m, axis)
		var size float64
		shared[axis], size = largestShared(rises[axis])
		largest = max(largest, size)
	}
	for axis := range rises {
		jumps = append(jumps, s.failures(axis)...)
		abrupt, everySeed := s.outliers(rises[axis], scatter), false
		if len(abrupt) == 0 && s.breaks(m, axis) {
			abrupt, everySeed = shared[axis], true
		}
		abrupt = slices.DeleteFunc(abrupt, func(r rise) bool { return r.size < max(smallestJump*min(largest, 1), roundingSlope) })
		for _, side := range []float64{-1, 1} {
			if jump := s.bar(axis, side, abrupt, everySeed); jump.Runs > 0 {
				jumps = append(jumps, jump)
			}
		}
	}
	return jumps
}

// bar marks one side of an axis in the seeds that jump there, and describes the jump.
func (s *survey) bar(axis int, side float64, abrupt []rise, everySeed bool) Jump {
	abrupt = slices.DeleteFunc(slices.Clone(abrupt), func(r rise) bool { return s.probes[r.outer].offset*side < 0 })
	if len(abrupt) == 0 {
		return Jump{}
	}
	// Seeds with half steps come first, and place the jump more closely.
	jump := Jump{Parameter: s.space.Axes[axis].Name, From: s.value(axis, abrupt[0].inner), To: s.value(axis, abrupt[0].outer), Cause: AbruptChange, Tried: len(s.stars)}
	for _, r := range abrupt {
		jump.Size += r.size / float64(len(abrupt))
	}
	jumped := make([]bool, len(s.stars))
	for i := range jumped {
		if jumped[i] = everySeed || slices.ContainsFunc(abrupt, func(r rise) bool { return r.star == i }); jumped[i] {
			jump.Runs++
		}
	}
	for i, st := range s.stars {
		if jumped[i] || 2*jump.Runs > jump.Tried { // where most have jumped, the rest are often on their way
			for _, probe := range s.outwards(axis, side) {
				st.beyond[probe] = true
			}
		}
	}
	return jump
}
