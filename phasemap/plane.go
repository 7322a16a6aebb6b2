package phasemap

import (
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/space"
)

// Axis is one side of a map: a parameter, or a distance along a direction.
type Axis struct {
	Name     string  `json:"name"`
	Log      bool    `json:"log"`
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Discrete bool    `json:"discrete,omitzero"`
	Yours    float64 `json:"yours"` // where the user's values lie
	// Direction has a component for each of the plane's Parameters.
	Direction []float64 `json:"direction,omitempty"`
	// Unresolved marks a direction that the runs did not pin down.
	Unresolved bool `json:"unresolved,omitzero"`
}

// edges gives the end values of a whole-number parameter as wide a share as the others.
func (a Axis) edges() (lo, hi float64) {
	if a.Discrete {
		return a.Min - 0.5, a.Max + 0.5
	}
	return a.Min, a.Max
}

// At is the place a share u of the way along the axis.
func (a Axis) At(u float64) float64 {
	lo, hi := a.edges()
	if a.Log {
		return lo * math.Pow(hi/lo, u)
	}
	return lo + u*(hi-lo)
}

// Share is the inverse of At.
func (a Axis) Share(place float64) float64 {
	lo, hi := a.edges()
	if a.Log {
		return math.Log(place/lo) / math.Log(hi/lo)
	}
	return (place - lo) / (hi - lo)
}

// allowed is the place nearest to share u at which the model can be run.
func (a Axis) allowed(u float64) float64 {
	place := a.At(u)
	if u == a.Share(a.Yours) {
		place = a.Yours // exactly
	}
	if a.Discrete {
		place = math.Round(place)
	}
	return min(max(place, a.Min), a.Max)
}

// Plane is the part of parameter space that a map covers.
type Plane struct {
	Axes       [2]Axis  `json:"axes"`
	Parameters []string `json:"parameters"` // that change across it
	space      space.Space
	origin     []float64
}

// Across is the plane of the two parameters of a box.
func Across(box space.Space, values []float64) (Plane, error) {
	if len(box.Axes) != 2 {
		return Plane{}, fmt.Errorf("a map has two axes, but %d parameters vary; give a range only to those on its axes", len(box.Axes))
	}
	p := Plane{Parameters: box.Names(), space: box, origin: values}
	for i, a := range box.Axes {
		if !model.Between(a.Min, a.Max).Bounded() {
			return Plane{}, fmt.Errorf("parameter %q has no bounds; give it a range", a.Name)
		}
		p.Axes[i] = Axis{Name: a.Name, Log: a.Scale == model.Log, Min: a.Min, Max: a.Max, Discrete: a.Discrete, Yours: values[a.Index]}
	}
	return p, nil
}

func (p Plane) ofParameters() bool { return p.Axes[0].Direction == nil }

// Values is every parameter of the model at a place on the map.
func (p Plane) Values(x, y float64) []float64 {
	if p.ofParameters() {
		values := slices.Clone(p.origin)
		values[p.space.Axes[0].Index], values[p.space.Axes[1].Index] = x, y
		return values
	}
	move := make([]float64, len(p.space.Axes))
	for i := range move {
		move[i] = x*p.Axes[0].Direction[i] + y*p.Axes[1].Direction[i]
	}
	return p.space.Move(p.origin, move, 1)
}
