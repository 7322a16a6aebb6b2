package dsge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/solver"
)

// steps are tried in turn for each derivative, in the parameter's coordinate.
// The smaller ones serve where the steady state ends nearby or bends sharply.
var steps = []float64{1e-4, 1e-5, 1e-6, 1e-7}

// differentiator differentiates a model's solution at one point. Only the
// linearised equations and the shocks' factor are differenced. The solution's
// derivative follows from theirs exactly, so no step can cross a boundary of
// determinacy.
type differentiator struct {
	*Model
	base    *point
	near    *anchor
	moments *solver.Moments
	tangent *solver.Tangent
	outputs []int

	centre  []float64 // the base point's inputs to the solver
	weights []float64 // that bring each of those to at most 1
}

// inputs lists the coefficients and then the entries of the factor.
func (p *point) inputs() []float64 { return slices.Concat(p.coefficients, p.factor.RawMatrix().Data) }

func (m *Model) newDifferentiator(ctx context.Context, values []float64) (*differentiator, error) {
	d := &differentiator{Model: m, base: m.solveAt(ctx, values, nil)}
	if d.base.outcome == model.OK && m.file.SteadyState != nil {
		d.base = m.solveAt(ctx, values, &anchor{values, d.base.steady})
	}
	if d.base.outcome != model.OK {
		return nil, fmt.Errorf("at these values the outcome is %q (%s); choose other values", d.base.outcome, d.base.detail)
	}
	var err error
	if d.moments, err = d.base.moments(); err != nil {
		return nil, err
	}
	if d.tangent, err = d.moments.Tangent(); err != nil {
		return nil, err
	}
	d.near, d.centre, d.weights = &anchor{values, d.base.steady}, d.base.inputs(), d.base.rule.Weights()
	largest, _ := solver.Largest(d.base.sizes)
	d.weights = append(d.weights, slices.Repeat([]float64{1 / cmp.Or(largest, 1)}, len(d.centre)-len(d.weights))...)
	return d, nil
}

// A stencil weighs the changes at multiples of a step in three ways: for the
// slope; for its difference from a rule of lower order; and for the highest
// difference that the points allow, which is mostly rounding.
type stencil struct{ offsets, slope, doubt, rounding []float64 }

var stencils = []stencil{
	{[]float64{1, -1, 0.5, -0.5}, []float64{-1.0 / 6, 1.0 / 6, 4.0 / 3, -4.0 / 3}, []float64{-1.0 / 6, 1.0 / 6, 1.0 / 3, -1.0 / 3}, []float64{1, 1, -4, -4}},
	{[]float64{1, 0.5, 0.25}, []float64{1.0 / 3, -4, 32.0 / 3}, []float64{1.0 / 3, -2, 8.0 / 3}, []float64{3, -18, 24}},
	{[]float64{-1, -0.5, -0.25}, []float64{-1.0 / 3, 4, -32.0 / 3}, []float64{-1.0 / 3, 2, -8.0 / 3}, []float64{3, -18, 24}},
}

// A derivative is that of the process, with a sample of its rounding error
// magnified a few times.
type derivative struct{ slope, rounding solver.Change }

// differentiate shrinks the step and then goes one-sided, until the slope along v settles.
func (d *differentiator) differentiate(ctx context.Context, v model.Varied) (found derivative, failure error) {
	for _, s := range stencils {
		for _, h := range steps {
			if found, failure = d.apply(ctx, v, s, h); failure == nil {
				return found, d.checkUnitRoots(found)
			}
		}
	}
	return found, failure
}

func (d *differentiator) apply(ctx context.Context, v model.Varied, s stencil, h float64) (derivative, error) {
	n := len(d.centre)
	slope, doubt, rounding := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, offset := range s.offsets {
		values := slices.Clone(d.base.values)
		values[v.Index] += offset * h * v.Unit
		p := d.lineariseAt(ctx, values, d.near)
		if p.outcome != model.OK {
			return derivative{}, fmt.Errorf("the smallest step in it gives the outcome %q", p.outcome)
		}
		change := p.inputs()
		floats.Sub(change, d.centre)
		floats.AddScaled(slope, s.slope[i]/h, change)
		floats.AddScaled(doubt, s.doubt[i]/h, change)
		floats.AddScaled(rounding, s.rounding[i]/h, change)
	}
	size := func(v []float64) float64 {
		return floats.Norm(floats.MulTo(make([]float64, n), v, d.weights), math.Inf(1))
	}
	if !(size(doubt) <= 1e-4*size(slope)+1e-7) {
		return derivative{}, errors.New("the equations do not change smoothly with it")
	}
	along := func(v []float64) solver.Change {
		return d.tangent.Along(v[:len(d.base.coefficients)], v[len(d.base.coefficients):])
	}
	return derivative{along(slope), along(rounding)}, nil
}

// checkUnitRoots refuses a parameter whose effect grows without bound.
func (d *differentiator) checkUnitRoots(found derivative) error {
	beyondRounding := func(slope, rounding float64) bool { return slope > 1e-7+10*rounding }
	if beyondRounding(found.slope.RootShift, found.rounding.RootShift) {
		return errors.New("any change in it moves a unit root")
	}
	for _, i := range d.outputs {
		if beyondRounding(found.slope.Loadings[i], found.rounding.Loadings[i]) {
			return fmt.Errorf("any change in it gives %s a unit root", d.file.Variables[i].Name)
		}
	}
	return nil
}
