package boundary

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

// Along names the kind of a line.
type Along string

// The kinds of line, in order of preference.
const (
	Parameter      Along = "parameter"
	StiffDirection Along = "stiff direction"
	Combination    Along = "combination" // straight to the nearest run of another regime
)

// Line is a straight path from the user's values. Places on it are distances, in coordinates.
type Line struct {
	Along Along `json:"along"`
	// Name is what places are reported in: the parameter, or else "distance".
	Name       string    `json:"name"`
	Parameters []string  `json:"parameters"`
	Direction  []float64 `json:"direction"` // a unit vector over Parameters

	space space.Space
	axis  int // of a line along one parameter
}

func alongParameter(sp space.Space, axis int, sign float64) Line {
	direction := make([]float64, len(sp.Axes))
	direction[axis] = sign
	return Line{Parameter, sp.Axes[axis].Name, sp.Names(), direction, sp, axis}
}

func alongDirection(d model.Description, sp space.Space, along Along, direction []float64) Line {
	name := "distance"
	for slices.Contains(d.ParameterNames(), name) {
		name += "_"
	}
	return Line{along, name, sp.Names(), direction, sp, -1}
}

// Values gives every parameter at a distance along the line. A parameter that
// reaches the edge of the box stays there.
func (l Line) Values(distance float64) []float64 {
	x := make([]float64, len(l.Direction))
	for i, component := range l.Direction {
		x[i] = distance * component
	}
	return l.space.Values(x)
}

// Reading is a distance as people see it: in units of Name.
func (l Line) Reading(distance float64) float64 {
	if l.Along == Parameter {
		return l.space.Axes[l.axis].Value(distance * l.Direction[l.axis])
	}
	return distance
}

// Distance is the inverse of Reading.
func (l Line) Distance(reading float64) float64 {
	if l.Along == Parameter {
		return l.space.Axes[l.axis].Coordinate(reading) * l.Direction[l.axis]
	}
	return reading
}

// reach is how far the line goes, forwards (+1) or backwards (−1), before its
// largest component meets the edge of the box.
func (l Line) reach(way float64) float64 {
	main := 0
	for i, component := range l.Direction {
		if math.Abs(component) > math.Abs(l.Direction[main]) {
			main = i
		}
	}
	lo, hi := l.space.Axes[main].Bounds()
	return max(lo/(way*l.Direction[main]), hi/(way*l.Direction[main]))
}

// Continuous reports whether the line leaves whole-number parameters alone, so
// that a saved state fits everywhere on it.
func (l Line) Continuous() bool {
	for i, a := range l.space.Axes {
		if a.Discrete && l.Direction[i] != 0 {
			return false
		}
	}
	return true
}

// AsParameter returns a runner and setup in which Name is a parameter, so that
// any analysis along one parameter can follow the line. Runs still pass through r.
func (l Line) AsParameter(r *runner.Runner, setup model.Setup) (*runner.Runner, model.Setup) {
	if l.Along == Parameter {
		return r, setup
	}
	d := r.Describe()
	d.Parameters = append(slices.Clone(d.Parameters), model.Parameter{Name: l.Name, Scale: model.Linear, Unit: 1})
	setup.Values = append(slices.Clone(setup.Values), 0)
	return runner.New(lineModel{l, r, d}, runner.Options{Jobs: r.Jobs()}), setup
}

// lineModel is a model with one more parameter, its last, that moves the others along a line.
type lineModel struct {
	line        Line
	inner       *runner.Runner
	description model.Description
}

func (m lineModel) Describe() model.Description { return m.description }

func (m lineModel) Run(ctx context.Context, req model.Request) (model.Run, error) {
	req.Values, req.KeepSeries = m.line.Values(req.Values[len(req.Values)-1]), true
	return m.inner.Run(ctx, req)
}
