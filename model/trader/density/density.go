// Package density is the trader model as an equation for the density of
// preferences: the Fokker–Planck approximation, or the exact limit of many agents.
//
// The exact equation keeps the jumps and the reporting windows of the agents. The
// approximation expands the jumps to second order, holds the density at zero at
// the thresholds, and feeds the flow across them back at once.
package density

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/trader"
)

// Model is the density equation. One step is one reporting window.
type Model struct{}

var description = func() model.Description {
	d := trader.Model{}.Describe()
	d.Name, d.Version = "trader-fp", "1"
	d.Summary = "The traders' density, by the Fokker–Planck equation or the exact large-N one"
	d.Parameters = slices.DeleteFunc(slices.Clone(d.Parameters), func(p model.Parameter) bool { return p.Name == "agents" })
	d.Parameters = append(d.Parameters, model.Parameter{Name: "exact", Meaning: "1 for the exact large-N equation, 0 for Fokker–Planck", Type: model.Switch, Fixed: true})
	d.Deterministic, d.Lifts = true, []string{"buy_rate", "sell_rate", "density"}
	return d
}()

// Describe implements [model.Model].
func (Model) Describe() model.Description { return description }

type parameters struct {
	g, gamma, epsPlus, epsMinus, nuEx, dt float64
	exact                                 bool
}

func parametersOf(v []float64) parameters {
	return parameters{g: v[0], gamma: v[1], epsPlus: v[2], epsMinus: v[3], nuEx: v[4], dt: v[5], exact: v[6] == 1}
}

// shape keeps the parameters that the mesh and its operators depend on.
func (p parameters) shape() parameters {
	p.g, p.dt = 0, 0
	return p
}

// diffusion is the coefficient that outside news alone gives.
func (p parameters) diffusion() float64 {
	return p.nuEx * (p.epsPlus*p.epsPlus + p.epsMinus*p.epsMinus) / 2
}

// pace is about the rate at which the density forgets its shape.
func (p parameters) pace() float64 {
	return p.gamma + 4*p.diffusion() + p.nuEx*math.Abs(p.epsPlus+p.epsMinus) + 1e-9
}

// tipping is the extra news of each sign that shifts the density about as far as a market tips at.
func (p parameters) tipping() pair {
	return pair{0.1 * p.pace() / p.epsPlus, -0.1 * p.pace() / p.epsMinus}
}

// Run implements [model.Model].
func (Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(description, req)
	if err != nil {
		return model.Run{}, err
	}
	m, _, err := resolve(parametersOf(req.Values))
	if err != nil {
		return model.Run{Outcome: model.NoSolution, Detail: err.Error()}, nil
	}
	s, err := m.start(req)
	if err != nil {
		return model.Run{}, fmt.Errorf("%s: %w", description.Name, err)
	}
	histogram := func(string) []float64 { return m.histogram(s.rho, trader.DensityCells) }
	detail, resting := "", false
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return model.Run{}, err
		}
		if !resting {
			before := slices.Concat(s.rho, s.trades[:])
			if detail = trader.RanAway(req.Values, m.nuEx+m.g*s.trades[0], m.nuEx+m.g*s.trades[1]); detail != "" {
				break
			}
			if !m.window(&s) {
				detail = "the rate of trade blew up"
				break
			}
			resting = floats.Distance(before, slices.Concat(s.rho, s.trades[:]), math.Inf(1)) < 1e-11*min(m.dt*m.pace(), 1)
		}
		more = rec.Add([]float64{floats.Dot(m.mean, s.rho), s.trades[0], s.trades[1]})
		rec.AddVectors(histogram)
	}
	run := rec.Run()
	if detail != "" {
		run.Outcome, run.Detail = trader.Runaway, fmt.Sprintf("%s after %d windows", detail, run.Steps)
	} else if req.KeepState {
		run.State, err = m.encode(s)
	}
	return run, err
}
