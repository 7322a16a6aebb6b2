// Package trader is the market of mimetic traders of Omurtag and Sirovich (2006).
//
// Each agent holds a preference between −1 and 1 that decays towards 0 and jumps
// on good and bad news. An agent that reaches 1 buys, one that reaches −1 sells,
// and either starts again from 0. The trades of one reporting window add to the
// news of the next, so above a critical strength of imitation the market runs away.
package trader

import (
	"context"
	"fmt"
	"math"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
)

// MaxAgents bounds a run's memory, at four bytes an agent.
const MaxAgents = 50_000_000

// Runaway is the outcome of a run in which trading feeds on itself without bound.
const Runaway model.Outcome = "runaway"

// Model is the event-driven simulator. One step is one reporting window.
type Model struct{}

var description = model.Description{
	Name:    "trader",
	Summary: "Mimetic traders whose imitation tips the market into a bubble or a crash",
	Version: "1 " + lanes.Arithmetic(),
	Parameters: []model.Parameter{
		{Name: "g", Meaning: "imitation: news rate added per unit of trading rate", Value: 40, Range: model.Between(0, 1e6), Search: model.Between(35, 48)},
		{Name: "gamma", Meaning: "rate at which preferences decay", Value: 1, Range: model.Between(0, 1000)},
		{Name: "eps_plus", Meaning: "jump on good news", Value: 0.075, Range: model.Between(1e-4, 1)},
		{Name: "eps_minus", Meaning: "jump on bad news", Value: -0.072, Range: model.Between(-1, -1e-4)},
		{Name: "nu_ex", Meaning: "rate of outside news of each sign", Value: 20, Range: model.Between(0, 1e4)},
		{Name: "dt", Meaning: "length of a reporting window", Value: 0.25, Range: model.Between(1e-4, 100), Fixed: true},
		{Name: "agents", Meaning: "number of traders", Type: model.Integer, Value: 50_000, Range: model.Between(1, MaxAgents), Fixed: true},
	},
	Outputs: []model.Output{
		{Name: "mean", Meaning: "mean preference at the end of the window"},
		{Name: "buy_rate", Meaning: "purchases per agent and unit of time"},
		{Name: "sell_rate", Meaning: "sales per agent and unit of time"},
	},
	Vectors: []model.Output{
		{Name: "density", Meaning: "probability density of preferences", Over: model.Between(-1, 1)},
	},
	Exits:    []model.Stop{{Output: "mean", Level: 0.3}, {Output: "mean", Level: -0.3, Below: true}},
	Steps:    2000,
	BurnIn:   400,
	TimeStep: "dt",
	Restarts: true,
	Lifts:    []string{"mean", "buy_rate", "sell_rate", "density"},
}

// Describe implements [model.Model].
func (Model) Describe() model.Description { return description }

type parameters struct {
	g, gamma, epsPlus, epsMinus, nuEx, dt float64
	agents                                int
}

func parametersOf(v []float64) parameters {
	return parameters{g: v[0], gamma: v[1], epsPlus: v[2], epsMinus: v[3], nuEx: v[4], dt: v[5], agents: int(v[6])}
}

// Run implements [model.Model].
func (Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(description, req)
	if err != nil {
		return model.Run{}, err
	}
	p := parametersOf(req.Values)
	if err := memory.Check(p.agents/2, "the market", "agents"); err != nil {
		return model.Run{}, err
	}
	e := newEngine(req.Seed)
	defer e.release()
	m := &e.market
	if err := m.start(p, req); err != nil {
		return model.Run{}, fmt.Errorf("trader: %w", err)
	}

	density := func(string) []float64 { return m.density(DensityCells) }
	detail := ""
	for more := true; more; {
		good, bad := p.nuEx+p.g*m.buyRate, p.nuEx+p.g*m.sellRate
		if detail = p.runaway(good, bad); detail != "" {
			break
		}
		if err := e.window(ctx, m, p, good, bad); err != nil {
			return model.Run{}, err
		}
		more = rec.Add([]float64{m.mean(), m.buyRate, m.sellRate})
		rec.AddVectors(density)
	}
	run := rec.Run()
	if detail != "" {
		run.Outcome, run.Detail = Runaway, fmt.Sprintf("%s after %d windows", detail, run.Steps)
	}
	if req.KeepState {
		run.State = m.encode()
	}
	return run, nil
}

func (m *market) start(p parameters, req model.Request) error {
	m.reset(p.agents)
	if req.Start != nil {
		if err := m.decode(req.Start); err != nil {
			return err
		}
	}
	if req.Lift != nil {
		return m.lift(p, *req.Lift, req.Start != nil)
	}
	return nil
}

// RanAway names the side whose news rate is past return, or is empty. It reads
// only the values before the number of agents, which the density equation shares.
func RanAway(values []float64, good, bad float64) string {
	return parametersOf(values).runaway(good, bad)
}

// runaway names the side whose news rate is past return, or is empty.
func (p parameters) runaway(good, bad float64) string {
	switch {
	case good > p.newsLimit(p.epsPlus):
		return "buying ran away"
	case bad > p.newsLimit(-p.epsMinus):
		return "selling ran away"
	}
	return ""
}

// newsLimit is a rate at which news of the given size swamps outside news, decay
// and chance. A trade then takes ⌈1/jump⌉ items of news and causes g, and the
// rate grows by their ratio each window. The nearer that gain is to 1, the
// higher the rate must be before growth is certain.
func (p parameters) newsLimit(jump float64) float64 {
	gain := p.g / math.Ceil(1/jump)
	return 10 * (p.nuEx + (p.gamma+1/p.dt)/jump) / min(max(gain-1, 0.01), 1)
}
