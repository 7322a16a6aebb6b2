// Package meanfield is the network epidemic with neighbours taken as independent:
//
//	dI/dt = λzSI − μ(I)I,  dR/dt = μ(I)I − εR,  S = 1 − I − R,
//
// where z is the mean degree and time is counted in the network's steps.
package meanfield

import (
	"context"
	"math"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic"
)

// Model is the mean-field equation. One step is one unit of time.
type Model struct{}

var description = func() model.Description {
	d := epidemic.Model{}.Describe()
	d.Name, d.Version, d.Summary = "epidemic-mf", "1", "The epidemic's mean-field equations"
	d.Parameters = slices.DeleteFunc(slices.Clone(d.Parameters), func(p model.Parameter) bool { return p.Name == "nodes" })
	// Without the network's correlations, infection spreads at a much lower rate.
	d.Parameters[0].Value, d.Parameters[0].Search = 0.1, model.Between(0.01, 0.35)
	d.Deterministic, d.Restarts, d.Lifts = true, false, []string{"infected", "recovered"}
	d.Structure = ""
	return d
}()

// Describe implements [model.Model].
func (Model) Describe() model.Description { return description }

// field gives the rates of change of the state: the infected, then the recovered.
func field(dst, state, values []float64) {
	lambda, epsilon, degree := values[0], values[4], values[5]
	infected, recovered := state[0], state[1]
	recoveries := epidemic.Recovery(values, infected) * infected
	dst[0] = lambda*degree*(1-infected-recovered)*infected - recoveries
	dst[1] = recoveries - epsilon*recovered
}

func observe(state, _ []float64) []float64 {
	return []float64{state[0], 1 - state[0] - state[1], state[1]}
}

// Equations implements [model.WithEquations].
func (Model) Equations([]float64) (model.Equations, error) {
	return model.Equations{
		Field: field, Observe: observe,
		Starts: [][]float64{{epidemic.StartInfected, epidemic.StartRecovered}, {0.95, 0.04}, {0.01, 0.01}},
		Scale:  []float64{0.5, 0.5},
		Inside: func(state, _ []float64) bool { return slices.Min(observe(state, nil)) > -1e-9 },
	}, nil
}

// Run implements [model.Model].
func (Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(description, req)
	if err != nil {
		return model.Run{}, err
	}
	state := [2]float64{epidemic.StartInfected, epidemic.StartRecovered}
	if req.Lift != nil {
		for i, name := range description.Lifts {
			if v, ok := req.Lift.Outputs[name]; ok {
				state[i] = min(max(v, 0), 1)
				state[1-i] = min(state[1-i], 1-state[i])
			}
		}
	}
	// No rate exceeds the sum of those of infection, lost immunity and recovery's slope.
	v := req.Values
	steps := math.Ceil(4 * (v[0]*v[5] + v[4] + v[1]*(1+v[2]/4) + 0.1))
	for more := true; more; more = rec.Add(observe(state[:], v)) {
		if err := ctx.Err(); err != nil {
			return model.Run{}, err
		}
		for range int(steps) {
			state = rungeKutta(state, v, 1/steps)
		}
	}
	return rec.Run(), nil
}

// rungeKutta takes one step of the classical fourth-order method.
func rungeKutta(start [2]float64, values []float64, h float64) [2]float64 {
	var rate [2]float64
	end := start
	for _, stage := range [4]struct{ at, weight float64 }{{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}} {
		trial := [2]float64{start[0] + stage.at*h*rate[0], start[1] + stage.at*h*rate[1]}
		field(rate[:], trial[:], values)
		end = [2]float64{end[0] + stage.weight*h/6*rate[0], end[1] + stage.weight*h/6*rate[1]}
	}
	return end
}
