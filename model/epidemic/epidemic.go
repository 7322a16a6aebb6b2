// Package epidemic is a susceptible–infected–recovered–susceptible epidemic on a
// fixed Erdős–Rényi graph. Recovery slows as cases rise, so above a critical
// chance of infection the endemic state gives way to one with most nodes infected.
package epidemic

import (
	"context"
	"fmt"
	"math"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/model"
)

// Limits on the graph, whose memory is four bytes for each end of a link.
const (
	MaxNodes = 10_000_000
	MaxLinks = 100_000_000 // nodes times degree, over two
)

// Model is the network simulator. All nodes update at once in each step.
type Model struct{}

var description = model.Description{
	Name:    "epidemic",
	Summary: "An epidemic on a random graph whose recovery slows as cases rise",
	Version: "1",
	Parameters: []model.Parameter{
		{Name: "lambda", Meaning: "chance of infection per infected neighbour and step", Value: 0.25, Range: model.Between(0, 1), Search: model.Between(0.1, 0.35)},
		{Name: "mu", Meaning: "chance of recovery per step, before cases slow it", Value: 0.3, Range: model.Between(0, 1)},
		{Name: "steepness", Meaning: "how sharply recovery slows as cases rise", Value: 9, Range: model.Between(0, 1000)},
		{Name: "capacity", Meaning: "infected fraction at which recovery is halved", Value: 0.5, Range: model.Between(0, 1)},
		{Name: "epsilon", Meaning: "chance per step that immunity ends", Value: 0.2, Range: model.Between(0, 1)},
		{Name: "degree", Meaning: "mean number of neighbours", Value: 8, Range: model.Between(0, 1000), Fixed: true},
		{Name: "nodes", Meaning: "number of people", Type: model.Integer, Value: 10_000, Range: model.Between(2, MaxNodes), Fixed: true},
	},
	Outputs: []model.Output{
		{Name: "infected", Meaning: "fraction of nodes that are infected"},
		{Name: "susceptible", Meaning: "fraction of nodes that can be infected"},
		{Name: "recovered", Meaning: "fraction of nodes that are immune"},
	},
	Exits:     []model.Stop{{Output: "infected", Level: 0.6}, {Output: "infected", Level: 0, Below: true}},
	Steps:     700,
	BurnIn:    200,
	Structure: "graph",
	Restarts:  true,
	Lifts:     []string{"infected", "susceptible", "recovered"},
}

// The model's own start is near the endemic state at the default parameters.
const StartInfected, StartRecovered = 0.40, 0.42

// Describe implements [model.Model].
func (Model) Describe() model.Description { return description }

type parameters struct {
	lambda, mu, steepness, capacity, epsilon, degree float64
	nodes                                            int
}

func parametersOf(v []float64) parameters {
	return parameters{lambda: v[0], mu: v[1], steepness: v[2], capacity: v[3], epsilon: v[4], degree: v[5], nodes: int(v[6])}
}

// Recovery is the chance of recovering in a step, at an infected fraction. It
// reads only the values that the mean-field equations share.
func Recovery(values []float64, infected float64) float64 {
	return parameters{mu: values[1], steepness: values[2], capacity: values[3]}.recovery(infected)
}

func (p parameters) recovery(infected float64) float64 {
	return p.mu / (1 + math.Exp(p.steepness*(infected-p.capacity)))
}

// Run implements [model.Model]. A saved state names its graph, so a run that
// starts from one stays on that graph whatever its structure seed.
func (Model) Run(ctx context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(description, req)
	if err != nil {
		return model.Run{}, err
	}
	p := parametersOf(req.Values)
	links := float64(p.nodes) * p.degree / 2
	if links > MaxLinks {
		return model.Run{}, fmt.Errorf("epidemic: the graph would have %.0f links and the limit is %d; lower nodes or degree", links, MaxLinks)
	}
	// While the graph is drawn, each link is held twice.
	if err := memory.Check(2*(int(links)+p.nodes), "the graph", "nodes or a lower degree"); err != nil {
		return model.Run{}, err
	}
	pop, err := start(p, req)
	if err != nil {
		return model.Run{}, fmt.Errorf("epidemic: %w", err)
	}
	g, err := graphFor(ctx, graphKey{p.nodes, p.degree, pop.structure})
	if err != nil {
		return model.Run{}, err
	}
	s := newStepper(p, g, req.Seed)
	infected, recovered, nodes := pop.infected.size(), pop.recovered.size(), float64(p.nodes)
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return model.Run{}, err
		}
		if infected+recovered > 0 { // else nothing can ever change again
			s.step(pop, p.recovery(float64(infected)/nodes), infected > 0)
			infected, recovered = pop.infected.size(), pop.recovered.size()
		}
		more = rec.Add([]float64{float64(infected) / nodes, float64(p.nodes-infected-recovered) / nodes, float64(recovered) / nodes})
	}
	run := rec.Run()
	if req.KeepState {
		run.State = pop.encode()
	}
	return run, nil
}

func start(p parameters, req model.Request) (*population, error) {
	pop := newPopulation(p.nodes, req.StructureSeed())
	infected, recovered := StartInfected, StartRecovered
	if req.Start != nil {
		if err := pop.decode(req.Start); err != nil || req.Lift == nil {
			return pop, err
		}
		infected, recovered = pop.fractions()
	}
	if req.Lift != nil {
		var err error
		if infected, recovered, err = p.complete(req.Lift.Outputs, infected, recovered, req.Start != nil); err != nil {
			return nil, err
		}
	}
	pop.reassign(infected, recovered, req.Seed)
	return pop, nil
}

// complete turns any of the three fractions into a whole state. Those not given
// share what is left as they do in the state with the fractions infected and
// recovered. Without a saved state, the infected alone imply the recovered that
// they would sustain.
func (p parameters) complete(given map[string]float64, infected, recovered float64, saved bool) (i, r float64, err error) {
	shares := []float64{infected, max(1-infected-recovered, 0), recovered} // in the order of the outputs
	if i, ok := given["infected"]; ok && len(given) == 1 && !saved && p.epsilon > 0 {
		shares[2] = min(p.recovery(i)*i/p.epsilon, 1-i)
		shares[1] = max(1-i-shares[2], 0)
	}
	const tiny = 1e-12 // lets empty compartments share too
	var fixed, free float64
	for k, o := range description.Outputs {
		v, ok := given[o.Name]
		switch {
		case !ok:
			free += shares[k] + tiny
		case v < -liftSlack || v > 1+liftSlack:
			return 0, 0, fmt.Errorf("cannot start from %s = %v; a fraction must be from 0 to 1", o.Name, v)
		default:
			shares[k] = max(v, 0)
			fixed += shares[k]
		}
	}
	if fixed > 1+liftSlack || free == 0 && fixed < 1-liftSlack {
		return 0, 0, fmt.Errorf("cannot start from fractions that add up to %.3g; all three must add up to 1", fixed)
	}
	for k, o := range description.Outputs {
		if _, ok := given[o.Name]; !ok {
			shares[k] = (shares[k] + tiny) / free * max(1-fixed, 0)
		}
	}
	total := shares[0] + shares[1] + shares[2]
	return shares[0] / total, shares[2] / total, nil
}

// liftSlack is how far a solver's trial step may take fractions out of bounds.
const liftSlack = 0.1
