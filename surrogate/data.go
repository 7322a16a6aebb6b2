// Package surrogate learns small models from the paths of a large one, or from
// measured series.
//
// [LearnSDE] finds one coordinate and a stochastic differential equation for it,
// which gives waiting times. [LearnReduced] finds a deterministic model of a
// density, as a map on a few components or as a field equation. Either is saved
// as a [Model], which every analysis accepts.
package surrogate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// Data are the paths to learn from.
type Data struct {
	Outputs   []string     // the first is the one in whose units results are given
	Vector    model.Output // a density or other list reported at each time; no name if none
	Parameter string       // empty if there is none
	Paths     []Path
}

// Path is one run, burst or stretch of measurements.
type Path struct {
	// Group is shared by paths that are not independent. Intervals come from
	// resampling whole groups.
	Group     int
	Time      []float64   // rising, in steps that need not be even
	Parameter []float64   // at each time; nil if there is none
	Outputs   [][]float64 // by output, then time; NaN is a gap
	Vectors   [][]float64 // by time; nil if there is none
	// Stopped marks a path that ended because of where it went. Its last stretch
	// is kept even if shorter than the lag, or escapes would be under-counted.
	Stopped bool
}

func (p Path) parameter(t int) float64 {
	if p.Parameter == nil {
		return 0
	}
	return p.Parameter[t]
}

// ErrTooFewData means that the paths are too few or too short to learn from.
var ErrTooFewData = errors.New("too few data")

// Least amounts of data for a fit with intervals.
const (
	minPairs  = 100
	minGroups = 8
)

func (d Data) check() error {
	if len(d.Outputs) == 0 {
		return errors.New("the data name no output")
	}
	for i, p := range d.Paths {
		n := len(p.Time)
		fits := len(p.Outputs) == len(d.Outputs) && p.Group >= 0 && p.Group < len(d.Paths) &&
			(d.Parameter == "") == (p.Parameter == nil) && (p.Parameter == nil || len(p.Parameter) == n) &&
			(d.Vector.Name == "" || len(p.Vectors) == n)
		if !fits || slices.ContainsFunc(p.Outputs, func(y []float64) bool { return len(y) != n }) {
			return fmt.Errorf("path %d does not have every output at every time, or its group is not a path's index", i+1)
		}
		for t := 1; t < n; t++ {
			if !(p.Time[t] > p.Time[t-1]) {
				return fmt.Errorf("path %d: time %v follows %v; times must rise", i+1, p.Time[t], p.Time[t-1])
			}
		}
	}
	return nil
}

// series holds one number for each time of each path.
type series [][]float64

func (d Data) output(k int) series {
	s := make(series, len(d.Paths))
	for i, p := range d.Paths {
		s[i] = p.Outputs[k]
	}
	return s
}

// compute evaluates f at each time of each path.
func (d Data) compute(f func(path, t int) float64) series {
	s := make(series, len(d.Paths))
	for i, p := range d.Paths {
		s[i] = make([]float64, len(p.Time))
		for t := range s[i] {
			s[i][t] = f(i, t)
		}
	}
	return s
}

// Step is the median time between successive samples.
func (d Data) Step() float64 {
	var steps []float64
	for _, p := range d.Paths {
		for t := 1; t < len(p.Time); t += 1 + len(p.Time)/50 {
			steps = append(steps, p.Time[t]-p.Time[t-1])
		}
	}
	if len(steps) == 0 {
		return 1
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

func (d Data) groups() (n int) {
	for _, p := range d.Paths {
		n = max(n, p.Group+1)
	}
	return n
}

// ParameterRange is the zero Range when there is no parameter.
func (d Data) ParameterRange() model.Range {
	var all series
	for _, p := range d.Paths {
		all = append(all, p.Parameter)
	}
	return all.span(0)
}

// span is the range of the finite values, less the given share at each end.
func (s series) span(tail float64) model.Range {
	var values []float64
	for _, part := range s {
		for _, v := range part {
			if stats.Finite(v) {
				values = append(values, v)
			}
		}
	}
	if len(values) == 0 {
		return model.Range{}
	}
	if tail == 0 {
		return model.Between(slices.Min(values), slices.Max(values))
	}
	stride := 1 + len(values)/30_000
	for i := range len(values) / stride {
		values[i] = values[i*stride]
	}
	values = values[:len(values)/stride]
	slices.Sort(values)
	cut := int(tail * float64(len(values)))
	return model.Between(values[cut], values[len(values)-1-cut])
}

// unit maps a range onto −1 to 1, and everything to 0 if the range has no width.
func unit(r model.Range, x float64) float64 {
	if r.Max == r.Min {
		return 0
	}
	return (2*x - r.Min - r.Max) / (r.Max - r.Min)
}

// Along is the point at the given share of the way through a range.
func Along(r model.Range, share float64) float64 {
	return min(r.Min+share*(r.Max-r.Min), r.Max)
}

// pair is the change of the coordinate over about one lag.
type pair struct {
	z, p    float64 // at the start, mapped onto −1 to 1
	dz, h   float64 // the change, in the same units, and the time that it took
	group   int32
	follows bool // it starts where the pair before it ended
}

// pairs lists the changes of z over lag samples. With overlap, one starts at nearly
// every sample. Pairs are chosen by where they start, never by where they end.
func (d Data) pairs(z series, frame SDE, lag int, overlap bool) []pair {
	var pairs []pair
	longest, stride := 3*float64(lag)*d.Step(), lag
	if overlap {
		stride = (lag + 3) / 4 // closer pairs add next to nothing
	}
	for i, path := range d.Paths {
		last, ended := len(path.Time)-1, -1
		for t := 0; t < last && (path.Stopped || t+lag <= last); t += stride {
			end := min(t+lag, last)
			h, p := path.Time[end]-path.Time[t], path.parameter(t)
			if !frame.State.Contains(z[i][t]) || !stats.Finite(z[i][end]) || !stats.Finite(p) || h > longest {
				continue
			}
			from := unit(frame.State, z[i][t])
			pairs = append(pairs, pair{from, unit(frame.Parameter, p), unit(frame.State, z[i][end]) - from, h, int32(path.Group), ended == t})
			ended = end
		}
	}
	return pairs
}
