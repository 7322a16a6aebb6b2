package model

import (
	"fmt"
	"math"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/words"
)

// Type is the kind of value that a parameter takes.
type Type string

// The types of parameter. The empty type is Real.
const (
	Real    Type = "real"
	Integer Type = "integer"
	Switch  Type = "switch" // 0 or 1
)

// Scale is the coordinate in which changes of a parameter are measured.
type Scale string

// The scales. The empty scale is Log wherever a logarithm exists, else Linear.
const (
	Log    Scale = "log"
	Linear Scale = "linear"
)

// Parameter is one input of a model.
type Parameter struct {
	Name    string  `json:"name"`
	Meaning string  `json:"meaning,omitempty"`
	Type    Type    `json:"type,omitempty"`
	Value   float64 `json:"value"` // the default
	Scale   Scale   `json:"scale,omitempty"`
	// Range holds the values that the model accepts. The zero Range is any number.
	Range Range `json:"range,omitzero"`
	// Search is where explorations look unless told otherwise. The zero Range
	// means near the value.
	Search Range `json:"search,omitzero"`
	// Unit is the change that counts as one unit on a linear scale. Zero means
	// the width of Search, else of Range.
	Unit float64 `json:"unit,omitzero"`
	// Fixed parameters vary only when asked for by name.
	Fixed bool `json:"fixed,omitzero"`
}

// Discrete reports whether the parameter takes whole numbers only.
func (p Parameter) Discrete() bool { return p.Type == Integer || p.Type == Switch }

// Valid is the range of values that the model accepts, with its defaults filled in.
func (p Parameter) Valid() Range {
	switch {
	case p.Type == Switch:
		return Between(0, 1)
	case p.Range == Range{}:
		return Between(math.Inf(-1), math.Inf(1))
	}
	return p.Range
}

// Check returns an error, which gives the range, unless the model accepts v.
func (p Parameter) Check(v float64) error {
	switch {
	case !stats.Finite(v):
		return fmt.Errorf("parameter %q is %v; give it a finite number", p.Name, v)
	case !p.Valid().Contains(v):
		return fmt.Errorf("parameter %q is %v, out of range; it must be %v", p.Name, words.Exact(v), p.Valid())
	case p.Discrete() && v != math.Round(v):
		return fmt.Errorf("parameter %q is %v; it must be a whole number, %v", p.Name, words.Exact(v), p.Valid())
	}
	return nil
}

// Range is an interval. Its ends may be infinite, and belong to it unless open.
type Range struct {
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	OpenMin bool    `json:"open_min,omitzero"`
	OpenMax bool    `json:"open_max,omitzero"`
}

// Between is the range from lo to hi, both included.
func Between(lo, hi float64) Range { return Range{Min: lo, Max: hi} }

// AtLeast is the range from lo upwards.
func AtLeast(lo float64) Range { return Range{Min: lo, Max: math.Inf(1)} }

// Above is the range of numbers greater than lo.
func Above(lo float64) Range { return Range{Min: lo, Max: math.Inf(1), OpenMin: true} }

// Below is the range of numbers less than hi.
func Below(hi float64) Range { return Range{Min: math.Inf(-1), Max: hi, OpenMax: true} }

// Contains reports whether v lies in the range.
func (r Range) Contains(v float64) bool {
	return (v > r.Min || v == r.Min && !r.OpenMin) && (v < r.Max || v == r.Max && !r.OpenMax)
}

// Clamp is v, or the end of the range that it lies beyond.
func (r Range) Clamp(v float64) float64 { return min(max(v, r.Min), r.Max) }

// Bounded reports whether the range is finite and has some width.
func (r Range) Bounded() bool { return r.Max > r.Min && !math.IsInf(r.Max-r.Min, 0) }

// String puts the range in words that follow "it must be".
func (r Range) String() string {
	low, high := words.Exact(r.Min), words.Exact(r.Max)
	lower, upper := "at least "+low, "at most "+high
	if r.OpenMin {
		lower = "above " + low
	}
	if r.OpenMax {
		upper = "below " + high
	}
	switch noMin, noMax := math.IsInf(r.Min, -1), math.IsInf(r.Max, 1); {
	case noMin && noMax:
		return "any number"
	case noMin:
		return upper
	case noMax:
		return lower
	case r.OpenMin || r.OpenMax:
		return lower + " and " + upper
	}
	return "from " + low + " to " + high
}
