package dsge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/solver"
)

// steps are tried in turn for each derivative, in the parameter's coordinate.
// The smaller ones serve near a boundary or where the solution bends sharply.
var steps = []float64{1e-4, 1e-5, 1e-6, 1e-7}

// differentiator differences a model's solution about one point.
type differentiator struct {
	*Model
	base    *point
	near    *anchor
	moments *solver.Moments
	centre  []float64 // the base point's coefficients
	outputs []int
}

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
	d.near, d.centre = &anchor{values, d.base.steady}, d.moments.Coefficients()
	return d, nil
}

// change is how the coefficients differ from the centre's at an offset along v.
func (d *differentiator) change(ctx context.Context, v model.Varied, offset float64) ([]float64, error) {
	values := slices.Clone(d.base.values)
	values[v.Index] += offset * v.Unit
	p := d.solveAt(ctx, values, d.near)
	if p.outcome != model.OK {
		return nil, fmt.Errorf("the smallest step in it gives the outcome %q", p.outcome)
	}
	if p.rule.UnitRoots < d.base.rule.UnitRoots {
		return nil, fmt.Errorf("any change in it moves %w", errUnitRoot)
	}
	if p.rule.UnitRoots > d.base.rule.UnitRoots {
		return nil, errors.New("the smallest step in it reaches a unit root")
	}
	process, err := p.rule.Process(p.factor, d.base.rule.Units)
	if err != nil {
		return nil, err
	}
	if k := slices.IndexFunc(d.outputs, func(i int) bool { return process.Wanders[i] }); k >= 0 {
		return nil, fmt.Errorf("any change in it gives %s %w", d.file.Variables[d.outputs[k]].Name, errUnitRoot)
	}
	change := process.Coefficients()
	floats.Sub(change, d.centre)
	return change, nil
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

// A derivative is that of the solution's coefficients, with a sample of its
// rounding error magnified a few times.
type derivative struct{ slope, rounding []float64 }

// differentiate shrinks the step and then goes one-sided, until the derivative of
// the coefficients along v settles.
func (d *differentiator) differentiate(ctx context.Context, v model.Varied) (found *derivative, failure error) {
	if err := d.keepsUnitRoots(ctx, v); err != nil {
		return nil, err
	}
	for _, s := range stencils {
		for _, h := range steps {
			if found, failure = d.apply(ctx, v, s, h); failure == nil || ctx.Err() != nil {
				return found, failure
			}
		}
	}
	return nil, failure
}

// keepsUnitRoots refuses a parameter, such as a persistence of 1, that turns a
// unit root stable or spreads it to an output. It is asked at the largest step,
// since a small one would hide the change within the margin of a unit root.
func (d *differentiator) keepsUnitRoots(ctx context.Context, v model.Varied) error {
	if d.base.rule.UnitRoots == 0 {
		return nil
	}
	for _, offset := range []float64{steps[0], -steps[0]} {
		if _, err := d.change(ctx, v, offset); errors.Is(err, errUnitRoot) {
			return err
		}
	}
	return nil
}

var errUnitRoot = errors.New("a unit root")

func (d *differentiator) apply(ctx context.Context, v model.Varied, s stencil, h float64) (*derivative, error) {
	n := len(d.centre)
	slope, doubt, rounding := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, offset := range s.offsets {
		change, err := d.change(ctx, v, offset*h)
		if err != nil {
			return nil, err
		}
		floats.AddScaled(slope, s.slope[i]/h, change)
		floats.AddScaled(doubt, s.doubt[i]/h, change)
		floats.AddScaled(rounding, s.rounding[i]/h, change)
	}
	if !(d.moments.Size(doubt) <= 1e-4*d.moments.Size(slope)+1e-7) {
		return nil, errors.New("the solution does not change smoothly with it")
	}
	return &derivative{slope, rounding}, nil
}
