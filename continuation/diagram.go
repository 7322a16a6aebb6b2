package continuation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
)

// Diagram is a model's steady states along one parameter, in terms of its outputs.
type Diagram struct {
	Parameter string      `json:"parameter"`
	Range     model.Range `json:"range"`
	Outputs   []string    `json:"outputs"`
	// Folds are in order along the branches. Others are the other bifurcations.
	Folds    []Bifurcation `json:"folds"`
	Others   []Bifurcation `json:"other_bifurcations"`
	Branches []Curve       `json:"branches"`
}

// Bifurcation is a point at which steady states change in number or stability.
type Bifurcation struct {
	Kind      Kind    `json:"kind"`
	Parameter float64 `json:"parameter"`
	// Low and High are a 95% interval. On equations, both equal Parameter.
	Low     float64            `json:"low"`
	High    float64            `json:"high"`
	Outputs map[string]float64 `json:"outputs"`
	Period  float64            `json:"period,omitzero"` // of the oscillation that starts here
}

// Curve is a branch of a diagram.
type Curve struct {
	Points []Steady `json:"points"`
	Ends   [2]End   `json:"ends"`
}

// Steady is one steady state of a diagram.
type Steady struct {
	Parameter float64            `json:"parameter"`
	Outputs   map[string]float64 `json:"outputs"`
	Stable    bool               `json:"stable"`
	// Growth is the largest growth rate of a disturbance, per unit of time.
	Growth float64 `json:"growth"`
	Kind   Kind    `json:"kind,omitempty"`
	// Error is the standard error of Parameter, where that was estimated.
	Error float64 `json:"parameter_error,omitzero"`
}

// NewDiagram returns an empty diagram, or an error unless the model can be
// continued in the named parameter over the range.
func NewDiagram(d model.Description, setup model.Setup, parameter string, over model.Range) (Diagram, error) {
	i, err := d.ParameterIndex(parameter)
	if err != nil {
		return Diagram{}, err
	}
	switch p := d.Parameters[i]; {
	case p.Discrete():
		return Diagram{}, fmt.Errorf("parameter %q takes whole numbers only; a branch needs one that varies smoothly", parameter)
	case !over.Bounded():
		return Diagram{}, fmt.Errorf("parameter %q needs a finite range of some width", parameter)
	}
	err = cmp.Or(d.Parameters[i].Check(over.Min), d.Parameters[i].Check(over.Max), d.Check(setup))
	return Diagram{Parameter: parameter, Range: over, Outputs: setup.Outputs, Folds: []Bifurcation{}, Others: []Bifurcation{}, Branches: []Curve{}}, err
}

// OfModel solves a model's equations for its steady states over a range of one
// parameter. It follows every branch that the model's starts lead to at the
// parameter's value in setup, at the ends of the range and in the middle.
func OfModel(ctx context.Context, m model.WithEquations, setup model.Setup, parameter string, over model.Range) (Diagram, error) {
	d := m.Describe()
	diagram, err := NewDiagram(d, setup, parameter, over)
	if err != nil {
		return Diagram{}, err
	}
	index := slices.Index(d.ParameterNames(), parameter)
	values := slices.Clone(setup.Values)
	at := func(p float64) []float64 { values[index] = p; return values }
	own := over.Clamp(values[index])
	eq, err := m.Equations(slices.Clone(at(own)))
	if err != nil {
		return Diagram{}, err
	}
	prob := problem(eq, at, d.StepLength(values))
	branches, err := traceAll(ctx, prob, eq.Starts, []float64{own, over.Min, over.Max, (over.Min + over.Max) / 2}, Settings{Min: over.Min, Max: over.Max})
	if err != nil {
		return Diagram{}, err
	}
	if len(branches) == 0 {
		return Diagram{}, fmt.Errorf("%w for %s %v; try a range that includes values at which %s settles", ErrNoSteadyState, parameter, over, d.Name)
	}
	names := d.OutputNames()
	for _, b := range branches {
		diagram.add(b, func(p Point) map[string]float64 {
			all, chosen := eq.Observe(p.State, at(p.Parameter)), map[string]float64{}
			for _, name := range setup.Outputs {
				chosen[name] = all[slices.Index(names, name)]
			}
			return chosen
		})
	}
	diagram.dropRounding()
	return diagram, nil
}

// problem restricts equations to the one parameter that at sets.
func problem(eq model.Equations, at func(p float64) []float64, timeStep float64) Problem {
	prob := Problem{Map: eq.Map, TimeStep: timeStep, Scale: eq.Scale, Conserved: eq.Conserved}
	prob.F = func(dst, u []float64, p float64) { eq.Field(dst, u, at(p)) }
	if eq.Inside != nil {
		prob.Inside = func(u []float64, p float64) bool { return eq.Inside(u, at(p)) }
	}
	if eq.Exponents != nil {
		prob.Exponents = func(u []float64, p float64) ([]complex128, error) { return eq.Exponents(u, at(p)) }
	}
	return prob
}

// traceAll follows each distinct branch that a start settles on at one of the values.
func traceAll(ctx context.Context, prob Problem, starts [][]float64, values []float64, set Settings) ([]Branch, error) {
	var branches []Branch
	for k, p := range values {
		if slices.Contains(values[:k], p) {
			continue
		}
		for _, start := range starts {
			u, err := Settle(prob, start, p)
			if err == nil && !slices.ContainsFunc(branches, func(b Branch) bool { return b.holds(prob, start, u, p) }) {
				var b Branch
				if b, err = Trace(ctx, prob, u, p, set); err == nil {
					branches = append(branches, b)
				}
			}
			if err != nil && !errors.Is(err, ErrNoSteadyState) {
				return nil, err
			}
		}
	}
	return branches, ctx.Err()
}

// holds reports whether the steady state u, reached from start at p, lies on the branch.
func (b Branch) holds(prob Problem, start, u []float64, p float64) bool {
	s, err := newSystem(prob, start, 1, p)
	if err != nil {
		return false
	}
	y := s.pack(u, p)
	for i, to := range b.Points {
		from := b.Points[max(i-1, 0)]
		if (from.Parameter-p)*(to.Parameter-p) > 0 {
			continue
		}
		guess := slices.Clone(from.State)
		if to.Parameter != from.Parameter {
			share := (p - from.Parameter) / (to.Parameter - from.Parameter)
			floats.Scale(1-share, guess)
			floats.AddScaled(guess, share, to.State)
		}
		on, ok := s.correct(s.pack(guess, p), s.alongParameter(), nil)
		if ok && floats.Distance(on, y, math.Inf(1)) < 1e-6*s.size(y) {
			return true
		}
	}
	return false
}

func (d *Diagram) add(b Branch, observe func(Point) map[string]float64) {
	curve := Curve{Ends: b.Ends}
	for _, p := range b.Points {
		outputs := observe(p)
		curve.Points = append(curve.Points, Steady{Parameter: p.Parameter, Outputs: outputs, Stable: p.Stable(), Growth: real(p.Exponents[0]), Kind: p.Kind})
		found := Bifurcation{Kind: p.Kind, Parameter: p.Parameter, Low: p.Parameter, High: p.Parameter, Outputs: outputs}
		switch p.Kind {
		case Fold:
			d.Folds = append(d.Folds, found)
		case Hopf, Flip:
			neutral := slices.MinFunc(p.Exponents, func(a, b complex128) int { return cmp.Compare(math.Abs(real(a)), math.Abs(real(b))) })
			found.Period = 2 * math.Pi / math.Abs(imag(neutral))
			fallthrough
		case BranchPoint:
			d.Others = append(d.Others, found)
		}
	}
	d.Branches = append(d.Branches, curve)
}

// dropRounding makes zero the outputs that are zero but for rounding.
func (d *Diagram) dropRounding() {
	var points []Steady
	for _, b := range d.Branches {
		points = append(points, b.Points...)
	}
	for _, name := range d.Outputs {
		largest := 0.0
		for _, p := range points {
			largest = max(largest, math.Abs(p.Outputs[name]))
		}
		for _, p := range points {
			if math.Abs(p.Outputs[name]) < 1e-15*largest {
				p.Outputs[name] = 0 // a bifurcation shares its point's map
			}
		}
	}
}
