package space

import (
	"fmt"
	"math"

	"github.com/brink/brink/model"
)

// Axis is the coordinate of one parameter. It is 0 at the user's value, and is
// log(value/Origin) on a log scale and (value − Origin)/Unit on a linear one. A
// negative parameter on a log scale keeps its sign and grows in size along the axis.
type Axis struct {
	Name   string      `json:"name"`
	Scale  model.Scale `json:"scale"`
	Origin float64     `json:"origin"`
	Unit   float64     `json:"unit,omitzero"`
	// Min and Max bound the parameter's value. They are finite in a box.
	Min float64 `json:"min"`
	Max float64 `json:"max"`

	Discrete bool `json:"discrete,omitzero"`
	Index    int  `json:"-"` // among the model's parameters
}

// newAxis chooses the scale of p at origin. If span is bounded, the axis must be
// able to cover it.
func newAxis(p model.Parameter, index int, origin float64, span model.Range) (Axis, error) {
	a := Axis{Name: p.Name, Scale: p.Scale, Origin: origin, Discrete: p.Discrete(), Index: index}
	a.Min, a.Max = closed(p.Valid(), a.Discrete)
	spansZero := span.Bounded() && (span.Min*origin <= 0 || span.Max*origin <= 0)
	hasLog := origin != 0 && p.Type != model.Switch && !spansZero
	switch {
	case hasLog && a.Scale != model.Linear:
		a.Scale = model.Log
		// Stay on the origin's side of zero, and within what a float can hold.
		smallest := 1e-300
		if a.Discrete {
			smallest = 1
		}
		if origin > 0 {
			a.Min, a.Max = max(a.Min, smallest), min(a.Max, 1e300)
		} else {
			a.Min, a.Max = max(a.Min, -1e300), min(a.Max, -smallest)
		}
	case a.Scale == model.Log:
		return Axis{}, fmt.Errorf("parameter %q is or can be 0, which has no logarithm; give it a linear scale, or keep its value and range on one side of 0", p.Name)
	default:
		a.Scale, a.Unit = model.Linear, linearUnit(p, origin, span)
	}
	return a, nil
}

// closed returns the least and greatest values in r.
func closed(r model.Range, discrete bool) (lo, hi float64) {
	lo, hi = r.Min, r.Max
	if r.OpenMin {
		lo = math.Nextafter(lo, hi)
	}
	if r.OpenMax {
		hi = math.Nextafter(hi, lo)
	}
	if discrete {
		return math.Ceil(lo), math.Floor(hi)
	}
	return lo, hi
}

// linearUnit is the first measure of the parameter's size that is known.
func linearUnit(p model.Parameter, origin float64, span model.Range) float64 {
	if p.Unit > 0 && !span.Bounded() {
		return p.Unit
	}
	for _, r := range []model.Range{span, p.Search, p.Valid()} {
		if r.Bounded() {
			return r.Max - r.Min
		}
	}
	for _, size := range []float64{origin, p.Value} {
		if size != 0 {
			return math.Abs(size)
		}
	}
	return 1
}

// Coordinate is the position of a value on the axis.
func (a Axis) Coordinate(value float64) float64 {
	if a.Scale == model.Log {
		return math.Log(value / a.Origin)
	}
	return (value - a.Origin) / a.Unit
}

// Value is the allowed value that is nearest to position x.
func (a Axis) Value(x float64) float64 { return a.allowed(a.exact(x)) }

func (a Axis) exact(x float64) float64 {
	if a.Scale == model.Log {
		return a.Origin * math.Exp(x)
	}
	return a.Origin + x*a.Unit
}

func (a Axis) allowed(value float64) float64 {
	if a.Discrete {
		value = math.Round(value)
	}
	return min(max(value, a.Min), a.Max)
}

// Bounds are the least and greatest coordinates on the axis.
func (a Axis) Bounds() (lo, hi float64) {
	lo, hi = a.Coordinate(a.Min), a.Coordinate(a.Max)
	return min(lo, hi), max(lo, hi)
}

// Across is the coordinate a share u of the way through a bounded axis. The end
// values of a whole-number parameter get as wide a share as the others.
func (a Axis) Across(u float64) float64 {
	if a.Discrete {
		a.Min, a.Max = a.Min-0.5, a.Max+0.5
	}
	lo, hi := a.Bounds()
	return lo + u*(hi-lo)
}

// Around returns the allowed values a step h before and after value along the
// axis, for a finite difference. A whole-number parameter moves by at least 1.
// At a bound, one of the two is value itself.
func (a Axis) Around(value, h float64) (before, after float64) {
	x := a.Coordinate(value)
	move := func(to float64) float64 {
		if a.Discrete && math.Abs(to-value) < 1 {
			to = value + math.Copysign(1, to-value)
		}
		return a.allowed(to)
	}
	return move(a.exact(x - h)), move(a.exact(x + h))
}
