package surrogate

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/brink/brink/model"
)

// Model is a learnt model, as it is saved. It refuses parameter values outside its
// data, and a run that leaves them ends as [model.BeyondData].
type Model struct {
	Format int    `json:"brink_learnt_model"`
	Source string `json:"source"` // what it was learnt from
	// Fixed holds the source's other parameters, for which alone the model holds.
	Fixed     map[string]float64 `json:"fixed,omitempty"`
	Parameter string             `json:"parameter,omitempty"`
	Value     float64            `json:"value"` // the parameter's default
	Outputs   []string           `json:"outputs"`
	Step      float64            `json:"step"`  // the time between outputs
	Start     []float64          `json:"start"` // of the state
	// Exits are where the model has tipped. An SDE is reflected at any edge of its
	// data that lies past no exit, unless the run is to stop at a level beyond that edge.
	Exits []model.Stop `json:"exits,omitempty"`

	// One of these is set.
	SDE     *SDE     `json:"sde,omitempty"`
	Reduced *Reduced `json:"reduced,omitempty"`
	// Coordinate says what the SDE's state is made of, if it is not just the output.
	Coordinate string `json:"coordinate,omitempty"`
	Terms      []Term `json:"terms,omitempty"`
}

// Kind names the sort of model.
func (m *Model) Kind() Kind {
	if m.SDE != nil {
		return KindSDE
	}
	return m.Reduced.Kind
}

// Range is where the parameter was sampled.
func (m *Model) Range() model.Range {
	if m.SDE != nil {
		return m.SDE.Parameter
	}
	return m.Reduced.Parameter
}

// Describe implements [model.Model].
func (m *Model) Describe() model.Description {
	d := m.outline()
	d.Version = fmt.Sprintf("%d.%.6x", Format, sha256.Sum256(m.Encode()))
	return d
}

// outline is the description without its version, which is slow to compute.
func (m *Model) outline() model.Description {
	d := model.Description{
		Name:    fmt.Sprintf("%s learnt from %s", m.Kind(), m.Source),
		Summary: "A learnt model, which holds only within its data",
		Notes:   []string{"A learnt model is the best fit alone, so no number or interval here allows for the doubt about that fit. Quote those given when it was learnt."},
		Exits:   m.Exits, Steps: 2000, BurnIn: 200, TimeStep: "step",
		Deterministic: m.SDE == nil, Restarts: true, Lifts: m.Outputs[:1],
	}
	if m.Parameter == d.TimeStep {
		d.TimeStep = "time_step"
	}
	d.Parameters = []model.Parameter{{Name: d.TimeStep, Meaning: "time between outputs", Value: m.Step, Range: model.Between(m.Step, m.Step), Fixed: true}}
	if m.Parameter != "" {
		d.Parameters = slices.Insert(d.Parameters, 0, model.Parameter{
			Name: m.Parameter, Meaning: "limited to the values that the model was learnt from",
			Value: m.Value, Scale: model.Linear, Range: m.Range(), Search: m.Range(),
		})
	}
	for _, name := range m.Outputs {
		d.Outputs = append(d.Outputs, model.Output{Name: name})
	}
	if m.SDE != nil {
		d.Summary += fmt.Sprintf(": %s from %.4g to %.4g. Runs are reflected at an edge that lies past no exit", m.Outputs[0], m.SDE.State.Min, m.SDE.State.Max)
	} else if m.Reduced.Vector.Name != "" {
		d.Vectors = []model.Output{m.Reduced.Vector}
	}
	return d
}

func (m *Model) parameterIn(values []float64) float64 {
	if m.Parameter == "" {
		return 0
	}
	return values[0]
}

// Run implements [model.Model].
func (m *Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.outline(), req)
	if err != nil {
		return model.Run{}, err
	}
	state, err := m.startOf(req)
	if err != nil {
		return model.Run{}, err
	}
	step, inside := m.stepper(req), m.inside(state)
	for more := inside; more; {
		if err := ctx.Err(); err != nil {
			return model.Run{}, err
		}
		step(state)
		outputs := m.observe(state)
		more = rec.Add(outputs)
		rec.AddVectors(func(string) []float64 { return m.Reduced.vector(state) })
		stopped := slices.ContainsFunc(req.Stop, func(s model.Stop) bool { return s.Met(outputs[slices.Index(m.Outputs, s.Output)]) })
		inside = stopped || m.inside(state)
		more = more && inside
	}
	run := rec.Run()
	if !inside {
		run.Outcome, run.Detail = model.BeyondData, fmt.Sprintf("at %s = %.4g the run left the states that the model was learnt from", m.Outputs[0], m.observe(state)[0])
		if m.SDE != nil {
			run.Detail += fmt.Sprintf(", which are from %.4g to %.4g; a threshold must lie between those", m.SDE.State.Min, m.SDE.State.Max)
		}
	}
	if req.KeepState {
		run.State, err = binary.Append(nil, binary.LittleEndian, state)
	}
	return run, err
}

func (m *Model) startOf(req model.Request) ([]float64, error) {
	state := slices.Clone(m.Start)
	if req.Start != nil {
		if n, err := binary.Decode(req.Start, binary.LittleEndian, state); err != nil || n != len(req.Start) {
			return nil, errors.New("the saved state is not one of this learnt model")
		}
	}
	if req.Lift != nil {
		// The first component is the widest direction of the data.
		if target, ok := req.Lift.Outputs[m.Outputs[0]]; ok {
			here := m.observe(state)[0]
			state[0]++
			state[0] += (target-here)/(m.observe(state)[0]-here) - 1
			if !m.inside(state) {
				return nil, fmt.Errorf("a start at %s = %.4g is outside the states that the model was learnt from", m.Outputs[0], target)
			}
		}
	}
	return state, nil
}

func (m *Model) observe(state []float64) []float64 {
	if m.SDE != nil {
		return []float64{state[0]}
	}
	return affine(m.Reduced.Readout, state)
}

func (m *Model) inside(state []float64) bool {
	if m.SDE != nil {
		return m.SDE.State.Contains(state[0])
	}
	return m.Reduced.inside(state)
}

// stepper returns the function that advances a state by one step.
func (m *Model) stepper(req model.Request) func(state []float64) {
	p := m.parameterIn(req.Values)
	if m.SDE == nil {
		return func(state []float64) {
			for i, change := range m.Reduced.change(state, p) {
				state[i] += change
			}
		}
	}
	s, rng := m.SDE, rand.New(rand.NewPCG(req.Seed, 6))
	parts := min(math.Ceil(m.Step/s.timeStep(p)), 1000)
	dt := m.Step / parts
	// An edge with a threshold beyond it does not reflect, or the run would seem never to get there.
	open := func(edge float64) bool {
		return slices.ContainsFunc(m.Exits, func(e model.Stop) bool { return e.Met(edge) }) ||
			slices.ContainsFunc(req.Stop, func(e model.Stop) bool { return !s.State.Contains(e.Level) && s.State.Clamp(e.Level) == edge })
	}
	return func(state []float64) {
		z := state[0]
		for i := 0.0; i < parts && s.State.Contains(z); i++ {
			z += s.Mu(z, p)*dt + s.Sigma(z, p)*math.Sqrt(dt)*rng.NormFloat64()
			if edge := s.State.Clamp(z); edge != z && !open(edge) {
				z = 2*edge - z
			}
		}
		state[0] = z
	}
}

// Equations implements [model.WithEquations]. For an SDE they are its drift.
func (m *Model) Equations([]float64) (model.Equations, error) {
	eq := model.Equations{
		Starts:  [][]float64{m.Start},
		Observe: func(state, _ []float64) []float64 { return m.observe(state) },
		Inside:  func(state, _ []float64) bool { return m.inside(state) },
	}
	if s := m.SDE; s != nil {
		eq.Field = func(dst, state, values []float64) { dst[0] = s.Mu(state[0], m.parameterIn(values)) }
		eq.Scale = []float64{2 * s.halfWidth()}
		for _, share := range []float64{0, 0.5, 1} {
			for _, steady := range s.Steady(Along(s.Parameter, share)) {
				eq.Starts = append(eq.Starts, []float64{steady.Z})
			}
		}
		return eq, nil
	}
	eq.Map, eq.Scale = m.Reduced.Kind == KindMap, slices.Repeat([]float64{4}, len(m.Start))
	eq.Field = func(dst, state, values []float64) {
		for i, change := range m.Reduced.change(state, m.parameterIn(values)) {
			if dst[i] = change / m.Step; eq.Map {
				dst[i] = state[i] + change
			}
		}
	}
	return eq, nil
}
