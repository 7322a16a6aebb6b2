package surrogate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/model"
)

// The coordinates that are built from the data, beside the outputs themselves.
const (
	// Combination is the sum of outputs and principal components of the vector in
	// which their fast fluctuations cancel. The components stand for its moments.
	Combination = "combination"
	// Curved is the combination with weights that change along the way.
	Curved = "curved"
	// Diffusion is the first diffusion coordinate of the cumulative vector.
	Diffusion = "diffusion"
)

// Candidate is one possible coordinate. Each is rescaled to follow the first
// output, so that states and thresholds are in that output's units.
type Candidate struct {
	Name  string `json:"name"`
	Terms []Term `json:"terms,omitempty"` // of a Combination, which also has a constant
	// Memory is the autocorrelation of the residuals at each lag tried.
	Memory []Memory `json:"memory"`
	Lag    float64  `json:"lag"` // the best of them

	z     series // mapped onto −1 to 1 by the frame
	frame SDE    // the ranges only
	lag   int
}

// Term is one part of a combination.
type Term struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
}

// chooseCoordinate tests the candidates, from the plainest, until one has no memory.
// It returns those that it tested, and the one with the least.
func (s *samples) chooseCoordinate(ctx context.Context, settings SDESettings) (tested []Candidate, best Candidate, _ error) {
	within := settings.Within
	if within == (model.Range{}) {
		within = s.y.span(0.001)
	}
	if !within.Bounded() {
		return nil, best, fmt.Errorf("%w: %s does not vary", ErrTooFewData, s.Outputs[0])
	}
	var known []string
	for _, b := range s.builders(within) {
		if known = append(known, b.name); b.name != cmp.Or(settings.Coordinate, b.name) || ctx.Err() != nil {
			continue
		}
		c := Candidate{Name: b.name}
		if c.z, c.Terms = b.build(); c.z == nil {
			continue
		}
		span := c.z.span(0.001)
		c.frame = SDE{State: model.Between(max(span.Min, within.Min), min(span.Max, within.Max)), Parameter: s.parameter}
		if c.z = c.z.clone().toUnit(c.frame.State); !c.frame.State.Bounded() || !s.chooseLag(&c, settings.Lag) {
			continue
		}
		if tested == nil || totalExcess(c.Memory) < 0.7*totalExcess(best.Memory) {
			best = c
		}
		c.z = nil
		if tested = append(tested, c); !best.Remembers() {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, best, ctx.Err()
	case settings.Coordinate != "" && !slices.Contains(known, settings.Coordinate):
		return nil, best, suggest.Unknown("coordinate", settings.Coordinate, known)
	case tested == nil:
		return nil, best, fmt.Errorf("%w: no coordinate that follows %s has %d pairs of samples a lag apart", ErrTooFewData, s.Outputs[0], minPairs)
	}
	return tested, best, nil
}

// builder makes a candidate's values, or nil if it does not suit the data.
type builder struct {
	name  string
	build func() (series, []Term)
}

// maxSingles is how many other outputs are tried alone.
const maxSingles = 8

func (s *samples) builders(within model.Range) []builder {
	all := []builder{{s.Outputs[0], func() (series, []Term) { return s.y, nil }}}
	if len(s.Outputs) > 1 || s.Vector.Name != "" {
		combined := sync.OnceValue(func() *combiner { return s.combine(within) })
		all = append(all,
			builder{Combination, func() (series, []Term) { return combined().z, combined().terms }},
			builder{Curved, func() (series, []Term) { return combined().curve(), nil }})
	}
	add := func(name string, degree int, values func() series) {
		all = append(all, builder{name, func() (series, []Term) {
			z, _ := s.rescaled(values(), within, degree)
			return z, nil
		}})
	}
	for k := 1; k < min(len(s.Outputs), 1+maxSingles); k++ {
		add(s.Outputs[k], 1, func() series { return s.output(k) })
	}
	if s.Vector.Over.Bounded() {
		add("mean of "+s.Vector.Name, 1, func() series { return s.moment(1) })
		add("variance of "+s.Vector.Name, 1, func() series { return s.moment(2) })
	}
	if s.Vector.Name != "" {
		add(Diffusion, 3, s.diffusionCoordinate)
	}
	return all
}

// rescaled maps x, which it changes, onto the first output by a polynomial of the given
// degree, and gives the slope of that at the middle of x's range. It gives nil unless x
// accounts for most of that output.
func (s *samples) rescaled(x series, within model.Range, degree int) (z series, slope float64) {
	span := x.span(0.001)
	if !span.Bounded() {
		return nil, 0
	}
	x.toUnit(span)
	usable, y := newSeries(len(x)), s.y.clone().toUnit(within)
	for t, v := range x {
		if stats.Finite(v) && inUnit(y[t]) {
			usable[t] = 1
		}
	}
	f := Function{Powers: []int{degree + 1}}
	work := f.work()
	sums := sumRows(f.size(), 1, usable, func(row []*dense.Column, at int) []*dense.Column {
		return append(f.features(row, work, x.column(at), dense.Ones), y.column(at))
	})
	f.Weights = sums.Solve(1e-12)[0]
	if !(sums.Residual(0, f.Weights) < 0.3*sums.Residual(0, sums.SolveWith([]int{0}, 0)[0])) {
		return nil, 0
	}
	f.Weights[0]++
	for i := range f.Weights {
		f.Weights[i] *= (within.Max - within.Min) / 2
	}
	f.Weights[0] += within.Min
	return f.along(x), 2 * f.Weights[1] / (span.Max - span.Min)
}
