package sloppy

import (
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/space"
)

// probe is one side of a finite difference.
type probe struct {
	axis   int
	values []float64
	offset float64 // from the centre, in the axis's coordinate
}

// checkInside refuses a point outside the space, where both sides of a difference
// would land on the same bound.
func checkInside(sp space.Space, values []float64) error {
	for _, a := range sp.Axes {
		if v := values[a.Index]; v < a.Min || v > a.Max {
			return fmt.Errorf("parameter %q is %v, outside its range %v:%v, and stiff directions are found at one point; set a value in the range, or widen it", a.Name, v, a.Min, a.Max)
		}
	}
	return nil
}

// stencil lists the points a step h either side of values along each axis, in
// the order of the axes. A side that a bound rules out is missing.
func stencil(sp space.Space, values []float64, h float64) []probe {
	var probes []probe
	for i, a := range sp.Axes {
		centre := values[a.Index]
		before, after := a.Around(centre, h)
		for _, v := range []float64{before, after} {
			if v != centre {
				p := probe{axis: i, values: slices.Clone(values), offset: a.Coordinate(v) - a.Coordinate(centre)}
				p.values[a.Index] = v
				probes = append(probes, p)
			}
		}
	}
	return probes
}

// halved is the probe at 1/2ⁿ of p's offset from centre. A whole number may have none there.
func (p probe) halved(sp space.Space, centre []float64, n int) (_ probe, ok bool) {
	if n == 0 {
		return p, true
	}
	a := sp.Axes[p.axis]
	from, far := centre[a.Index], p.values[a.Index]
	v := a.Value(a.Coordinate(from) + math.Ldexp(p.offset, -n))
	p.values, p.offset = slices.Clone(p.values), a.Coordinate(v)-a.Coordinate(from)
	p.values[a.Index] = v
	return p, v != from && v != far
}
