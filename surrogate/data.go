// Package surrogate learns small models from the paths of a large one, or from
// measured series.
//
// [LearnSDE] finds one coordinate and a stochastic differential equation for it,
// which gives waiting times. [LearnReduced] finds a deterministic model of a
// density, as a map on a few components or as a field equation. Either is saved
// as a [Model], which every analysis accepts.
package surrogate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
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

// Step is the median time between successive samples.
func (d Data) Step() float64 {
	var steps []float64
	for _, p := range d.Paths {
		for t := 1; t < len(p.Time); t += 1 + len(p.Time)/8 {
			steps = append(steps, p.Time[t]-p.Time[t-1])
		}
	}
	if len(steps) == 0 {
		return 1
	}
	return stats.UpperMedian(steps)
}

func (d Data) groups() (n int) {
	for _, p := range d.Paths {
		n = max(n, p.Group+1)
	}
	return n
}

// ParameterRange is the zero Range when there is no parameter.
func (d Data) ParameterRange() model.Range {
	return d.join(func(p Path) []float64 { return p.Parameter }).span(0)
}

// series holds one number for each time of each path, path after path. It has room
// for a whole column from any of its places.
type series []float64

func newSeries(n int) series { return make(series, n, n+dense.Height) }

func (s series) column(from int) *dense.Column { return (*dense.Column)(s[from : from+dense.Height]) }

// join strings together one part of every path. A part that is nil stands for zeros.
func (d Data) join(part func(Path) []float64) series {
	s, at := newSeries(d.Size()), 0
	for _, p := range d.Paths {
		copy(s[at:], part(p))
		at += len(p.Time)
	}
	return s
}

// Size counts the samples.
func (d Data) Size() (n int) {
	for _, p := range d.Paths {
		n += len(p.Time)
	}
	return n
}

func (d Data) output(k int) series { return d.join(func(p Path) []float64 { return p.Outputs[k] }) }

// span is the range of the finite values, less the given share at each end.
func (s series) span(tail float64) model.Range {
	stride := 1
	if tail > 0 {
		stride += len(s) / 30_000
	}
	values := make([]float64, 0, len(s)/stride+1)
	for start := 0; start < stride && len(values) < cap(values)/2; start++ { // a stride may meet only gaps
		for i := start; i < len(s); i += stride {
			if stats.Finite(s[i]) {
				values = append(values, s[i])
			}
		}
	}
	switch {
	case len(values) == 0:
		return model.Range{}
	case tail == 0:
		return model.Between(floats.Min(values), floats.Max(values))
	}
	return model.Between(stats.Quantile(values, tail), stats.Quantile(values, 1-tail))
}

// toUnit maps a range onto −1 to 1, in place.
func (s series) toUnit(r model.Range) series {
	shift := unit(r, r.Min)
	scale := (unit(r, r.Max) - shift) / cmp.Or(r.Max-r.Min, 1)
	for i, x := range s {
		s[i] = (x-r.Min)*scale + shift
	}
	return s
}

func (s series) clone() series { return append(newSeries(len(s))[:0], s...) }

// mixed is a weighted sum of series.
func mixed(weights []float64, parts []series) series {
	sum, columns := newSeries(len(parts[0])), make([]*dense.Column, len(parts))
	for at := 0; at < len(sum); at += dense.Height {
		for k, part := range parts {
			columns[k] = part.column(at)
		}
		sum.column(at).Mix(weights, columns...)
	}
	return sum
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
