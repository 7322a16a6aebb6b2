// Package space gives coordinates to the parameters that an analysis varies.
//
// Coordinates are logarithms where they exist, so that a step means the same
// relative change in every parameter. They decide what "stiff" and "near" mean,
// so results record them.
package space

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/brink/brink/model"
)

// defaultWithin is the half-width of a box about a parameter that has no range
// to search: a factor e each way.
const defaultWithin = 1

// maxAxes limits the parameters varied at once. Analyses hold matrices of this order.
const maxAxes = 1000

// Choice says which parameters vary and how far. The zero Choice is the model's own.
type Choice struct {
	// Vary names the parameters, to which those in Ranges are added. When Ranges
	// is all that is given, only those vary. Otherwise an empty Vary means every
	// parameter that is not fixed.
	Vary   []string
	Ranges map[string]model.Range
	Within float64 // half-width, in coordinates, for parameters without a range here
}

// Space is a set of axes through the user's point.
type Space struct {
	Axes   []Axis
	origin []float64 // every parameter of the model
}

// New returns coordinates about values, bounded only by what the model accepts
// and by what c asks for.
func New(d model.Description, values []float64, c Choice) (Space, error) {
	return build(d, values, c, false)
}

// NewBox is like [New], but every axis is bounded. Where c gives no bounds they
// are the parameter's search range, else a factor e either side of its value.
func NewBox(d model.Description, values []float64, c Choice) (Space, error) {
	return build(d, values, c, true)
}

func build(d model.Description, values []float64, c Choice, box bool) (Space, error) {
	if !(c.Within >= 0) || math.IsInf(c.Within, 0) {
		return Space{}, fmt.Errorf("the half-width of the box is %v; it must be a positive number", c.Within)
	}
	names, err := c.names(d)
	if err != nil {
		return Space{}, err
	}
	s := Space{origin: slices.Clone(values)}
	for _, name := range names {
		i, err := d.ParameterIndex(name)
		if err != nil {
			return Space{}, err
		}
		a, err := c.axis(d.Parameters[i], i, values[i], box)
		if err != nil {
			return Space{}, err
		}
		s.Axes = append(s.Axes, a)
	}
	return s, nil
}

func (c Choice) names(d model.Description) ([]string, error) {
	for _, name := range slices.Sorted(maps.Keys(c.Ranges)) {
		if _, err := d.ParameterIndex(name); err != nil {
			return nil, err
		}
	}
	names := slices.Clone(c.Vary)
	byDefault := len(c.Vary) == 0 && (len(c.Ranges) == 0 || c.Within > 0)
	for _, p := range d.Parameters {
		_, ranged := c.Ranges[p.Name]
		if (ranged || byDefault && !p.Fixed) && !slices.Contains(c.Vary, p.Name) {
			names = append(names, p.Name)
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("no parameter varies; name at least one")
	case len(names) > maxAxes:
		return nil, fmt.Errorf("%d parameters vary, and the limit is %d; name fewer", len(names), maxAxes)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("parameter %q is varied twice; name it once", name)
		}
	}
	return names, nil
}

func (c Choice) axis(p model.Parameter, index int, origin float64, box bool) (Axis, error) {
	span, ranged := c.Ranges[p.Name]
	if ranged {
		if err := checkRange(p, span); err != nil {
			return Axis{}, err
		}
	} else if box && c.Within == 0 {
		span = p.Search
	}
	a, err := newAxis(p, index, origin, span)
	if err != nil {
		return Axis{}, err
	}
	switch {
	case span.Bounded():
		lo, hi := closed(span, a.Discrete)
		a.Min, a.Max = max(a.Min, lo), min(a.Max, hi)
	case box || c.Within > 0:
		lo, hi := a.Around(origin, cmp.Or(c.Within, defaultWithin))
		a.Min, a.Max = min(lo, hi), max(lo, hi)
	}
	if !(a.Min < a.Max) {
		return Axis{}, fmt.Errorf("parameter %q has no room to vary; widen its range or leave it out", p.Name)
	}
	return a, nil
}

// checkRange returns an error unless p can be varied over r.
func checkRange(p model.Parameter, r model.Range) error {
	if !r.Bounded() {
		return fmt.Errorf("the range of %q is %v:%v; give two finite numbers, the lower first", p.Name, r.Min, r.Max)
	}
	if !p.Valid().Contains(r.Min) || !p.Valid().Contains(r.Max) {
		return fmt.Errorf("the range %v:%v of %q is too wide; the parameter must be %v", r.Min, r.Max, p.Name, p.Valid())
	}
	return nil
}

// Names lists the parameters that vary.
func (s Space) Names() []string {
	names := make([]string, len(s.Axes))
	for i, a := range s.Axes {
		names[i] = a.Name
	}
	return names
}

// Named picks the parameters that vary out of values.
func (s Space) Named(values []float64) map[string]float64 {
	named := make(map[string]float64, len(s.Axes))
	for _, a := range s.Axes {
		named[a.Name] = values[a.Index]
	}
	return named
}

// Values returns every parameter of the model at the allowed point nearest to x.
func (s Space) Values(x []float64) []float64 {
	values := slices.Clone(s.origin)
	for i, a := range s.Axes {
		values[a.Index] = a.Value(x[i])
	}
	return values
}

// Coordinates is the position of the point that has the given parameter values.
func (s Space) Coordinates(values []float64) []float64 {
	x := make([]float64, len(s.Axes))
	for i, a := range s.Axes {
		x[i] = a.Coordinate(values[a.Index])
	}
	return x
}

// Across returns the parameter values at point u of the unit cube, laid over a box.
func (s Space) Across(u []float64) []float64 {
	x := make([]float64, len(s.Axes))
	for i, a := range s.Axes {
		x[i] = a.Across(u[i])
	}
	return s.Values(x)
}

// Move returns the allowed values nearest to the point a given distance from
// values along direction.
func (s Space) Move(values, direction []float64, distance float64) []float64 {
	moved := slices.Clone(values)
	for i, a := range s.Axes {
		if direction[i] != 0 {
			moved[a.Index] = a.Value(a.Coordinate(values[a.Index]) + distance*direction[i])
		}
	}
	return moved
}
