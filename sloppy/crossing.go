package sloppy

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// Few seeds of the path loss have half steps, so it knows a jump by its size: one side
// of a difference changes outlierFactor times more than the other, and by more than these.
const (
	smallestCrossing = 0.25 // of the output's size
	beyondSeeds      = 5    // times the usual difference between two seeds
)

// crossing is one seed's difference that spans a jump.
type crossing struct {
	probe probe // beyond the jump
	size  float64
}

// unlike is how far the levels and spreads of two runs differ, where 1 is the
// whole size of an output in the first.
func (ref *Reference) unlike(from, to [][]float64) (distance float64) {
	for _, k := range ref.outputs {
		mean, sd := stat.PopMeanStdDev(from[k], nil)
		otherMean, otherSD := stat.PopMeanStdDev(to[k], nil)
		if size := math.Hypot(mean, sd); size > 0 {
			distance = math.Hypot(distance, math.Hypot(otherMean-mean, otherSD-sd)/size)
		}
	}
	return distance
}

// usualScatter is the median difference between seeds at the point, which a few
// that have tipped by themselves do not move.
func (ref *Reference) usualScatter() float64 {
	var distances []float64
	for i, b := range ref.seeds {
		distances = append(distances, ref.unlike(b.paths, ref.seeds[(i+1)%len(ref.seeds)].paths))
	}
	return stats.UpperMedian(distances)
}

// crossings finds the jump, if any, in a central difference.
func (ref *Reference) crossings(base baseline, sides []side, scatter float64) []crossing {
	if len(sides) != 2 {
		return nil
	}
	sizes := [2]float64{ref.unlike(base.paths, sides[0].paths), ref.unlike(base.paths, sides[1].paths)}
	for i, s := range sides {
		// A bound may have shortened the other side.
		smooth := sizes[1-i] * max(math.Abs(s.offset/sides[1-i].offset), 1)
		if sizes[i] > max(outlierFactor*smooth, beyondSeeds*scatter, smallestCrossing) {
			return []crossing{{s.probe, sizes[i]}}
		}
	}
	return nil
}

// addCrossings lists the jumps that differences span. They stay in the Hessian,
// as in the paper, but a direction that they may make up most of is not resolved.
func (res *Result) addCrossings(seeds []seedHessian, axes []int) {
	diagonal := make([]float64, len(axes)) // the part of each entry that comes from those differences
	for place, axis := range axes {
		a := res.Axes[place]
		for _, side := range []float64{-1, 1} {
			jump := Jump{Parameter: a.Name, From: res.Setup.Values[a.Index], Cause: AbruptChange, Tried: len(seeds)}
			for _, s := range seeds {
				for _, c := range s.crossings {
					if c.probe.axis == axis && c.probe.offset*side > 0 {
						jump.To, jump.Size, jump.Runs = c.probe.values[a.Index], jump.Size+c.size, jump.Runs+1
						diagonal[place] += s.diagonal(axis) / float64(len(seeds))
					}
				}
			}
			if jump.Runs > 0 {
				jump.Size /= float64(jump.Runs)
				res.Path.Jumps = append(res.Path.Jumps, jump)
			}
		}
	}
	for k, v := range res.Eigenvectors {
		slope := 0.0 // at most, since the jumps of several parameters may be the same one
		for place, part := range diagonal {
			slope += math.Abs(v[place]) * math.Sqrt(part)
		}
		if square(slope) > maxNoiseShare*res.Eigenvalues[k] {
			res.Resolved, res.Path.LedByJumps = min(res.Resolved, k), k == 0
			return
		}
	}
}
